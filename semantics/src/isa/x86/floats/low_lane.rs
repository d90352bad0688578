//! The instructions on one float where it is the lowest lane of a vector. Their names end in `_Int`, and the other lanes of a
//! result are the first operand's.

use mirtv_ir::FloatFormat::{self, Double, Single};

use super::operations::{BINARY, FORMATS, FPU, Fused, direction, mask, predicates, rounded, truncated};
use crate::float::Float;
use crate::isa::cpu::{Operands, Table, range};
use crate::isa::operations::SIGNED;
use crate::isa::x86::classes::general;
use crate::isa::x86::encodings::{Encoding, registers_then};
use crate::isa::x86::places::{Mode, Place, kinds};
use crate::{Result, Value};

pub(super) fn add(table: &mut Table, mode: Mode) {
    for (format, letter, need) in FORMATS {
        for encoding in Encoding::narrow(need) {
            let rows = LowLane { encoding, format, letter };
            table.needing(&[encoding.need], |table| {
                for last in [Place::Register(encoding.class()), mode.memory(format.bits())] {
                    rows.binary(table, last);
                    rows.unary(table, last);
                    mode.sizes(32).for_each(|bits| rows.make_integers(table, last, bits));
                    if encoding.is_avx {
                        rows.fused(table, last);
                    }
                }
                mode.sizes(32).for_each(|bits| rows.take_integers(table, mode, bits));
            });
        }
    }
}

/// The rows of one format in one encoding.
#[derive(Clone, Copy)]
struct LowLane {
    encoding: Encoding,
    format: FloatFormat,
    letter: char,
}

impl LowLane {
    fn name(self, stem: &str, form: String) -> String {
        self.encoding.name(&format!("{stem}S{}", self.letter), &format!("{form}_Int"))
    }

    /// Reads `N` operands, and gives the first and the lowest lane of each.
    fn read<'a, const N: usize>(
        self,
        x: &mut Operands<'_, '_, 'a>,
        last: Place,
    ) -> Result<(Value<'a>, [Value<'a>; N])> {
        let operands = registers_then::<N>(x, last)?;
        Ok((operands[0], operands.map(|it| it.slice(0, self.format.bits()))))
    }

    fn binary(self, table: &mut Table, last: Place) {
        let LowLane { encoding, format, .. } = self;
        let (class, form) = (encoding.class(), last.letter());
        let two = kinds(&[Place::Register(class), last]);
        // The other lanes keep the operands from being swapped.
        for (stem, operation, makes_nans) in BINARY.into_iter().filter(|(stem, ..)| !matches!(*stem, "MINC" | "MAXC")) {
            let row = table.row(self.name(stem, format!("r{form}")), [class], two.clone()).reads_floats(format);
            row.makes_floats(makes_nans.then_some(format)).means(move |x| {
                let (first, lanes) = self.read(x, last)?;
                let lane = x.floats(format, lanes, |step, both| operation(step, both).bits);
                x.give(first.insert(0, lane))
            });
        }
        let operands = two.into_iter().chain([predicates(encoding)]);
        table.row(self.name("CMP", format!("r{form}i")), [class], operands).reads_floats(format).means(move |x| {
            let (first, lanes) = self.read(x, last)?;
            let code = x.count()?;
            let lane = x.floats(format, lanes, |step, both| mask(step, both, code));
            x.give(first.insert(0, lane))
        });
    }

    /// These compute on the second operand alone.
    fn unary(self, table: &mut Table, last: Place) {
        let LowLane { encoding, format, letter } = self;
        let (class, form) = (encoding.class(), last.letter());
        let two = kinds(&[Place::Register(class), last]);
        table.row(self.name("SQRT", form.clone()), [class], two.clone()).makes_floats(format).means(move |x| {
            let (first, [_, source]) = self.read(x, last)?;
            let lane = x.floats(format, [source], |step, [x]| FPU.sqrt(step, x).bits);
            x.give(first.insert(0, lane))
        });
        let round =
            table.row(self.name("ROUND", format!("{form}i")), [class], two.iter().cloned().chain([range(0..=15)]));
        round.needs("sse4.1").makes_floats(format).means(move |x| {
            let (first, [_, source]) = self.read(x, last)?;
            let code = x.count()?;
            let rounding = direction(x.step, code)?;
            let lane = x.floats(format, [source], |step, [x]| FPU.round_to_integral(step, x, rounding).bits);
            x.give(first.insert(0, lane))
        });
        let (to, other) = if format == Single { (Double, 'D') } else { (Single, 'S') };
        let name = encoding.name(&format!("CVTS{letter}2S{other}"), &format!("r{form}_Int"));
        table.row(name, [class], two).needs("sse2").reads_floats(format).makes_floats(to).means(move |x| {
            let (first, [_, source]) = self.read(x, last)?;
            let lane = x.floats(format, [source], |step, [x]| FPU.convert(step, x, to).bits);
            x.give(first.insert(0, lane))
        });
    }

    fn fused(self, table: &mut Table, last: Place) {
        let (class, format) = (self.encoding.class(), self.format);
        for (stem, fused, order) in Fused::all() {
            let operands = kinds(&[Place::Register(class), Place::Register(class), last]);
            let row = table.row(self.name(&stem, last.letter()), [class], operands);
            row.needs("fma").makes_floats(format).means(move |x| {
                let (first, lanes) = self.read::<3>(x, last)?;
                let lane = x.floats(format, order.map(|index| lanes[index]), |step, floats| fused.apply(step, floats));
                x.give(first.insert(0, lane))
            });
        }
    }

    fn make_integers(self, table: &mut Table, source: Place, bits: u32) {
        let LowLane { encoding, format, letter } = self;
        for (stem, truncates) in [("CVTT", true), ("CVT", false)] {
            let stem = format!("{stem}S{letter}2SI{}", if bits == 64 { "64" } else { "" });
            let name = encoding.name(&stem, &format!("r{}_Int", source.letter()));
            table.row(name, [general(bits)], source.kinds()).reads_floats(format).means(move |x| {
                let (_, [lane]) = self.read(x, source)?;
                let lane = Float::new(format, x.step.plain(lane));
                let result = if truncates { truncated(lane, bits) } else { rounded(x.step, lane, bits)? };
                x.give(result)
            });
        }
    }

    fn take_integers(self, table: &mut Table, mode: Mode, bits: u32) {
        let class = self.encoding.class();
        let stem = if bits == 64 { "CVTSI642" } else { "CVTSI2" };
        for source in mode.places(general(bits)) {
            let name = self.name(stem, format!("r{}", source.letter()));
            table.row(name, [class], kinds(&[Place::Register(class), source])).means(move |x| {
                let [first, integer] = registers_then(x, source)?;
                let lane = x.lanes(1, [integer], |step, [it]| FPU.of_integer(step, it, SIGNED, self.format).bits);
                x.give(first.insert(0, lane))
            });
        }
    }
}
