//! Which fast-math flags a target may have.
//!
//! LangRef does not say what `reassoc` and its kin allow, so a target's instruction counts as exact if the source granted
//! it those flags. Instructions are not paired, and lowering hands flags to new opcodes. So a flag is granted if the
//! source has it anywhere, unless it has spread: the target has fewer lanes of an opcode without it.

use mirtv_ir::{Flags, Function, Inst, Op};
use rustc_hash::FxHashMap;

pub(crate) struct GrantedFlags {
    /// All the flags that the source has, and the target.
    pub of_source: Flags,
    pub of_target: Flags,
    /// By opcode, those that the target has on instructions that were without them.
    spread: FxHashMap<String, Flags>,
    /// Whether each reduction of the target whose order is free may stand for one of the source.
    pub may_reorder: bool,
}

impl GrantedFlags {
    /// Every instruction of the source has the flags `of_all`.
    pub(crate) fn new(source: &Function, target: &Function, of_all: Flags) -> GrantedFlags {
        let flagged =
            |inst: &&Inst| inst.flags.intersects(Flags::FAST_MATH) && (inst.op().is_some() || inst.opcode.is_generic());
        let flags = |function: &Function| function.insts().filter(flagged).map(|inst| inst.flags).collect::<Flags>();
        let mut spread = FxHashMap::<String, Flags>::default();
        for inst in target.insts().filter(flagged) {
            let lanes_without =
                |function, flag| lanes(function, |it| it.opcode == inst.opcode && !it.flags.contains(flag));
            let has_spread = |&flag: &Flags| lanes_without(target, flag) < lanes_without(source, flag);
            let spread_flags = || (Flags::FAST_MATH - of_all).iter().filter(has_spread).collect();
            spread.entry(inst.opcode.name().to_owned()).or_insert_with(spread_flags);
        }
        let reordered = |function| lanes(function, |inst| matches!(inst.op(), Some(Op::ReduceFAdd | Op::ReduceFMul)));
        GrantedFlags {
            of_source: flags(source) | of_all,
            of_target: flags(target),
            spread,
            may_reorder: reordered(target) <= reordered(source),
        }
    }

    /// Those that an instruction of the target may have.
    pub(crate) fn to(&self, inst: &Inst) -> Flags {
        self.of_source - self.spread.get(inst.opcode.name()).copied().unwrap_or_default()
    }
}

/// The lanes of the last operands of the instructions that count, which splitting a vector does not change.
fn lanes(function: &Function, counts: impl Fn(&Inst) -> bool) -> u32 {
    let of_inst = |inst: &Inst| Some(function.reg(inst.reads().filter_map(|reg| reg.vreg()).last()?).ty?.lanes());
    function.insts().filter(|inst| counts(inst)).filter_map(of_inst).sum()
}
