//! The type rules of single instructions. They follow LLVM's `MachineVerifier`, in its most lenient release.

use crate::{Inst, Op, Operand, RegOperand, Type};

/// Checks `inst` against its opcode's signature and rules. `ty` gives a register's type, if it has one.
/// Rules that need a missing type are not checked; an opcode outside the table passes.
pub fn check_types(inst: &Inst, ty: impl Fn(&RegOperand) -> Option<Type>) -> Result<(), String> {
    let Some(op) = inst.op() else { return Ok(()) };
    let ty = |reg: &RegOperand| ty(reg).map(Type::as_bits);
    let (defs, uses) = op.signature().split_once('=').unwrap_or_default();
    let mut bindings = Bindings::default();
    let results = inst.defs.iter().map(|reg| Kind::Reg(ty(reg)));
    bindings.bind(defs, results, "results")?;
    let operands = inst.explicit().iter().map(|operand| match operand {
        Operand::Reg(reg) => Kind::Reg(ty(reg)),
        Operand::Imm(_) => Kind::Letter(b'i'),
        Operand::Const { .. } => Kind::Letter(b'c'),
        Operand::Pred(_) => Kind::Letter(b'p'),
        Operand::FloatPred(_) => Kind::Letter(b'f'),
        Operand::ShuffleMask(_) => Kind::Letter(b'm'),
        Operand::Block(_) => Kind::Letter(b'b'),
        _ => Kind::Letter(b'?'),
    });
    bindings.bind(uses, operands, "operands")?;
    if op == Op::Phi {
        return check_phi(inst, ty);
    }
    let [Some(a), b, c] = bindings.bound else { return Ok(()) };
    if bindings.incomplete || bindings.bound.into_iter().flatten().any(Type::is_scalable) {
        return Ok(());
    }
    check_rules(op, inst, a, b.unwrap_or(a), c.unwrap_or(a)).map_err(str::to_owned)
}

/// What an operand is, as a letter of [`Op::signature`] tells them apart.
enum Kind {
    Reg(Option<Type>),
    Letter(u8),
}

/// The type that each index of a signature stands for.
#[derive(Default)]
struct Bindings {
    bound: [Option<Type>; 3],
    /// Whether a register has no type.
    incomplete: bool,
}

impl Bindings {
    fn bind(&mut self, pattern: &str, found: impl ExactSizeIterator<Item = Kind>, what: &str) -> Result<(), String> {
        let letters = pattern.trim_end_matches('+').as_bytes();
        let repeats = letters.len() < pattern.len();
        if pattern == "*" {
            return Ok(());
        }
        if found.len() < letters.len() || found.len() > letters.len() && !repeats {
            return Err(format!("expected {} {what}, found {}", letters.len(), found.len()));
        }
        for (position, kind) in found.enumerate() {
            match (letters[position.min(letters.len() - 1)], kind) {
                (b'?', _) => {}
                (b'0'..=b'2', Kind::Reg(None)) => self.incomplete = true,
                (digit @ b'0'..=b'2', Kind::Reg(Some(ty))) => {
                    let bound = *self.bound[usize::from(digit - b'0')].get_or_insert(ty);
                    if bound != ty {
                        return Err(format!("the types {bound} and {ty} must be the same"));
                    }
                }
                (letter, Kind::Letter(found)) if letter == found => {}
                _ => return Err(format!("operand {} is of the wrong kind", position + 1)),
            }
        }
        Ok(())
    }
}

fn check_phi(inst: &Inst, ty: impl Fn(&RegOperand) -> Option<Type>) -> Result<(), String> {
    let result = ty(&inst.defs[0]);
    let is_arm = |arm: &[Operand]| match arm {
        [Operand::Reg(reg), Operand::Block(_)] => ty(reg).zip(result).is_none_or(|(a, b)| a == b),
        _ => false,
    };
    Ok(need(inst.explicit().chunks(2).all(is_arm), "each arm must be a register of the result's type, and a block")?)
}

fn need(holds: bool, rule: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(rule) }
}

