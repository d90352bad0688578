//! The worklist that runs a pass's table over a function.
//!
//! Instructions are visited with definitions before uses, and what a rule builds is visited before the next
//! instruction of the input. So a rule always sees its operands' definitions in their final form, and one visit is
//! enough. Phis go first, as their rules add code to the blocks that lead to them.

use std::mem::take;
use std::sync::Arc;

use mirtv_ir::{BlockId, Cfg, Function, Inst, Name, Op, Properties, RegInfo, RegOperand, VReg, check_types, limits};
use rustc_hash::FxHashMap;

use crate::builder::Built;
use crate::cleanup::{self, for_each_vreg};
use crate::cpu::{Cpu, S32};
use crate::fired::describe;
use crate::rule::{Step, Table};
use crate::{Builder, Error, Fired, Pass};

/// No built-in chain of rules is a quarter as long.
const MAX_DEPTH: u32 = 200;

pub(crate) struct Run {
    pub(crate) fired: Vec<Fired>,
    /// False if the limit on steps kept a rule from firing.
    pub(crate) is_finished: bool,
}

impl Run {
    /// Goes on with `next`, which gets what is left of `steps`, unless this run was cut short.
    pub(crate) fn then(mut self, steps: usize, next: impl FnOnce(usize) -> Result<Run, Error>) -> Result<Run, Error> {
        if self.is_finished {
            let next = next(steps - self.fired.len())?;
            self.fired.extend(next.fired);
            self.is_finished = next.is_finished;
        }
        Ok(self)
    }
}

pub(crate) fn run(pass: Pass, table: &Table, cpu: Cpu, function: &mut Function, steps: usize) -> Result<Run, Error> {
    let cfg = Cfg::new(function);
    let (count, old_regs) = (function.blocks.len(), function.regs.len());
    let regs = take(&mut function.regs);
    let state = State::new(cpu, function, regs);
    let mut engine = Engine { pass, table, state, steps, is_finished: true, fired: Vec::new(), edges: Vec::new() };
    let mut kept = vec![Vec::new(); count];
    let mut bodies = Vec::with_capacity(count);
    for (block, kept) in function.blocks.iter_mut().zip(&mut kept) {
        let work = take(&mut block.insts).into_iter().filter(|inst| !inst.is_debug()).map(|inst| (inst, 0));
        bodies.push(engine.visit(work.collect(), kept, Inst::is_phi)?);
    }
    for (id, work) in take(&mut engine.edges) {
        let body = &mut bodies[cfg.position(id).expect("the verifier knows each block that a phi names")];
        let branches = body.iter().rev().take_while(|(inst, _)| matches!(inst.op(), Some(Op::Br | Op::BrCond)));
        body.insert(body.len() - branches.count(), work);
    }
    for block in cfg.order().iter().copied().chain((0..count).filter(|&block| cfg.rank(block).is_none())) {
        engine.state.constants.clear();
        engine.visit(take(&mut bodies[block]), &mut kept[block], |_| true)?;
    }

    let Engine { mut state, fired, is_finished, .. } = engine;
    let mut insts = take(&mut state.insts);
    insts.iter_mut().filter(|inst| inst.is_phi()).for_each(|phi| state.resolve(phi));
    cleanup::install(function, insts, &kept, &state.regs, old_regs);
    let regs = Arc::new(state.regs);
    let fired = fired.into_iter().map(|(rule, (inst, depth))| Fired { rule, depth, inst, regs: regs.clone() });
    Ok(Run { fired: fired.collect(), is_finished })
}

/// What rules may look at.
pub(crate) struct State {
    pub(crate) cpu: Cpu,
    pub(crate) properties: Properties,
    /// The physical register through which private memory is reached.
    pub(crate) scratch_descriptor: Option<Name>,
    pub(crate) regs: Vec<RegInfo>,
    /// The instructions that no rule will change again.
    insts: Vec<Inst>,
    /// For each register, the place of its definition in `insts`, and the register that took its place.
    links: Vec<(Option<u32>, Option<VReg>)>,
    /// The 32-bit constants that this block has so far. Expansions ask for the same few again and again.
    pub(crate) constants: FxHashMap<u32, VReg>,
}

