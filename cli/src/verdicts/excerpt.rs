//! The lines of two large functions that explain a counterexample.
//!
//! In the target they are the line that first goes wrong, the nearest lines that feed it, and the first that it feeds. In
//! the source they are the counterparts of those, and what feeds them. Passes keep the names of most registers, which is how
//! counterparts are found. Only blocks on the path count.

use std::collections::{BTreeSet, HashMap, VecDeque};

use mirtv_ir::{BlockId, Function, Inst, Name, Op, Reg, RegOperand};
use mirtv_proofs::Counterexample;

const LINES_BEFORE: usize = 16;
const LINES_AFTER: usize = 6;
/// How many inputs and wrong places are shown beside an excerpt.
pub(super) const MOST_INPUTS: usize = 24;
pub(super) const MOST_PLACES: usize = 6;

/// Positions in [`Function::insts`].
pub(super) type Lines = BTreeSet<usize>;

/// Those of the source, and those of the target.
pub(super) fn choose(example: &Counterexample, source: &Function, target: &Function) -> [Lines; 2] {
    let (source, target) = (Walk::new(source, &example.source_path), Walk::new(target, &example.target_path));
    let wrong = example.first_wrong.or(target.order.last().copied());
    let after = nearest(wrong, LINES_AFTER + 1, |line| target.readers(line));
    let before = nearest(wrong, LINES_BEFORE + 1, |line| target.origins(line));
    let twin = |&line: &usize| source.twin(&target, line);
    let start = after.iter().find_map(twin).or(source.order.last().copied());
    let feeding = nearest(start, LINES_BEFORE + 1, |line| source.origins(line));
    [feeding.into_iter().chain(after.iter().filter_map(twin)).collect(), before.into_iter().chain(after).collect()]
}

/// At most `count` lines, breadth first.
fn nearest(start: Option<usize>, count: usize, neighbours: impl Fn(usize) -> Vec<usize>) -> Vec<usize> {
    let (mut found, mut pending) = (Vec::new(), VecDeque::from_iter(start));
    while let Some(line) = pending.pop_front().filter(|_| found.len() < count) {
        if !found.contains(&line) {
            found.push(line);
            pending.extend(neighbours(line));
        }
    }
    found
}

/// A function, and the way that one input takes through it.
struct Walk<'a> {
    function: &'a Function,
    insts: Vec<&'a Inst>,
    /// The lines that ran, each at the last time that it did, which is the one whose values are shown.
    order: Vec<usize>,
    /// The line that defines each virtual register, of those that ran.
    definitions: HashMap<&'a Reg, usize>,
}

impl<'a> Walk<'a> {
    fn new(function: &'a Function, path: &[BlockId]) -> Self {
        let last_visits: HashMap<BlockId, usize> = path.iter().copied().zip(0..).collect();
        let block_of_each_line = function.blocks.iter().flat_map(|block| block.insts.iter().map(|_| block.id));
        let visit_of = Vec::from_iter(block_of_each_line.map(|block| last_visits.get(&block)));
        let mut order = Vec::from_iter((0..visit_of.len()).filter(|&line| visit_of[line].is_some()));
        order.sort_by_key(|&line| visit_of[line]);
        let insts = Vec::from_iter(function.insts());
        let defined_at = |&line: &usize| insts[line].writes().map(move |written| (&written.reg, line));
        let definitions = order.iter().flat_map(defined_at).filter(|(reg, _)| matches!(reg, Reg::Virtual(_))).collect();
        Walk { function, insts, order, definitions }
    }

    /// The lines that ran before `line`, the latest first.
    fn earlier(&self, line: usize) -> impl Iterator<Item = usize> {
        self.order.iter().rev().copied().skip_while(move |other| *other != line).skip(1)
    }

    fn later(&self, line: usize) -> impl Iterator<Item = usize> {
        self.order.iter().copied().skip_while(move |other| *other != line).skip(1)
    }

    /// The lines that made what `line` reads, and for a load the last store to the same place.
    fn origins(&self, line: usize) -> Vec<usize> {
        let inst = self.insts[line];
        let origin = |read: &RegOperand| match read.reg {
            Reg::Virtual(_) => self.definitions.get(&read.reg).copied(),
            // The brackets of a call write the stack pointer, and say nothing of a value.
            Reg::Physical(_) => self
                .earlier(line)
                .find(|&other| self.writes(other, &read.reg))
                .filter(|&other| !self.insts[other].opcode.name().starts_with("ADJCALLSTACK")),
        };
        let is_load = inst.memory.iter().any(|access| access.load);
        let store = self.earlier(line).take_while(|_| is_load).find(|&other| self.stores_for(other, line));
        inst.reads().filter_map(origin).chain(store).collect()
    }

    /// The first lines that read what `line` makes.
    fn readers(&self, line: usize) -> Vec<usize> {
        let reads = |other: usize, reg: &Reg| self.insts[other].reads().any(|read| read.reg == *reg);
        let reader = |written: &RegOperand| self.later(line).find(|&other| reads(other, &written.reg));
        let is_load = |other: usize| self.insts[other].memory.iter().any(|access| access.load);
        let load = self.later(line).find(|&other| is_load(other) && self.stores_for(line, other));
        self.insts[line].defs.iter().filter_map(reader).chain(load).collect()
    }

    fn writes(&self, line: usize, reg: &Reg) -> bool {
        self.insts[line].writes().any(|written| written.reg == *reg)
    }

    /// Whether `store` plainly writes where `load` reads: through the same register, or to the same slot.
    fn stores_for(&self, store: usize, load: usize) -> bool {
        let address = |line: usize| {
            let pointer = self.insts[line].explicit().last()?;
            let definition = self.definitions.get(&pointer.reg()?.reg).map(|&line| self.insts[line]);
            match definition {
                Some(slot) if slot.op() == Some(Op::FrameIndex) => slot.operands.first(),
                _ => Some(pointer),
            }
        };
        self.insts[store].op() == Some(Op::Store) && address(store).is_some_and(|it| Some(it) == address(load))
    }

    /// Our line that defines what `line` of `other` does. For one that defines no virtual register, our line of the same
    /// opcode that has the most registers in common with it.
    fn twin(&self, other: &Walk, line: usize) -> Option<usize> {
        let theirs = other.insts[line];
        if let Some(name) = other.names(theirs.defs.iter()).next() {
            let defines_it = |&line: &usize| self.names(self.insts[line].defs.iter()).any(|ours| ours == name);
            return self.order.iter().copied().find(defines_it);
        }
        let names: Vec<&Name> = other.names(theirs.reads()).collect();
        let shared = |&line: &usize| self.names(self.insts[line].reads()).filter(|name| names.contains(name)).count();
        let is_alike = |line: &usize| {
            let ours = self.insts[*line];
            let has_same_operands = names.is_empty() && ours.operands.first() == theirs.operands.first();
            ours.opcode == theirs.opcode && ours.defs == theirs.defs && (shared(line) > 0 || has_same_operands)
        };
        self.order.iter().copied().filter(is_alike).max_by_key(shared)
    }

    fn names(&self, regs: impl Iterator<Item = &'a RegOperand>) -> impl Iterator<Item = &'a Name> {
        regs.filter_map(|reg| self.function.reg(reg.vreg()?).name.as_ref())
    }
}
