//! The worklist that runs a pass's table over a function.
//!
//! Instructions are visited with definitions before uses, and what a rule builds is visited before the next
//! instruction of the input. So a rule always sees its operands' definitions in their final form, and one visit is
//! enough. Phis go first, as their rules add code to the blocks that lead to them.

use std::mem::take;
use std::sync::Arc;

use mirtv_ir::{BlockId, Cfg, Function, Inst, Op, RegOperand, VReg, check_types, limits};

use crate::builder::Built;
use crate::cpu::Cpu;
use crate::fired::{Trace, describe};
use crate::state::State;
use crate::table::{Step, Table};
use crate::{Builder, Error, Fired, Pass, cleanup};

/// No built-in chain of rules is a quarter as long.
const MAX_DEPTH: u32 = 200;

/// Applies `table` to `function`, until no rule is left to fire or `steps` have fired.
pub(crate) fn run(pass: Pass, table: &Table, cpu: Cpu, function: &mut Function, steps: usize) -> Result<Trace, Error> {
    let cfg = Cfg::new(function);
    let block_count = function.blocks.len();
    let old_regs = function.regs.len();
    let regs = take(&mut function.regs);
    let state = State::new(cpu, function, regs);
    let mut engine =
        Engine { pass, table, state, steps, is_finished: true, fired: Vec::new(), for_predecessors: Vec::new() };

    // For each block, the places of its final instructions in the state, and what is left of it after its phis.
    let mut kept = vec![Vec::new(); block_count];
    let mut bodies = Vec::with_capacity(block_count);
    for (block, kept) in function.blocks.iter_mut().zip(&mut kept) {
        let insts = take(&mut block.insts).into_iter().filter(|inst| !inst.is_debug());
        let work = insts.map(|inst| Work { inst, depth: 0 }).collect();
        bodies.push(engine.visit(work, kept, Inst::is_phi)?);
    }
    for (id, work) in take(&mut engine.for_predecessors) {
        let body = &mut bodies[cfg.position(id).expect("the verifier knows each block that a phi names")];
        let branches = body.iter().rev().take_while(|work| matches!(work.inst.op(), Some(Op::Br | Op::BrCond)));
        body.insert(body.len() - branches.count(), work);
    }
    let unreachable = (0..block_count).filter(|&block| cfg.rank(block).is_none());
    for block in cfg.order().iter().copied().chain(unreachable) {
        engine.state.constants.clear();
        engine.visit(take(&mut bodies[block]), &mut kept[block], |_| true)?;
    }

    let Engine { mut state, fired, is_finished, .. } = engine;
    let mut insts = take(&mut state.insts);
    insts.iter_mut().filter(|inst| inst.is_phi()).for_each(|phi| state.resolve(phi));
    cleanup::install(function, insts, &kept, &state.regs, old_regs);
    let regs = Arc::new(state.regs);
    let fired = fired.into_iter().map(|(rule, Work { inst, depth })| Fired { rule, depth, inst, regs: regs.clone() });
    Ok(Trace { fired: fired.collect(), is_finished })
}

struct Work {
    inst: Inst,
    /// How many rules led to it.
    depth: u32,
}

struct Engine<'a> {
    pass: Pass,
    table: &'a Table,
    state: State,
    /// The most rules that may fire.
    steps: usize,
    is_finished: bool,
    /// Each rule's name, and what it rewrote.
    fired: Vec<(&'static str, Work)>,
    /// Code that the rules for phis want at the end of other blocks.
    for_predecessors: Vec<(BlockId, Work)>,
}

/// What a rule has made of an instruction, before the engine takes it in.
struct Rewrite {
    rule: &'static str,
    is_custom: bool,
    built: Built,
    results: Vec<VReg>,
}

