//! The line of a target at which a counterexample first goes wrong.
//!
//! The search goes back from a wrong result: through instructions that only move the wrong bit, and through one that does
//! what the source's does, on operands of which just one differs. It ends at what makes a wrong value of right ones. An
//! expansion has no counterparts in the source, so of one it finds the last line.

use std::cell::OnceCell;

use mirtv_ir::{Function, Inst, Op, Operand, RegOperand, VReg};
use mirtv_semantics::Spot;
use rustc_hash::FxHashSet;

/// A function, and the results of its instructions on one input.
pub(super) struct Traced<'a> {
    function: &'a Function,
    insts: Vec<&'a Inst>,
    trace: &'a [Vec<String>],
    /// For each virtual register, the last instruction that gave it a value.
    definitions: Vec<Option<Def>>,
    steps: OnceCell<FxHashSet<Step<'a>>>,
}

/// An opcode, the values of its operands, and one result.
type Step<'a> = (&'a str, Vec<Option<&'a str>>, Option<&'a str>);

/// One result of an instruction.
#[derive(Clone, Copy)]
struct Def {
    inst: usize,
    position: usize,
}

/// A value on the way back.
#[derive(Clone, Copy)]
struct Lead {
    value: Def,
    /// A bit of it that is wrong.
    bit: Option<u32>,
    /// What the source has in its place.
    twin: Option<Def>,
}

/// The index of the target's instruction. The spots are where each side hands over the wrong place.
pub(super) fn of_value<'a>(
    source: &Traced<'a>,
    target: &Traced<'a>,
    source_spot: Option<Spot>,
    target_spot: Spot,
    bit: Option<u32>,
) -> usize {
    let Some(value) = target.value_at(target_spot) else { return target_spot.inst };
    let first = Lead { value, bit, twin: source_spot.and_then(|spot| source.value_at(spot)) };
    let back = |lead: &Lead| {
        let lead = Lead { twin: lead.twin.map(|twin| source.behind_copies(twin)), ..*lead };
        let next = through_twin(source, target, lead).or_else(|| through_move(target, lead))?;
        // An input is right. What picked it is not.
        (next.value.inst < lead.value.inst && !target.is_input(next.value)).then_some(next)
    };
    std::iter::successors(Some(first), back).last().unwrap_or(first).value.inst
}

/// The same where the trace marks poison and undef: the instruction that makes them of operands that have none.
pub(super) fn of_poison(target: &Traced, spot: Spot) -> usize {
    let Some(first) = target.value_at(spot) else { return spot.inst };
    let back = |value: &Def| {
        let marked = |marks: [&str; 2]| {
            let is_marked =
                |operand: &Def| target.shown(*operand).is_some_and(|it| marks.iter().any(|mark| it.contains(mark)));
            target.operands(*value).into_iter().filter(|operand| operand.inst < value.inst).find(is_marked)
        };
        let is_poison = target.shown(*value).is_some_and(|it| it == "poison" || it.contains('!'));
        marked(if is_poison { ["poison", "!"] } else { ["undef", "?"] })
    };
    std::iter::successors(Some(first), back).last().unwrap_or(first).inst
}

/// The one operand that differs, of an instruction that does what the source's does.
fn through_twin<'a>(source: &Traced<'a>, target: &Traced<'a>, Lead { value, twin, .. }: Lead) -> Option<Lead> {
    let twin = twin?;
    let (old, new) = (source.insts[twin.inst], target.insts[value.inst]);
    let mut ours = target.operands(value);
    let mut theirs = source.operands(twin);
    let fixed = |inst: &Inst| Vec::from_iter(inst.operands.iter().filter(|it| it.reg().is_none()).cloned());
    let is_equal = |a: Def, b: Def| target.shown(a) == source.shown(b);
    if old.opcode == new.opcode && fixed(old) == fixed(new) {
        (ours, theirs) = ours.into_iter().zip(theirs).filter(|&(a, b)| !is_equal(a, b)).unzip();
    } else if old.opcode.is_generic() && new.op().is_none() && source.name(twin) == Some(target.name(value)?) {
        // Selection keeps the register. It may swap operands, and make a constant an immediate.
        ours.retain(|&a| {
            let Some(at) = theirs.iter().position(|&b| is_equal(a, b)) else { return true };
            theirs.remove(at);
            false
        });
        if theirs.len() > ours.len() {
            theirs.retain(|operand| source.insts[operand.inst].op() != Some(Op::Constant));
        }
    } else {
        return None;
    }
    let (&[value], &[twin]) = (&ours[..], &theirs[..]) else { return None };
    // A value that the source computes in the same way is right, and only in the wrong place.
    (!source.steps().contains(&target.step(value))).then_some(Lead { value, bit: None, twin: Some(twin) })
}

