//! Small functions around each row of the table, and the values to call them with.

use std::ops::RangeInclusive;

use crate::isa::riscv::operands::{SIMM12, UIMM20};
use crate::isa::riscv::table::{CONDITIONS, Format, INSTRUCTIONS, Instruction};

/// Where the linker puts each global. They lie on both sides of zero, and of the carry from `%lo` into `%hi`.
pub(super) const GLOBALS: [(&str, i64); 4] =
    [("below", 0x1234_57ff), ("above", 0x1234_5800), ("high", 0x7000_0fff), ("negative", -0x6000_0801)];

/// Each trial has memory of its own, which follows that of the last. The linker puts the first here.
pub(super) const MEMORY_START: u64 = 0x100_0000;
pub(super) const MEMORY_BYTES: usize = 16;

const RANDOM_TRIALS: usize = 32;

pub(super) struct Case {
    pub opcode: &'static str,
    /// Lines of MIR that give `%r`, from `%a`, `%b`, `%c` and `%d`.
    pub body: String,
    pub trials: Vec<Trial>,
}

#[derive(Debug)]
pub(super) struct Trial {
    /// `%a` to `%d`.
    pub registers: [u64; 4],
    pub address: u64,
    pub memory: [u8; MEMORY_BYTES],
}

pub(super) fn all(xlen: u32) -> Vec<Case> {
    let mut maker = Maker { xlen, seed: xlen.into(), next_address: MEMORY_START, opcode: "", cases: Vec::new() };
    for row in INSTRUCTIONS.iter().filter(|row| row.only_xlen.is_none_or(|only| only == xlen)) {
        maker.add_row(row);
    }
    maker.cases
}

/// QEMU 7.2 counts on into the high word if the low one is zero. The specification says that the count is then 32.
fn is_wrong_in_qemu(opcode: &str, a: u64) -> bool {
    opcode == "CTZW" && a != 0 && a.trailing_zeros() > 32
}

struct Maker {
    xlen: u32,
    seed: u64,
    next_address: u64,
    opcode: &'static str,
    cases: Vec<Case>,
}

impl Maker {
    fn add_row(&mut self, row: &Instruction) {
        let name = row.name;
        self.opcode = name;
        let symbols =
            || GLOBALS.iter().flat_map(|(global, _)| ["", " + 1", " - 4100"].map(|at| format!("@{global}{at}")));
        let [hi, lo] = ["target-flags(riscv-hi)", "target-flags(riscv-lo)"];
        match row.format {
            Format::OneRegister(_) => self.on_one(format!("%r:gpr = {name} %a")),
            Format::TwoRegisters(_) | Format::Add | Format::AddScaled(_) => {
                self.on_two(format!("%r:gpr = {name} %a, %b"));
                self.on_one(format!("%r:gpr = {name} %a, $x0"));
            }
            Format::Immediate(_) => self.with_immediates(SIMM12),
            Format::Shift(_) => self.with_immediates(0..=if row.is_on_words { 31 } else { i64::from(self.xlen) - 1 }),
            Format::AddOffset => {
                self.with_immediates(SIMM12);
                symbols().for_each(|symbol| self.on_one(format!("%r:gpr = {name} %a, {lo} {symbol}")));
                self.on_one(format!("SW %a, %stack.0, 4\n%p:gpr = {name} %stack.0, 6\n%r:gpr = LH %p, 0"));
            }
            Format::Upper => {
                let numbers = self.immediates(UIMM20).map(|value| value.to_string());
                for upper in numbers.into_iter().chain(symbols().map(|symbol| format!("{hi} {symbol}"))) {
                    self.on_none(format!("%r:gpr = {name} {upper}"));
                }
            }
            Format::Constant => {
                let field = if self.xlen == 32 { i32::MIN.into()..=u32::MAX.into() } else { i64::MIN..=i64::MAX };
                self.immediates(field).into_iter().for_each(|value| self.on_none(format!("%r:gpr = {name} {value}")));
            }
            Format::UpperAndOffset => {
                symbols().for_each(|symbol| self.on_none(format!("%r:gpr = {name} {hi} {symbol}, {lo} {symbol}")));
            }
            Format::Address => symbols().for_each(|symbol| self.on_none(format!("%r:gpr = {name} {symbol}"))),
            Format::AddressFromGot => {
                for (global, _) in GLOBALS {
                    self.on_none(format!(
                        "%r:gpr = {name} @{global} :: (dereferenceable invariant load (p0) from got)"
                    ));
                }
            }
            Format::VectorBytes => self.on_none(format!("%r:gpr = {name}")),
            Format::Load { .. } => self.on_memory(|offset| format!("%r:gpr = {name} %a, {offset}")),
            Format::Store { bytes } => self.on_memory(|offset| {
                format!("{name} %b, %a, {offset} :: (store (s{}), align 1)\n%r:gpr = COPY %b", 8 * bytes)
            }),
            Format::Branch(_) => self.on_two(format!(
                "{name} %a, %b, %bb.2\nbb.1:\nPseudoBR %bb.3\nbb.2:\nbb.3:\n%r:gpr = PHI %c, %bb.1, %d, %bb.2"
            )),
            Format::Select => {
                (0..CONDITIONS.len()).for_each(|code| self.on_two(format!("%r:gpr = {name} %a, %b, {code}, %c, %d")));
            }
        }
    }

