//! Loops, branches, jump tables and exits.

use mirtv_ir::Type;

use super::values::Value;
use super::{Register, Writer};
use crate::programs::dice::Dice;

const MAX_DEPTH: u32 = 2;

/// A number for a block, often a power of two or just below one.
pub(crate) fn block_number(dice: &mut dyn Dice, taken: &[u32]) -> u32 {
    let wish = match dice.below(6) {
        0 => 1,
        1 => dice.bits_below(100_000),
        2 => 1 << dice.pick(&[8, 16, 24]),
        _ => (1 << (8 + dice.below(17))) - 1,
    };
    (wish..).find(|number| !taken.contains(number)).unwrap_or(wish)
}

/// A phi whose line is written once the back edge is known.
struct Carried {
    phi: Register,
    ty: Type,
    first: Register,
    line: usize,
}

impl Writer<'_> {
    pub(super) fn main_part(&mut self) {
        (0..self.style.parts).for_each(|_| self.part());
        self.exit();
        if self.style.has_branches && self.dice.one_in(4) {
            // Nothing leads here.
            let block = self.new_block();
            self.open(block);
            self.statement();
            self.exit();
        }
    }

    fn part(&mut self) {
        if self.style.is_only_loop {
            self.counted_loop(1);
        } else if self.style.has_loops {
            self.statements(1, 0);
            self.counted_loop(1);
            self.statements(0, 0);
        } else {
            self.statements(2, 0);
        }
    }

    /// At least `least` of them, inside so many loops and branches.
    fn statements(&mut self, least: usize, depth: u32) {
        for _ in 0..least + usize::from(self.dice.one_in(if depth == 0 { 2 } else { 4 })) {
            match self.dice.below(8) {
                7 if self.style.has_branches && depth < MAX_DEPTH => self.diamond(depth + 1),
                2 | 3 if self.style.has_switches && depth < MAX_DEPTH => self.switch(depth + 1),
                5 | 6 if self.style.has_branches => self.early_exit(),
                4 if self.style.has_loops && depth == 0 && self.dice.one_in(2) => self.counted_loop(MAX_DEPTH),
                _ => self.statement(),
            }
        }
    }

    fn new_block(&mut self) -> u32 {
        let number = block_number(self.dice, &self.blocks);
        self.blocks.push(number);
        number
    }

    fn open(&mut self, block: u32) {
        self.line(format!("bb.{block}:"));
        self.block = block;
    }

    /// Makes the block at hand one that falls into no other.
    pub(super) fn no_successors(&mut self) {
        let label = format!("bb.{}:", self.block);
        match self.body.iter().position(|line| *line == label) {
            Some(at) => self.body.insert(at + 1, "successors:".into()),
            None => self.prologue.insert(0, "successors:".into()),
        }
    }

    fn exit(&mut self) {
        if self.style.ends_in_calls
            && let (Some(convention), Some(exit)) = (self.platform.convention, self.style.exit)
            && !self.dice.one_in(4)
        {
            return self.exit_by_call(convention, exit);
        }
        let results = &self.platform.results[..self.style.results];
        let word = self.platform.word;
        let unread = self.take_unread(0, word);
        let shares =
            (0..results.len()).map(|index| unread.iter().copied().skip(index).step_by(results.len()).collect());
        let values: Vec<Register> = shares.map(|share| self.folded(share, word)).collect();
        for (name, value) in results.iter().zip(values) {
            self.line(format!("${name} = COPY {value}"));
        }
        let Some(exit) = self.style.exit else { return self.no_successors() };
        self.return_with(exit, results);
    }

    pub(super) fn return_with(&mut self, exit: &str, results: &[&str]) {
        let kept: Vec<String> = results.iter().map(|name| format!("implicit ${name}")).collect();
        let has_operands = exit.contains(' ');
        self.line(format!("{exit}{} {}", if has_operands { "," } else { "" }, kept.join(", ")));
    }

    fn early_exit(&mut self) {
        let condition = self.condition();
        let leaving = self.new_block();
        let staying = self.new_block();
        self.line(format!("G_BRCOND {condition}, %bb.{staying}"));
        self.open(leaving);
        let values = self.values.clone();
        if self.dice.one_in(if self.style.has_volatile { 2 } else { 4 }) {
            if self.style.has_memory {
                self.store();
            }
            self.no_successors();
        } else {
            self.exit();
        }
        self.values = values;
        self.open(staying);
    }

    fn diamond(&mut self, depth: u32) {
        let (condition, bits) = (self.condition(), self.width());
        let [then, otherwise, join] = [(); 3].map(|()| self.new_block());
        self.line(format!("G_BRCOND {condition}, %bb.{otherwise}"));
        let arms = [then, otherwise].map(|block| self.arm(block, usize::from(block == then), join, bits, depth));
        self.join(join, &arms, bits);
    }

    /// The block where the paths meet lies both before a call and after it, and what it makes is used after the next.
    pub(super) fn call_on_one_path(&mut self) {
        let (condition, word, before) = (self.condition(), self.platform.word, self.block);
        let [first, second] = [(); 2].map(|()| self.operand(word));
        let [calling, join] = [(); 2].map(|()| self.new_block());
        self.line(format!("G_BRCOND {condition}, %bb.{join}"));
        let values = self.values.clone();
        self.open(calling);
        self.call();
        self.values = values;
        self.open(join);
        let phi = self.scalar(word, format!("G_PHI {first}, %bb.{before}, {second}, %bb.{calling}"));
        self.call();
        self.keep(phi, word);
    }

    /// A block of at least so many statements that goes on to `join`. Gives its arm of the phi there.
    fn arm(&mut self, block: u32, least: usize, join: u32, bits: u32, depth: u32) -> String {
        let outer = self.values.len();
        self.open(block);
        self.statements(least, depth);
        let unread = self.take_unread(outer, bits);
        let value = self.folded(unread, bits);
        self.values.truncate(outer);
        self.line(format!("G_BR %bb.{join}"));
        format!("{value}, %bb.{}", self.block)
    }

    fn join(&mut self, block: u32, arms: &[String], bits: u32) {
        self.open(block);
        let phi = self.scalar(bits, format!("G_PHI {}", arms.join(", ")));
        self.keep(phi, bits);
    }

    /// A jump table, whose index is masked, or else tested as in LLVM's code, or else may be out of range.
    fn switch(&mut self, depth: u32) {
        let (ty, bits, join) = (self.pointer_type(0), self.width(), self.new_block());
        let cases: Vec<u32> = (0..2 + self.dice.below(2)).map(|_| self.new_block()).collect();
        let mut entries = cases.clone();
        entries.resize_with(4, || self.dice.pick(&cases));
        let mut index = self.variable(ty.bits());
        let last = self.constant(ty.bits(), entries.len() - 1);
        match self.dice.below(8) {
            0..4 => index = self.scalar(ty.bits(), format!("G_AND {index}, {last}")),
            4..7 => {
                let is_outside = self.scalar(1, format!("G_ICMP intpred(ugt), {index}, {last}"));
                self.leave_if(is_outside, cases[0]);
            }
            _ => {}
        }
        let name = format!("%jump-table.{}", self.tables.len());
        self.tables.push(entries);
        let table = self.define(ty, format!("G_JUMP_TABLE {name}"));
        self.line(format!("G_BRJT {table}, {name}, {index}"));
        let arms: Vec<String> =
            cases.iter().map(|&case| self.arm(case, usize::from(case == cases[1]), join, bits, depth)).collect();
        self.join(join, &arms, bits);
    }

    /// The key `jumpTable`, if there is a table.
    pub(super) fn jump_tables(&self) -> String {
        let Some(convention) = self.platform.convention.filter(|_| !self.tables.is_empty()) else {
            return String::new();
        };
        let entry = |(id, blocks): (usize, &Vec<u32>)| {
            let blocks: Vec<String> = blocks.iter().map(|block| format!("'%bb.{block}'")).collect();
            format!("    - {{ id: {id}, blocks: [ {} ] }}\n", blocks.join(", "))
        };
        let entries: String = self.tables.iter().enumerate().map(entry).collect();
        format!("jumpTable:\n  kind: {}\n  entries:\n{entries}", convention.table_entry)
    }

    /// Mostly more trips than the checker unrolls, and few enough to run.
    fn trip_count(&mut self, depth: u32) -> Register {
        let word = self.platform.word;
        match self.dice.below(8) {
            0..5 => {
                let trips = if depth > 1 { 2 + self.dice.below(5) } else { self.dice.pick(&[6, 7, 7, 9, 14]) };
                self.constant(word, trips)
            }
            5 | 6 => {
                let value = self.variable(word);
                let mask = self.dice.pick(&[7, 15, 3]);
                let mask = self.constant(word, mask);
                self.scalar(word, format!("G_AND {value}, {mask}"))
            }
            _ => self.variable(word),
        }
    }

    /// Keeps a line free for a phi that starts from `first`.
    fn carry(&mut self, first: Register, ty: Type) -> Carried {
        self.line(String::new());
        Carried { phi: self.register(), ty, first, line: self.body.len() - 1 }
    }

    /// A loop with a counter, a sum of what its body computes, and perhaps a pointer that moves on.
    fn counted_loop(&mut self, depth: u32) {
        let (word, bits) = (self.platform.word, self.width());
        let trips = self.trip_count(depth);
        let zero = self.constant(word, 0);
        let one = self.constant(word, 1);
        let start = self.operand(bits);
        let walked = self.pointer_to_walk().filter(|_| self.dice.one_in(4));
        let (before, header, after) = (self.block, self.new_block(), self.new_block());
        self.open(header);
        let (counter, sum) = (self.carry(zero, Type::scalar(word)), self.carry(start, Type::scalar(bits)));
        let outer_pointers = self.pointers.len();
        let pointer = walked.map(|(first, ty)| self.carry(first, ty));
        let step = pointer.as_ref().map(|pointer| self.walk(pointer.phi, pointer.ty));
        self.values.push(Value { register: counter.phi, bits: word, is_read: true });
        self.values.push(Value { register: sum.phi, bits, is_read: true });
        let outer = self.values.len();
        let (tests_first, breaks) = (self.dice.one_in(4), self.dice.one_in(6));
        if tests_first {
            let is_done = self.scalar(1, format!("G_ICMP intpred(uge), {}, {trips}", counter.phi));
            self.leave_if(is_done, after);
        }
        self.statements(1, depth);
        if breaks {
            let condition = self.condition();
            self.leave_if(condition, after);
        }
        if depth < MAX_DEPTH && self.dice.one_in(3) {
            self.counted_loop(depth + 1);
        }
        let parts = [vec![sum.phi], self.take_unread(outer, bits)].concat();
        let next_sum = self.folded(parts, bits);
        let next_count = self.scalar(word, format!("G_ADD {}, {one}", counter.phi));
        let moved =
            pointer.zip(step).map(|(it, step)| (self.define(it.ty, format!("G_PTR_ADD {}, {step}", it.phi)), it));
        if tests_first {
            self.line(format!("G_BR %bb.{header}"));
        } else {
            let goes_on = self.scalar(1, format!("G_ICMP intpred(ult), {next_count}, {trips}"));
            self.line(format!("G_BRCOND {goes_on}, %bb.{header}"));
        }
        self.values.truncate(outer);
        self.pointers.truncate(outer_pointers);
        self.keep(if tests_first || breaks { sum.phi } else { next_sum }, bits);
        let phis = [(next_count, counter), (next_sum, sum)].into_iter().chain(moved);
        for (next, Carried { phi, ty, first, line }) in phis {
            self.body[line] = format!("{phi}:_({ty}) = G_PHI {first}, %bb.{before}, {next}, %bb.{}", self.block);
        }
        self.open(after);
    }

    fn leave_if(&mut self, condition: Register, to: u32) {
        self.line(format!("G_BRCOND {condition}, %bb.{to}"));
        let next = self.new_block();
        self.open(next);
    }
}
