//! What attributes and metadata promise of a value. One that breaks a promise is poison.
//!
//! A promise that is left out here only makes the source more defined. Those on memory go by the memory operands.

use mirtv_ir::{MemOperand, Op, Operand, Pred, VReg};
use num_bigint::BigInt;

use super::builder::BOOL;
use super::{Result, Translator};
use crate::syntax::{Attribute, Attributes, Inst, Type};

const ALL_CLASSES: i64 = 0x3ff;

/// The words of `nofpclass`, with their bits in the mask of `llvm.is.fpclass`.
const CLASSES: &[(&str, i64)] = &[
    ("snan", 0x1),
    ("qnan", 0x2),
    ("nan", 0x3),
    ("ninf", 0x4),
    ("nnorm", 0x8),
    ("nsub", 0x10),
    ("nzero", 0x20),
    ("pzero", 0x40),
    ("psub", 0x80),
    ("pnorm", 0x100),
    ("pinf", 0x200),
    ("inf", 0x204),
    ("norm", 0x108),
    ("sub", 0x90),
    ("zero", 0x60),
    ("all", ALL_CLASSES),
];

enum Promise {
    /// It lies in one of these. Each runs up to its second value, and may wrap around.
    Within(Vec<(BigInt, BigInt)>),
    NotNull,
    Aligned(u64),
    NotOfClasses(i64),
}

impl Translator<'_> {
    /// The leaves of a value, each of them poison where it breaks what its attributes promise.
    pub(super) fn constrain_by_attributes(
        &mut self,
        ty: &Type,
        attributes: &Attributes,
        leaves: Vec<VReg>,
    ) -> Result<Vec<VReg>> {
        // `nofpclass` speaks of each member of an aggregate.
        let mut constrained = Vec::new();
        for (leaf, value) in self.layout.leaves(ty)?.into_iter().zip(leaves) {
            let promises = attributes.0.iter().filter_map(|attribute| promise(attribute, leaf.ty.element()));
            constrained.extend(self.constrain(promises.collect(), attributes.has("noundef"), vec![value]));
        }
        Ok(constrained)
    }

    /// The same for the metadata of a load or a call.
    pub(super) fn constrain_by_metadata(&mut self, inst: &Inst, leaves: Vec<VReg>) -> Result<Vec<VReg>> {
        let mut promises = Vec::new();
        if let (Some(node), &Type::Int(bits)) = (inst.metadata_named("!range"), inst.ty.element()) {
            let operand = MemOperand { metadata: vec![format!("!range {node}").into()], ..MemOperand::default() };
            let Some(ranges) = self.program.globals().metadata().ranges(&operand).filter(|it| it.bits == bits) else {
                return crate::unsupported("a !range that is not a numbered node of its type");
            };
            promises.push(Promise::Within(ranges.intervals));
        }
        if matches!(inst.ty, Type::Pointer(_)) {
            promises.extend(inst.metadata_named("!nonnull").map(|_| Promise::NotNull));
            let numbers =
                inst.metadata_named("!align").and_then(|node| self.program.globals().metadata().numbers(node));
            promises.extend(numbers.into_iter().flatten().filter(|it| it.is_power_of_two()).map(Promise::Aligned));
        }
        Ok(self.constrain(promises, inst.metadata_named("!noundef").is_some(), leaves))
    }

    /// Makes a value poison where it breaks a promise. Nothing is promised of several leaves together.
    fn constrain(&mut self, promises: Vec<Promise>, is_never_poison: bool, mut leaves: Vec<VReg>) -> Vec<VReg> {
        let [value] = &mut leaves[..] else { return leaves };
        for promise in promises {
            let ty = self.ty(*value);
            let holds = match promise {
                Promise::Within(intervals) => self.is_within(*value, &intervals),
                Promise::NotNull if !self.inspects_pointers => continue,
                Promise::NotNull => {
                    let null = self.number(ty, 0);
                    self.compare(Pred::Ne, *value, null)
                }
                Promise::Aligned(align) => {
                    *value = self.emit(Op::AssertAlign, ty, [(*value).into(), Operand::Imm(align.min(1 << 30) as i64)]);
                    continue;
                }
                Promise::NotOfClasses(mask) => self.emit(
                    Op::IsFpClass,
                    ty.with_element(BOOL),
                    [(*value).into(), Operand::Imm(!mask & ALL_CLASSES)],
                ),
            };
            if is_never_poison && self.has_freeze {
                self.lanes(holds).into_iter().for_each(|lane| self.assume(lane));
            } else {
                let poison = self.poison(ty);
                *value = self.apply(Op::Select, ty, &[holds, *value, poison]);
            }
        }
        leaves
    }

    fn is_within(&mut self, value: VReg, intervals: &[(BigInt, BigInt)]) -> VReg {
        let ty = self.ty(value);
        let mut is_in_any = None;
        let truth = ty.with_element(BOOL);
        for (low, high) in intervals {
            let (start, length) = (self.number(ty, low.clone()), self.number(ty, high - low));
            let distance = if *low == BigInt::ZERO { value } else { self.apply(Op::Sub, ty, &[value, start]) };
            let is_in = self.compare(Pred::Ult, distance, length);
            is_in_any = Some(is_in_any.map_or(is_in, |before| self.apply(Op::Or, truth, &[before, is_in])));
        }
        is_in_any.unwrap_or_else(|| self.number(truth, 0))
    }

    /// That a pointer into constant memory is `dereferenceable`. Other memory may be freed.
    pub(super) fn assume_dereferenceable(&mut self, attributes: &Attributes, leaves: &[VReg]) {
        let bytes = attributes.get("dereferenceable").and_then(|it| it.argument().parse().ok());
        let description = self.machine.target.description();
        if let (Some(bytes), &[pointer]) = (bytes, leaves)
            && self.ty(pointer).address_space().and_then(|it| description.space(it)).is_some_and(|it| it.is_constant)
        {
            self.emit_many("G_DEREFERENCEABLE", &[], [pointer.into(), Operand::Imm(bytes)]);
        }
    }
}

fn promise(attribute: &Attribute, lane: &Type) -> Option<Promise> {
    let argument = attribute.argument();
    match (attribute.name(), lane) {
        ("range", Type::Int(_)) => {
            let (low, high) = argument.strip_prefix(&lane.to_string())?.split_once(',')?;
            Some(Promise::Within(vec![(low.trim().parse().ok()?, high.trim().parse().ok()?)]))
        }
        ("nonnull", Type::Pointer(_)) => Some(Promise::NotNull),
        ("align", Type::Pointer(_)) => {
            argument.parse().ok().filter(|&align: &u64| align > 1 && align.is_power_of_two()).map(Promise::Aligned)
        }
        ("nofpclass", Type::Float(_)) => {
            let bits = |word: &str| match CLASSES.iter().find(|(name, _)| *name == word) {
                Some(&(_, bits)) => Some(bits),
                None => word.parse().ok(),
            };
            argument.split_whitespace().try_fold(0, |mask, word| Some(mask | bits(word)?)).map(Promise::NotOfClasses)
        }
        _ => None,
    }
}