    fn with_immediates(&mut self, field: RangeInclusive<i64>) {
        for value in self.immediates(field) {
            self.on_one(format!("%r:gpr = {} %a, {value}", self.opcode));
        }
    }

    fn on_none(&mut self, body: String) {
        self.add(body, vec![(0, 0)]);
    }

    fn on_one(&mut self, body: String) {
        let mut values = self.edges();
        values.extend((0..RANDOM_TRIALS).map(|_| self.number()));
        self.add(body, values.into_iter().map(|a| (a, 0)).collect());
    }

    fn on_two(&mut self, body: String) {
        let edges = self.edges();
        let mut pairs: Vec<_> = edges.iter().flat_map(|&a| edges.iter().map(move |&b| (a, b))).collect();
        pairs.extend((0..RANDOM_TRIALS).map(|_| (self.number(), self.number())));
        self.add(body, pairs);
    }

    /// `%a` and the offset add up to each of the first 8 bytes of a trial's memory.
    fn on_memory(&mut self, body: impl Fn(i64) -> String) {
        for offset in self.immediates(SIMM12) {
            let starts = (self.next_address..).step_by(MEMORY_BYTES + 1).take(8);
            let pairs = starts.map(|start| (start.wrapping_sub(offset as u64), self.random())).collect();
            self.add(body(offset), pairs);
        }
    }

    /// A case with a trial for each pair of `%a` and `%b`. The rest is random.
    fn add(&mut self, body: String, pairs: Vec<(u64, u64)>) {
        let opcode = self.opcode;
        let mut trials = Vec::new();
        for (a, b) in pairs.into_iter().filter(|&(a, _)| !is_wrong_in_qemu(opcode, a)) {
            let registers = [a, b, self.random(), self.random()].map(|value| value & u64::MAX >> (64 - self.xlen));
            let memory = std::array::from_fn(|_| self.random() as u8);
            trials.push(Trial { registers, address: self.next_address, memory });
            self.next_address += MEMORY_BYTES as u64;
        }
        self.cases.push(Case { opcode, body, trials });
    }

    fn edges(&self) -> Vec<u64> {
        let mut edges = vec![0, 1, 31, 32, 0x80, 0x8000, 0x7fff_ffff, 0x8000_0000, 0xffff_ffff];
        if self.xlen == 64 {
            edges.extend([63, 64, 1 << 32, 0xffff_ffff_8000_0000, i64::MAX as u64, 1 << 63, u64::MAX]);
        }
        edges
    }

    /// The ends of a field, its middle, and some random values.
    fn immediates(&mut self, field: RangeInclusive<i64>) -> [i64; 7] {
        let (least, most) = (i128::from(*field.start()), i128::from(*field.end()));
        let middle = (least + most + 1) / 2;
        let [a, b, c] = [(); 3].map(|()| least + i128::from(self.random()) % (most - least + 1));
        [least, middle - 1, middle, most, a, b, c].map(|value| value as i64)
    }

    /// A random number, which is as likely to be short as long, and negative as positive.
    fn number(&mut self) -> u64 {
        (self.random() as i64 >> (self.random() % 64)) as u64
    }

    /// SplitMix64.
    fn random(&mut self) -> u64 {
        self.seed = self.seed.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.seed ^ self.seed >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }
}