/// The operand that the wrong bit comes from, of an instruction that only moves bits.
fn through_move(target: &Traced, Lead { value, bit, twin }: Lead) -> Option<Lead> {
    let inst = target.insts[value.inst];
    let width = |reg: &RegOperand| Some(target.function.reg(reg.vreg()?).ty?.bits());
    let whole = |at: usize| inst.operands.get(at)?.reg().filter(|reg| reg.sub.is_none());
    let (operand, bit, twin) = match inst.op()? {
        Op::Copy | Op::Bitcast | Op::Trunc | Op::Freeze => (whole(0)?, bit, twin),
        Op::AnyExt | Op::ZExt | Op::SExt => (whole(0).filter(|reg| bit.is_some() && bit < width(reg))?, bit, twin),
        Op::UnmergeValues => (whole(0)?, Some(bit? + value.position as u32 * width(&inst.defs[0])?), None),
        Op::MergeValues | Op::BuildVector | Op::ConcatVectors => {
            let (bit, part) = (bit?, width(whole(0)?)?);
            (whole((bit / part) as usize)?, Some(bit % part), None)
        }
        Op::RegSequence => {
            let word = format!("sub{}", bit? / 32);
            let at = inst.operands.iter().position(|it| matches!(it, Operand::SubRegIndex(name) if *name == word))?;
            (whole(at.checked_sub(1)?)?, Some(bit? % 32), None)
        }
        _ => return None,
    };
    Some(Lead { value: target.definition(operand.vreg()?)?, bit, twin })
}

impl<'a> Traced<'a> {
    pub(super) fn new(function: &'a Function, trace: &'a [Vec<String>]) -> Self {
        let mut definitions = vec![None; function.regs.len()];
        for ((inst, values), index) in function.insts().zip(trace).zip(0..) {
            for (position, def) in inst.defs.iter().enumerate().take(values.len()) {
                if let Some(vreg) = def.vreg() {
                    definitions[vreg.index()] = Some(Def { inst: index, position });
                }
            }
        }
        Traced { function, insts: function.insts().collect(), trace, definitions, steps: OnceCell::new() }
    }

    fn definition(&self, vreg: VReg) -> Option<Def> {
        self.definitions[vreg.index()]
    }

    fn value_at(&self, Spot { inst, operand }: Spot) -> Option<Def> {
        let Some(operand) = operand else { return Some(Def { inst, position: 0 }) };
        self.definition(self.insts[inst].operands.get(operand)?.vreg()?).filter(|value| !self.is_input(*value))
    }

    fn shown(&self, value: Def) -> Option<&'a str> {
        self.trace[value.inst].get(value.position).map(String::as_str)
    }

    fn step(&self, value: Def) -> Step<'a> {
        let operands = self.operands(value).into_iter().map(|operand| self.shown(operand));
        (self.insts[value.inst].opcode.name(), operands.collect(), self.shown(value))
    }

    fn steps(&self) -> &FxHashSet<Step<'a>> {
        self.steps.get_or_init(|| self.definitions.iter().flatten().map(|value| self.step(*value)).collect())
    }

    fn name(&self, value: Def) -> Option<&str> {
        self.function.reg(self.insts[value.inst].defs.get(value.position)?.vreg()?).name.as_deref()
    }

    fn operands(&self, value: Def) -> Vec<Def> {
        self.insts[value.inst].reads().filter_map(|read| self.definition(read.vreg()?)).collect()
    }

    fn is_input(&self, value: Def) -> bool {
        let inst = self.insts[self.behind_copies(value).inst];
        inst.op() == Some(Op::Copy) && inst.reads().all(|read| read.vreg().is_none())
    }

    fn behind_copies(&self, value: Def) -> Def {
        let back = |value: &Def| {
            let copied = self.operands(*value).pop().filter(|copied| copied.inst < value.inst);
            copied.filter(|_| self.insts[value.inst].op() == Some(Op::Copy))
        };
        std::iter::successors(Some(value), back).last().unwrap_or(value)
    }
}
