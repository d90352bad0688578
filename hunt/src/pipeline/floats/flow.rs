//! Spreads what instructions say of floats along the moves of their bits.

use std::collections::VecDeque;

use mirtv_ir::target::Registers;
use mirtv_ir::{FloatFormat, Function, Inst, Name, Op, Operand, Reg, RegOperand, Type, VReg};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Field, machine};
use crate::programs::shape;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Side {
    Source,
    Target,
}

/// What holds a value. Inputs and outputs have the names that a counterexample gives them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Holder {
    Virtual(Side, VReg),
    Input(String),
    Output(String),
}

impl Holder {
    pub(super) fn written(side: Side, reg: &RegOperand) -> Holder {
        match &reg.reg {
            Reg::Virtual(vreg) => Holder::Virtual(side, *vreg),
            Reg::Physical(name) => Holder::Output(format!("${name}")),
        }
    }
}

/// The floats in each holder that has any, the lowest first.
pub(super) fn fields(source: &Function, target: Option<&Function>) -> FxHashMap<Holder, Vec<Field>> {
    let mut flow = Flow::default();
    for (side, function) in [(Side::Source, Some(source)), (Side::Target, target)] {
        let Some(function) = function else { continue };
        let registers = Registers::of(&function.target);
        let mut reader = Reader { flow: &mut flow, side, function, registers, written: FxHashSet::default() };
        function.insts().for_each(|inst| reader.inst(inst));
    }
    flow.spread()
}

/// Some bits of a holder. A selected register has no type, and is taken to be wide enough for anything.
#[derive(Clone)]
struct Span {
    holder: Holder,
    low: u32,
    bits: u32,
}

const ANY_WIDTH: u32 = 1 << 20;

impl Span {
    fn part(&self, low: u32, bits: u32) -> Span {
        Span { holder: self.holder.clone(), low: self.low.saturating_add(low), bits }
    }

    /// The floats that it holds if it is of type `ty`.
    fn fields(&self, ty: Type) -> impl Iterator<Item = (Holder, Field)> {
        let lanes = FloatFormat::of(ty).into_iter().flat_map(move |format| (0..ty.lanes()).map(move |at| (at, format)));
        lanes.map(|(at, format)| (self.holder.clone(), Field { low: self.low + at * format.bits(), format }))
    }
}

#[derive(Default)]
struct Flow {
    /// The results of float instructions.
    made: Vec<(Holder, Field)>,
    /// Their operands.
    read: Vec<(Holder, Field)>,
    /// By holder, each span of it and another with the same bits.
    moves: FxHashMap<Holder, Vec<(Span, Span)>>,
}

impl Flow {
    /// The low bits of two spans are the same.
    fn link(&mut self, a: &Span, b: &Span) {
        let bits = a.bits.min(b.bits);
        let (a, b) = (a.part(0, bits), b.part(0, bits));
        self.moves.entry(a.holder.clone()).or_default().push((a.clone(), b.clone()));
        self.moves.entry(b.holder.clone()).or_default().push((b, a));
    }

    /// Where two floats would overlap, the one that is nearer to its instruction stays, and a result before an operand.
    fn spread(self) -> FxHashMap<Holder, Vec<Field>> {
        let mut found = FxHashMap::<Holder, Vec<Field>>::default();
        let mut waiting: VecDeque<_> = self.made.into_iter().chain(self.read).collect();
        while let Some((holder, field)) = waiting.pop_front() {
            let known = found.entry(holder.clone()).or_default();
            let at = known.partition_point(|other| other.end() <= field.low);
            if known.get(at).is_some_and(|other| other.low < field.end()) || field.low >= ANY_WIDTH {
                continue;
            }
            known.insert(at, field);
            for (from, to) in self.moves.get(&holder).into_iter().flatten() {
                if field.low >= from.low && field.end() - from.low <= from.bits {
                    let low = to.low.saturating_add(field.low - from.low).min(ANY_WIDTH);
                    waiting.push_back((to.holder.clone(), Field { low, ..field }));
                }
            }
        }
        found
    }
}

/// Reads one function into a [`Flow`].
struct Reader<'a> {
    flow: &'a mut Flow,
    side: Side,
    function: &'a Function,
    registers: Registers,
    /// The physical registers that no longer hold an input.
    written: FxHashSet<Name>,
}