impl Engine<'_> {
    /// Rewrites the instructions whose turn it is, adds those that stay to `kept`, and returns the others.
    fn visit(
        &mut self,
        mut stack: Vec<Work>,
        kept: &mut Vec<usize>,
        is_due: fn(&Inst) -> bool,
    ) -> Result<Vec<Work>, Error> {
        let mut later = Vec::new();
        stack.reverse();
        while let Some(Work { mut inst, depth }) = stack.pop() {
            if !is_due(&inst) {
                later.push(Work { inst, depth });
                continue;
            }
            self.state.resolve(&mut inst);
            let may_rewrite = self.is_finished && (depth == 0 || self.pass.iterates());
            let rewrite = if may_rewrite { self.find_rewrite(&inst)? } else { None };
            match rewrite {
                Some(rewrite) if self.fired.len() < self.steps => {
                    self.apply(rewrite, Work { inst, depth }, &mut stack)?
                }
                _ => {
                    self.is_finished &= rewrite.is_none();
                    kept.push(self.state.keep(inst));
                }
            }
        }
        Ok(later)
    }

    fn find_rewrite(&self, inst: &Inst) -> Result<Option<Rewrite>, Error> {
        let b = Builder::new(&self.state, inst);
        for entry in self.table.row(inst).iter().filter(|entry| entry.applies(&b)) {
            match &entry.step {
                Step::Legal => return Ok(None),
                Step::Unsupported => break,
                &Step::Rule { name, ref action, is_custom } => {
                    let (results, built) = (action(&b), b.take_built());
                    if let Some(results) = results {
                        return Ok(Some(Rewrite { rule: name, is_custom, built, results }));
                    }
                }
            }
        }
        // An artifact that is not legal may yet die, so the legalizer's output is judged at the end.
        if self.pass.iterates() {
            return Ok(None);
        }
        let inst = describe(inst, &self.state.regs);
        Err(Error::new(format!("{} has no rule for `{inst}` on {}", self.pass, self.state.cpu.name)))
    }

    fn apply(&mut self, mut rewrite: Rewrite, Work { inst, depth }: Work, stack: &mut Vec<Work>) -> Result<(), Error> {
        self.state.add_regs(&mut rewrite.built.regs);
        self.check(&rewrite, &inst, depth).map_err(|why| {
            Error::new(format!("the rule {}, on `{}`, {why}", rewrite.rule, describe(&inst, &self.state.regs)))
        })?;
        for (old, &new) in inst.defs.iter().filter_map(RegOperand::vreg).zip(&rewrite.results) {
            if self.pass.iterates() {
                self.state.replace(old, self.state.latest(new));
            } else {
                // The result keeps its register, and so its name and type, for the rules of its users.
                self.state.regs[old.index()].class = self.state.regs[new.index()].class.clone();
                self.state.replace(new, old);
            }
        }
        let deeper = |inst| Work { inst, depth: depth + 1 };
        let Built { insts, for_predecessors, .. } = rewrite.built;
        self.for_predecessors.extend(for_predecessors.into_iter().map(|(block, inst)| (block, deeper(inst))));
        stack.extend(insts.into_iter().rev().map(deeper));
        self.fired.push((rewrite.rule, Work { inst, depth }));
        Ok(())
    }

    /// Why a rewrite cannot be taken, as the end of a sentence about its rule.
    fn check(&self, rewrite: &Rewrite, inst: &Inst, depth: u32) -> Result<(), String> {
        let regs = &self.state.regs;
        if depth >= MAX_DEPTH {
            return Err(format!("is part of a loop of rules: {}", self.cycle(rewrite.rule, depth).join(", ")));
        }
        if self.state.insts.len() + self.fired.len() > 2 * limits::INSTRUCTIONS {
            return Err("makes the function too large".into());
        }
        let ty = |vreg: VReg| regs.get(vreg.index())?.ty;
        let expected = inst.defs.iter().filter_map(RegOperand::vreg).map(ty);
        if self.pass.iterates() && !expected.eq(rewrite.results.iter().copied().map(ty)) {
            let types: Vec<_> = rewrite.results.iter().copied().filter_map(ty).collect();
            return Err(format!("gave results of the types {types:?}"));
        }
        for built in rewrite.built.insts.iter().filter(|_| rewrite.is_custom) {
            check_types(built, |reg| ty(reg.vreg()?))
                .map_err(|why| format!("built `{}`: {why}", describe(built, regs)))?;
        }
        Ok(())
    }

    /// The distinct rules among the last that led to an instruction at `depth`.
    fn cycle(&self, last: &'static str, depth: u32) -> Vec<&'static str> {
        let mut names = vec![last];
        let mut earlier = self.fired.iter().rev();
        for depth in (depth / 2..depth).rev() {
            let parent = earlier.find(|(_, work)| work.depth == depth).map(|(name, _)| *name);
            names.extend(parent.filter(|name| !names.contains(name)));
        }
        names.sort_unstable();
        names
    }
}
