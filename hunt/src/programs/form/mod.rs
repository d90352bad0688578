//! The well-typed forms of each opcode, by the rules of LLVM's verifier. The generator samples them and `prove`
//! enumerates them.

mod float;

use mirtv_ir::Op::{self, *};
use mirtv_ir::{Flags, Inst, MemOperand, Operand, Pred, Target, Type, VReg};

use crate::Types;
use crate::programs::abi::{Abi, CONSTANT, FLAT, GLOBAL};
use crate::programs::builder::{Builder, constant_operand};
use crate::programs::dice::Dice;
use crate::programs::edges::Role;
use crate::programs::float::takes_fast_math;
use crate::programs::ops;
use crate::programs::types::{MAX_BITS, MAX_LANES, MAX_SCALAR_BITS};

/// An instruction whose register operands are still to be chosen.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Form {
    pub(crate) op: Op,
    pub(crate) results: Vec<Type>,
    pub(crate) slots: Vec<Slot>,
    pub(crate) memory: Option<MemOperand>,
}

/// An operand of a [`Form`].
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Slot {
    Reg(Type, Role),
    /// An immediate, a predicate or a mask.
    Fixed(Operand),
}

type ResultsAndSlots = (Vec<Type>, Vec<Slot>);

impl Form {
    /// Appends the instruction, with `values` for its register operands, and gives its results.
    pub(crate) fn emit(&self, builder: &mut Builder, values: &[VReg], flags: Flags) -> Vec<VReg> {
        let results: Vec<VReg> = self.results.iter().map(|&ty| builder.function.new_reg(ty)).collect();
        let mut values = values.iter();
        let operands = self.slots.iter().filter_map(|slot| match slot {
            Slot::Reg(..) => values.next().map(|&value| value.into()),
            Slot::Fixed(operand) => Some(operand.clone()),
        });
        let inst = Inst::new(self.op, results.iter().map(|&result| result.into()), operands);
        builder.push(Inst { flags, memory: self.memory.iter().cloned().collect(), ..inst });
        results
    }

    pub(crate) fn registers(&self) -> impl Iterator<Item = (Type, Role)> {
        self.slots.iter().filter_map(|slot| match slot {
            Slot::Reg(ty, role) => Some((*ty, *role)),
            Slot::Fixed(_) => None,
        })
    }
}

/// The flags that an opcode may have: those that can make its result poison, and those of fast math.
pub(crate) fn optional_flags(op: Op) -> Flags {
    match op {
        Add | Sub | Mul | Shl | Trunc => Flags::NUW | Flags::NSW,
        LShr | AShr | UDiv | SDiv => Flags::EXACT,
        Or => Flags::DISJOINT,
        ZExt | UiToFp => Flags::NNEG,
        ICmp => Flags::SAMESIGN,
        PtrAdd => Flags::NUW | Flags::NUSW,
        _ if takes_fast_math(op) => Flags::FAST_MATH,
        _ => Flags::empty(),
    }
}

/// Chooses among an opcode's forms.
pub(crate) struct Forms<'a> {
    pub(crate) target: &'a Target,
    pub(crate) abi: Abi,
    pub(crate) types: Types,
    /// Whether comparisons and carries may have an s32 result.
    pub(crate) wide_booleans: bool,
    /// Whether there may be forms that `llc` refuses.
    pub(crate) is_lenient: bool,
    pub(crate) dice: &'a mut dyn Dice,
}

fn data(ty: Type) -> Slot {
    Slot::Reg(ty, Role::Data)
}

fn imm(value: u32) -> Slot {
    Slot::Fixed(Operand::Imm(value.into()))
}

pub(crate) fn with_width(ty: Type, bits: u32) -> Type {
    ty.with_element(Type::scalar(bits))
}