impl State {
    pub(crate) fn new(cpu: Cpu, function: &Function, regs: Vec<RegInfo>) -> State {
        let (properties, scratch_descriptor) = (function.properties, crate::selector::scratch::descriptor(function));
        let links = vec![(None, None); regs.len()];
        State { cpu, properties, scratch_descriptor, insts: Vec::new(), links, regs, constants: FxHashMap::default() }
    }

    pub(crate) fn def(&self, vreg: VReg) -> Option<&Inst> {
        Some(&self.insts[self.links.get(vreg.index())?.0? as usize])
    }

    fn resolve(&self, inst: &mut Inst) {
        for_each_vreg(inst, |vreg| *vreg = self.latest(*vreg));
    }

    fn latest(&self, mut vreg: VReg) -> VReg {
        while let Some(next) = self.links[vreg.index()].1 {
            vreg = next;
        }
        vreg
    }

    fn keep(&mut self, inst: Inst) -> usize {
        for vreg in inst.defs.iter().filter_map(RegOperand::vreg) {
            self.links[vreg.index()].0 = Some(self.insts.len() as u32);
            if let Some(word) = crate::builder::constant_word(&inst)
                && self.regs[vreg.index()].ty == Some(S32)
                && self.regs[vreg.index()].class.is_none()
            {
                self.constants.insert(word, vreg);
            }
        }
        self.insts.push(inst);
        self.insts.len() - 1
    }
}

/// An instruction, and how many rules led to it.
type Work = (Inst, u32);

struct Engine<'a> {
    pass: Pass,
    table: &'a Table,
    state: State,
    steps: usize,
    is_finished: bool,
    fired: Vec<(&'static str, Work)>,
    /// Code that the rules for phis want at the end of other blocks.
    edges: Vec<(BlockId, Work)>,
}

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
        while let Some((mut inst, depth)) = stack.pop() {
            if !is_due(&inst) {
                later.push((inst, depth));
                continue;
            }
            self.state.resolve(&mut inst);
            let is_open = self.is_finished && (depth == 0 || self.pass.iterates());
            let rewrite = if is_open { self.find_rewrite(&inst)? } else { None };
            match rewrite {
                Some(rewrite) if self.fired.len() < self.steps => self.apply(rewrite, (inst, depth), &mut stack)?,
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
        for entry in self.table.row(inst).iter().filter(|entry| (entry.when)(&b)) {
            match &entry.step {
                Step::Legal => return Ok(None),
                Step::Stop => break,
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

    fn apply(&mut self, mut rewrite: Rewrite, (inst, depth): Work, stack: &mut Vec<Work>) -> Result<(), Error> {
        self.state.regs.append(&mut rewrite.built.regs);
        self.state.links.resize(self.state.regs.len(), (None, None));
        self.check(&rewrite, &inst, depth).map_err(|why| {
            Error::new(format!("the rule {}, on `{}`, {why}", rewrite.rule, describe(&inst, &self.state.regs)))
        })?;
        for (old, &new) in inst.defs.iter().filter_map(RegOperand::vreg).zip(&rewrite.results) {
            if self.pass.iterates() {
                let new = self.state.latest(new);
                self.state.links[old.index()].1 = (old != new).then_some(new);
            } else {
                // The result keeps its register, and so its name and type, for the rules of its users.
                self.state.regs[old.index()].class = self.state.regs[new.index()].class.clone();
                self.state.links[new.index()].1 = Some(old);
            }
        }
        self.edges.extend(rewrite.built.edges.into_iter().map(|(block, inst)| (block, (inst, depth + 1))));
        stack.extend(rewrite.built.insts.into_iter().rev().map(|inst| (inst, depth + 1)));
        self.fired.push((rewrite.rule, (inst, depth)));
        Ok(())
    }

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
            let parent = earlier.find(|(_, (_, at))| *at == depth).map(|(name, _)| *name);
            names.extend(parent.filter(|name| !names.contains(name)));
        }
        names.sort_unstable();
        names
    }
}