/// `a`, `b` and `c` are the types with the indices 0, 1 and 2.
fn check_rules(op: Op, inst: &Inst, a: Type, b: Type, c: Type) -> Result<(), &'static str> {
    use Op::*;
    let operands = inst.explicit();
    let count = operands.len() as u64;
    let imm = operands.last().and_then(Operand::imm).map_or(0, i128::from);
    let fits = |start: i128, part: u32, whole: u32| start >= 0 && start + i128::from(part) <= i128::from(whole);
    let lanewise = || need(a.lanes() == b.lanes(), "the types must have the same number of lanes");
    match op {
        Constant => need(
            !a.is_vector() && matches!(operands[0], Operand::Const { bits, .. } if bits == a.bits()),
            "the constant must have the result's width",
        ),
        AnyExt | ZExt | SExt | FpExt => {
            lanewise().and(need(a.bits() > b.bits(), "the result must be wider than the operand"))
        }
        Trunc | TruncSSatS | TruncSSatU | TruncUSatU | FpTrunc => {
            lanewise().and(need(a.bits() < b.bits(), "the result must be narrower than the operand"))
        }
        SExtInReg | AssertSext | AssertZext => {
            need(imm >= 1 && imm < a.element_bits().into(), "the size must be at least 1 and less than the width")
        }
        AssertAlign => need(imm >= 1, "the alignment must be at least 1"),
        UMulFix | SMulFix | UMulFixSat | SMulFixSat | UDivFix | SDivFix | UDivFixSat | SDivFixSat => {
            need(fits(imm, 0, a.element_bits()), "the scale must be at most the width")
        }
        Bitcast => need(a.bits() == b.bits(), "the types must have the same size"),
        MergeValues | ConcatVectors => {
            need(u64::from(a.bits()) == count * u64::from(b.bits()), "the operands must add up to the result")
        }
        UnmergeValues => need(
            u64::from(b.bits()) == inst.defs.len() as u64 * u64::from(a.bits()),
            "the results must add up to the operand",
        ),
        BuildVector => {
            need(count == a.lanes().into() && b == a.element(), "there must be one operand of the lane type a lane")
        }
        BuildVectorTrunc => need(
            count == a.lanes().into() && !b.is_vector() && b.bits() > a.element_bits(),
            "there must be one wider scalar a lane",
        ),
        Extract => need(fits(imm, a.bits(), b.bits()), "the bits must lie inside the operand"),
        Insert => need(fits(imm, b.bits(), a.bits()), "the bits must lie inside the result"),
        ExtractVectorElt => {
            need(b.is_vector() && !a.is_vector() && !c.is_vector(), "expected a vector and a scalar index")
        }
        InsertVectorElt => {
            need(a.is_vector() && !b.is_vector() && !c.is_vector(), "expected a vector, a lane and a scalar index")
        }
        ExtractSubvector => {
            need(a.element() == b.element() && fits(imm, a.lanes(), b.lanes()), "the lanes must lie inside")
        }
        InsertSubvector => {
            need(a.element() == b.element() && fits(imm, b.lanes(), a.lanes()), "the lanes must lie inside")
        }
        ShuffleVector => need(
            a.element() == b.element()
                && matches!(&operands[2], Operand::ShuffleMask(mask)
                    if mask.len() == a.lanes() as usize && mask.iter().flatten().all(|&lane| lane < 2 * b.lanes())),
            "the mask must name a lane of the operands for each lane of the result",
        ),
        SplatVector => need(!b.is_vector() && b.bits() >= a.element_bits(), "the operand must fill a lane"),
        Select => need(!b.is_vector() || a.lanes() == b.lanes(), "a vector condition must have the result's lanes"),
        PtrToInt => lanewise().and(need(b.address_space().is_some(), "the operand must be a pointer")),
        IntToPtr | PtrAdd | PtrMask => {
            lanewise().and(need(a.address_space().is_some(), "the result must be a pointer"))
        }
        AddrSpaceCast => lanewise().and(need(a.address_space().and(b.address_space()).is_some(), "expected pointers")),
        Shl | LShr | AShr | RotL | RotR | ICmp | UCmp | SCmp | FCmp | IsFpClass | VectorCompress => lanewise(),
        ReduceAdd | ReduceMul | ReduceAnd | ReduceOr | ReduceXor | ReduceUMin | ReduceUMax | ReduceSMin
        | ReduceSMax => need(!a.is_vector(), "the result must be a scalar"),
        Load | ZExtLoad | SExtLoad | Store => {
            need(b.is_pointer(), "the address must be a pointer")?;
            need(inst.memory.len() == 1, "expected one memory operand")
        }
        _ => Ok(()),
    }
}

/// Gives a type to each result that has neither type nor class, from another result with its type index.
/// Older LLVM prints a type once for each index, and so leaves it off an unused second result.
pub(crate) fn infer_result_types(function: &mut crate::Function) {
    for inst in function.blocks.iter().flat_map(|block| &block.insts).filter(|inst| inst.defs.len() > 1) {
        let shares_type =
            inst.op().is_some_and(|op| op.signature().starts_with("00=") || op.signature().starts_with("0+="));
        let first = inst.defs[0].vreg().and_then(|vreg| function.regs[vreg.index()].ty).filter(|_| shares_type);
        for vreg in inst.defs.iter().filter_map(RegOperand::vreg) {
            let info = &mut function.regs[vreg.index()];
            // A bank's name has no digit, and a class's has its width.
            let has_class =
                info.class.as_ref().is_some_and(|name| name.contains(|letter: char| letter.is_ascii_digit()));
            if info.ty.is_none() && !has_class {
                info.ty = first;
            }
        }
    }
}