impl Forms<'_> {
    /// A form of `op` whose main operand is a scalar or vector of type `ty`, if these choices lead to one.
    pub(crate) fn choose(&mut self, op: Op, ty: Type) -> Option<Form> {
        let (results, slots) = match ops::family(op)? {
            "merge" => self.merge(op, ty)?,
            "shuffle" | "extract" | "subvector" | "reduce" => self.lanes(op, ty)?,
            "pointer" => self.pointer(op, ty)?,
            "memory" => return self.memory(op, ty),
            "rare" | "amdgpu" => self.rare(op, ty)?,
            _ if op.is_float() => self.float(op, ty)?,
            _ => self.lanewise(op, ty)?,
        };
        let form = Form { op, results, slots, memory: None };
        let fits = |ty: Type| ty.bits() <= MAX_BITS && ty.element_bits() <= MAX_SCALAR_BITS && ty.lanes() <= MAX_LANES;
        let all_fit = form.results.iter().copied().chain(form.registers().map(|(ty, _)| ty)).all(fits);
        all_fit.then_some(form)
    }

    fn lanewise(&mut self, op: Op, ty: Type) -> Option<ResultsAndSlots> {
        let takes_pointers = matches!(op, Freeze | ICmp | Select) && self.types == Types::All;
        let ty = self.pointer_like(ty).filter(|_| takes_pointers && self.dice.one_in(6)).unwrap_or(ty);
        let x = if ty.is_pointer() { Slot::Reg(ty, Role::Address) } else { data(ty) };
        let (width, boolean) = (ty.element_bits(), with_width(ty, 1));
        let pair = vec![x.clone(), x.clone()];
        let one = |slots: Vec<Slot>| (vec![ty], slots);
        Some(match op {
            ImplicitDef => one(vec![]),
            Freeze | ConstantFoldBarrier | Abs | BitReverse => one(vec![x]),
            Bswap => width.is_multiple_of(16).then(|| one(vec![x]))?,
            SExtInReg | AssertSext | AssertZext => one(vec![x, imm(self.cut(width)?)]),
            AnyExt | ZExt | SExt => (vec![self.resized(ty, |bits| bits > width)?], vec![x]),
            Trunc | TruncSSatS | TruncSSatU | TruncUSatU => (vec![self.resized(ty, |bits| bits < width)?], vec![x]),
            Shl | LShr | AShr | UShlSat | SShlSat => one(vec![x, Slot::Reg(self.amount(ty), Role::Below(width))]),
            RotL | RotR => one(vec![x, Slot::Reg(self.amount(ty), Role::Modulo(width))]),
            FShl | FShr => one([pair, vec![Slot::Reg(self.amount(ty), Role::Modulo(width))]].concat()),
            Ubfx | Sbfx if ty.is_vector() => return None,
            Ubfx | Sbfx => {
                let amount = self.amount(ty);
                one(vec![x, Slot::Reg(amount, Role::Below(width / 2 + 1)), Slot::Reg(amount, Role::Below(width + 1))])
            }
            Ctlz | Cttz | CtlzZeroUndef | CttzZeroUndef | Ctpop => {
                (vec![with_width(ty, self.dice.pick(&[width, 32]))], vec![x])
            }
            UAddO | SAddO | USubO | SSubO | UMulO | SMulO => (vec![ty, self.boolean(ty)], pair),
            UAddE | SAddE | USubE | SSubE => (vec![ty, boolean], [pair, vec![data(boolean)]].concat()),
            UDiv | SDiv | URem | SRem | UDivRem | SDivRem if width > 64 => return None,
            UDiv | SDiv | URem | SRem => one(vec![x, Slot::Reg(ty, Role::Divisor)]),
            UDivRem | SDivRem => (vec![ty, ty], vec![x, Slot::Reg(ty, Role::Divisor)]),
            UMulFix | SMulFix | UMulFixSat | SMulFixSat => one([pair, vec![imm(self.offset(width - 1))]].concat()),
            UDivFix | SDivFix | UDivFixSat | SDivFixSat if width > 32 => return None,
            UDivFix | SDivFix | UDivFixSat | SDivFixSat => {
                one(vec![x, Slot::Reg(ty, Role::Divisor), imm(self.offset(width - 1))])
            }
            ICmp => {
                (vec![self.boolean(ty)], [vec![Slot::Fixed(Operand::Pred(self.dice.pick(&Pred::ALL)))], pair].concat())
            }
            UCmp | SCmp => (vec![with_width(ty, self.dice.pick(&[32, 8, 2, width.max(2)]))], pair),
            Select => one([vec![data(self.dice.pick(&[Type::scalar(1), boolean]))], pair].concat()),
            Phi => return None,
            _ => one(pair),
        })
    }

    fn merge(&mut self, op: Op, ty: Type) -> Option<ResultsAndSlots> {
        if op == UnmergeValues || op == Bitcast {
            return self.unmerge_or_bitcast(op, ty);
        }
        if ty.is_vector() != (op == ConcatVectors) {
            return None;
        }
        let count = self.dice.pick(if op == ConcatVectors { &[2, 3, 4] } else { &[2, 4, 3, 2, 8, 5] });
        let result = match op {
            MergeValues => Type::scalar(count * ty.bits()),
            BuildVectorTrunc => Type::vector(count, self.resized(ty, |bits| bits < ty.bits())?),
            _ => Type::vector(count * ty.lanes(), ty.element()),
        };
        Some((vec![result], vec![data(ty); count as usize]))
    }

    fn unmerge_or_bitcast(&mut self, op: Op, ty: Type) -> Option<ResultsAndSlots> {
        let divides = |whole: u32| move |count: &u32| whole.is_multiple_of(*count);
        let results = if op == Bitcast {
            let usual = |&lanes: &u32| lanes == 1 || self.types.widths().contains(&(ty.bits() / lanes));
            let lanes = (1..=MAX_LANES).filter(divides(ty.bits())).filter(usual).filter(|&lanes| lanes != ty.lanes());
            let lanes = self.dice.pick_from(lanes)?;
            vec![Type::vector(lanes, Type::scalar(ty.bits() / lanes))]
        } else if ty.is_vector() {
            let count = self.dice.pick_from((2..=MAX_LANES).rev().filter(divides(ty.lanes())))?;
            vec![Type::vector(ty.lanes() / count, ty.element()); count as usize]
        } else {
            let usual = |&count: &u32| self.types == Types::All || ty.bits() / count >= 16;
            let count = self.dice.pick_from((2..=8).filter(divides(ty.bits())).filter(usual))?;
            vec![Type::scalar(ty.bits() / count); count as usize]
        };
        Some((results, vec![data(ty)]))
    }

    fn lanes(&mut self, op: Op, ty: Type) -> Option<ResultsAndSlots> {
        let (x, lanes, element) = (data(ty), ty.lanes(), ty.element());
        let index = Slot::Reg(self.abi.index_type(), Role::Below(lanes));
        Some(match op {
            Extract | Insert => {
                let (part, offset) = if ty.is_vector() {
                    let count = self.dice.pick_from(1..lanes.min(5))?;
                    (Type::vector(count, element), self.offset(lanes - count) * element.bits())
                } else {
                    let part = self.resized(ty, |bits| bits < ty.bits())?;
                    (part, self.offset(ty.bits() - part.bits()))
                };
                if op == Extract {
                    (vec![part], vec![x, imm(offset)])
                } else {
                    (vec![ty], vec![x, data(part), imm(offset)])
                }
            }
            _ if !ty.is_vector() => return None,
            ExtractVectorElt => (vec![element], vec![x, index]),
            InsertVectorElt => (vec![ty], vec![x, data(element), index]),
            ExtractSubvector | InsertSubvector => {
                let count = self.dice.pick_from(2..lanes)?;
                let part = Type::vector(count, element);
                let first = imm(count * self.offset(lanes / count - 1));
                if op == ExtractSubvector {
                    (vec![part], vec![x, first])
                } else {
                    (vec![ty], vec![x, data(part), first])
                }
            }
            VectorCompress => (vec![ty], vec![x.clone(), data(with_width(ty, 1)), x]),
            ShuffleVector => {
                let count = self.dice.pick(&[lanes, 2, 2 * lanes, lanes + 1, (lanes - 1).max(2)]);
                let mask = Slot::Fixed(Operand::ShuffleMask(self.shuffle_mask(lanes, count)));
                (vec![Type::vector(count, element)], vec![x.clone(), x, mask])
            }
            _ => (vec![element], vec![x]),
        })
    }

    /// Random lanes, or one of the patterns that targets match: a run, a reversal, a splat, a zip or an unzip.
    fn shuffle_mask(&mut self, lanes: u32, count: u32) -> Vec<Option<u32>> {
        let pattern = self.dice.below(8);
        let first = self.dice.bits_below(2 * lanes);
        let has_undef = self.dice.one_in(2);
        let kept = self.dice.bits_below(count);
        let lane = |at: u32| {
            let lane = match pattern {
                3 => first + at,
                4 => first + 2 * lanes * count - at,
                5 => first,
                6 => at / 2 + at % 2 * lanes + first % 2 * (lanes / 2),
                7 => 2 * at + first % 2,
                _ => self.dice.bits_below(2 * lanes),
            };
            (!has_undef || at == kept || self.dice.detail(3) != 2).then_some(lane % (2 * lanes))
        };
        (0..count).map(lane).collect()
    }

    fn pointer(&mut self, op: Op, ty: Type) -> Option<ResultsAndSlots> {
        let is_cast = matches!(op, PtrToInt | IntToPtr);
        let pointers = self.abi.writable_spaces().iter().map(|&space| self.pointer_type(space));
        let pointers: Vec<Type> = pointers.filter(|pointer| is_cast || pointer.bits() == ty.bits()).collect();
        let pointer = self.dice.pick_from(pointers).filter(|_| ty.is_scalar())?;
        Some(match op {
            PtrToInt => (vec![ty], vec![Slot::Reg(pointer, Role::Address)]),
            IntToPtr => (vec![pointer], vec![data(ty)]),
            _ => {
                let offset = if op == PtrAdd && self.is_lenient && self.dice.one_in(4) { Type::scalar(16) } else { ty };
                (vec![pointer], vec![Slot::Reg(pointer, Role::Address), data(offset)])
            }
        })
    }

    fn memory(&mut self, op: Op, ty: Type) -> Option<Form> {
        if ty.is_vector() && (!ty.element_bits().is_multiple_of(8) || !matches!(op, Load | Store)) {
            return None;
        }
        let stored = if matches!(op, ZExtLoad | SExtLoad) || ty.is_scalar() && self.dice.one_in(3) {
            Type::scalar(self.dice.pick_from([8, 16, 32, 24].into_iter().filter(|&bits| bits < ty.bits()))?)
        } else if self.is_lenient && ty.is_vector() && ty.element_bits() > 8 && self.dice.one_in(4) {
            with_width(ty, 8)
        } else {
            ty
        };
        let space = self.dice.pick(if op == Store { self.abi.writable_spaces() } else { self.abi.readable_spaces() });
        let align = self.dice.pick(&[4, 1, 2, 8, 16]);
        let address = Slot::Reg(self.pointer_type(space), Role::Address);
        let (results, slots, access) = match op {
            Store => (vec![], vec![data(ty), address], MemOperand::store(stored, align, space)),
            _ => (vec![ty], vec![address], MemOperand::load(stored, align, space)),
        };
        let volatile = self.dice.detail(16) == 15;
        Some(Form { op, results, slots, memory: Some(MemOperand { volatile, ..access }) })
    }

    /// Forms that `llc` takes only in some releases, or only after some passes.
    fn rare(&mut self, op: Op, ty: Type) -> Option<ResultsAndSlots> {
        let (word, wide) = (Type::scalar(32), Type::scalar(64));
        Some(match op {
            Copy => (vec![ty], vec![data(ty)]),
            CtlzZeroPoison | CttzZeroPoison => self.lanewise(Ctlz, ty)?,
            SplatVector if ty.is_vector() => (vec![ty], vec![data(ty.element())]),
            StepVector if ty.is_vector() => {
                (vec![ty], vec![Slot::Fixed(constant_operand(ty.element_bits(), &self.dice.pick(&[1, 3]).into()))])
            }
            AddrSpaceCast if ty == wide => {
                let (to, from) =
                    self.dice.pick(&[(FLAT, GLOBAL), (GLOBAL, FLAT), (CONSTANT, GLOBAL), (FLAT, CONSTANT)]);
                (vec![self.pointer_type(to)], vec![Slot::Reg(self.pointer_type(from), Role::Address)])
            }
            AmdgpuFfbhU32 | AmdgpuFfblB32 if ty == word || ty == wide => (vec![word], vec![data(ty)]),
            AmdgpuSMed3 | AmdgpuUMed3 if ty == word || ty == Type::scalar(16) => (vec![ty], vec![data(ty); 3]),
            AmdgpuCvtPkI16I32 if ty == word => (vec![Type::vector(2, Type::scalar(16))], vec![data(ty); 2]),
            AmdgpuMadU64U32 | AmdgpuMadI64I32 if ty == word => {
                (vec![wide, Type::scalar(1)], vec![data(ty), data(ty), data(wide)])
            }
            AmdgpuSMulU64U32 | AmdgpuSMulI64I32 if ty == wide => (vec![ty], vec![data(ty); 2]),
            _ => return None,
        })
    }

    /// The first kind of pointer that is as wide as a scalar.
    fn pointer_like(&self, ty: Type) -> Option<Type> {
        let mut pointers = self.abi.writable_spaces().iter().map(|&space| self.pointer_type(space));
        pointers.find(|pointer| ty.is_scalar() && pointer.bits() == ty.bits())
    }

    fn pointer_type(&self, space: u32) -> Type {
        Type::pointer(space, self.target.pointer_bits(space))
    }

    /// `ty` with lanes of one of the widths that `allow` takes.
    fn resized(&mut self, ty: Type, allow: impl Fn(u32) -> bool) -> Option<Type> {
        let widths = self.types.widths().iter().copied().filter(|&bits| allow(bits));
        Some(with_width(ty, self.dice.pick_from(widths)?))
    }

    /// The type of a comparison or of a carry out.
    fn boolean(&mut self, ty: Type) -> Type {
        with_width(ty, if self.wide_booleans && ty.is_scalar() && self.dice.one_in(4) { 32 } else { 1 })
    }

    /// The type of a shift's amount. That of 8 bits is only among all types.
    fn amount(&mut self, ty: Type) -> Type {
        let choices = [ty.element_bits(), 32, ty.element_bits(), 32, 64, 16, 8];
        let count = if self.types == Types::All { choices.len() } else { choices.len() - 1 };
        with_width(ty, self.dice.pick(&choices[..count]))
    }

    /// A place strictly inside `width` bits.
    fn cut(&mut self, width: u32) -> Option<u32> {
        let any = 1 + self.dice.bits_below(width);
        self.dice.pick_from([8, 16, 1, 32, 33, width - 1, any].into_iter().filter(|cut| (1..width).contains(cut)))
    }

    /// A number up to `last`: an end, a multiple of 16, or any.
    fn offset(&mut self, last: u32) -> u32 {
        let any = self.dice.bits_below(last + 1);
        self.dice.pick(&[0, last, any.next_multiple_of(16).min(last), any])
    }
}