impl Reader<'_> {
    fn inst(&mut self, inst: &Inst) {
        let reads: Vec<&RegOperand> = inst.explicit().iter().filter_map(Operand::reg).collect();
        let operands: Vec<Span> = reads.iter().map(|reg| self.read(reg)).collect();
        let results: Vec<Span> = inst.defs.iter().map(|reg| self.span(Holder::written(self.side, reg), reg)).collect();
        for (index, (reg, span)) in inst.defs.iter().zip(&results).enumerate() {
            let ty = match inst.op() {
                Some(op) => self.ty(reg).filter(|_| op.gives_float(index)),
                None => machine::result(inst.opcode.name()).filter(|_| index == 0),
            };
            self.flow.made.extend(ty.into_iter().flat_map(|ty| span.fields(ty)));
        }
        for (index, (reg, span)) in reads.iter().zip(&operands).enumerate() {
            let ty = match inst.op() {
                Some(op) => self.ty(reg).filter(|_| op.takes_float(index)),
                None => machine::operand(inst.opcode.name(), index),
            };
            self.flow.read.extend(ty.into_iter().flat_map(|ty| span.fields(ty)));
        }
        self.moves(inst, &results, &operands).iter().for_each(|(a, b)| self.flow.link(a, b));
        if shape::is_sink(inst) {
            self.sinks(inst);
        }
        self.written.extend(inst.writes().filter_map(|reg| match &reg.reg {
            Reg::Physical(name) => Some(name.clone()),
            Reg::Virtual(_) => None,
        }));
    }

    /// The pairs of spans that `inst` makes the same, or may.
    fn moves(&self, inst: &Inst, results: &[Span], operands: &[Span]) -> Vec<(Span, Span)> {
        use Op::*;
        let (Some(result), Some(first)) = (results.first(), operands.first()) else { return Vec::new() };
        let ty = self.ty(&inst.defs[0]).unwrap_or(Type::scalar(ANY_WIDTH));
        let whole = |spans: &[Span]| spans.iter().map(|span| (result.clone(), span.clone())).collect();
        let pieces = |all: &Span, parts: &[Span], bits: u32| -> Vec<(Span, Span)> {
            let piece = |(at, part): (u32, &Span)| (all.part(at.saturating_mul(bits), bits), part.clone());
            (0..).zip(parts).map(piece).collect()
        };
        let lanes = |vector: &Span, lane: &Span| {
            pieces(vector, &vec![lane.clone(); (vector.bits / lane.bits.max(1)) as usize], lane.bits)
        };
        match (inst.op(), inst.explicit()) {
            (Some(Copy | Bitcast | Freeze | ConstantFoldBarrier | Phi | MachinePhi | AmdgpuReadAnyLane), _) => {
                whole(operands)
            }
            (Some(Trunc | AnyExt | ZExt), _) if !ty.is_vector() => whole(operands),
            (Some(Select), _) => whole(&operands[1..]),
            (Some(MergeValues | BuildVector | ConcatVectors), _) => pieces(result, operands, first.bits),
            (Some(BuildVectorTrunc), _) => pieces(result, operands, ty.element_bits()),
            (Some(UnmergeValues), _) => pieces(first, results, result.bits),
            (Some(ExtractVectorElt), _) => lanes(first, result),
            (Some(InsertVectorElt), _) if operands.len() > 1 => {
                [whole(&operands[..1]), lanes(result, &operands[1])].concat()
            }
            (Some(ShuffleVector), [.., Operand::ShuffleMask(mask)]) => {
                let bits = ty.element_bits().max(1);
                let count = (first.bits / bits).max(1);
                let pair = |(at, lane): (u32, &Option<u32>)| {
                    let lane = (*lane)?;
                    let from = operands.get((lane / count) as usize)?;
                    Some((result.part(at * bits, bits), from.part(lane % count * bits, bits)))
                };
                (0..).zip(mask).filter_map(pair).collect()
            }
            (Some(RegSequence), explicit) => {
                let pair = |arm: &[Operand]| {
                    let [Operand::Reg(reg), Operand::SubRegIndex(index)] = arm else { return None };
                    let field = self.registers.sub_register(index)?;
                    Some((result.part(field.low, field.bits), self.read(reg)))
                };
                explicit.chunks(2).filter_map(pair).collect()
            }
            (None, _) => whole(&operands[..machine::moved(inst.opcode.name(), operands.len())]),
            _ => Vec::new(),
        }
    }

    fn sinks(&mut self, inst: &Inst) {
        for (index, operand) in inst.operands.iter().enumerate().skip(inst.explicit().len()) {
            let Some(reg) = operand.reg() else { continue };
            let place = Holder::Output(format!("{} operand {index}", inst.opcode));
            let value = self.read(reg);
            self.flow.link(&value, &Span { holder: place, low: 0, bits: ANY_WIDTH });
        }
    }

    fn read(&self, reg: &RegOperand) -> Span {
        match &reg.reg {
            Reg::Physical(name) if !self.written.contains(name) => self.span(Holder::Input(format!("${name}")), reg),
            _ => self.span(Holder::written(self.side, reg), reg),
        }
    }

    fn span(&self, holder: Holder, reg: &RegOperand) -> Span {
        match reg.sub.as_ref().and_then(|index| self.registers.sub_register(index)) {
            Some(field) => Span { holder, low: field.low, bits: field.bits },
            None => Span { holder, low: 0, bits: self.ty(reg).map_or(ANY_WIDTH, Type::bits) },
        }
    }

    fn ty(&self, reg: &RegOperand) -> Option<Type> {
        self.function.reg(reg.vreg()?).ty
    }
}
