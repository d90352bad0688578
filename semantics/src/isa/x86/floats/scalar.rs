//! SSE's and AVX's instructions on one float. What they leave in the rest of a register is no part of its value.

use mirtv_ir::FloatFormat::{self, Double, Single};

use super::operations::{BINARY, FORMATS, FPU, Fused, direction, mask, predicates, rounded, truncated};
use crate::float::Float;
use crate::isa::cpu::{Kind, Operands, Table, range};
use crate::isa::operations::SIGNED;
use crate::isa::x86::classes::{general, vector};
use crate::isa::x86::copies::copy;
use crate::isa::x86::encodings::{Encoding, registers_then};
use crate::isa::x86::flags::{EFLAGS, Flags};
use crate::isa::x86::places::{Mode, Place, kinds};
use crate::{Result, Word};

pub(super) fn add(table: &mut Table, mode: Mode) {
    for (format, letter, need) in FORMATS {
        for encoding in Encoding::narrow(need) {
            table.needing(&[encoding.need], |table| {
                let rows = Scalar { mode, encoding, format, letter };
                for place in mode.places(vector(format.bits())) {
                    rows.on_floats(table, place);
                }
                mode.sizes(32).for_each(|bits| rows.with_integers(table, bits));
                rows.moves(table);
            });
        }
        let row = table.bare(format!("FsFLD0S{letter}"), [vector(format.bits())]);
        row.needs(need).means(move |x| x.give(x.number(format.bits(), 0)));
        for place in mode.places(vector(format.bits())) {
            fused_rows(table, format, letter, place);
        }
    }
}

/// The rows of one format in one encoding.
#[derive(Clone, Copy)]
struct Scalar {
    mode: Mode,
    encoding: Encoding,
    format: FloatFormat,
    letter: char,
}

impl Scalar {
    /// The operands of an instruction with one source. AVX has before it a register for the rest of the result.
    fn unary_kinds(self, result: FloatFormat, source: Place) -> Vec<Kind> {
        self.encoding.is_avx.then_some(vector(result.bits()).into()).into_iter().chain(source.kinds()).collect()
    }

    fn unary_source<'a>(self, x: &mut Operands<'_, '_, 'a>, source: Place) -> Result<Word<'a>> {
        if self.encoding.is_avx {
            x.skip()?;
        }
        source.word(x)
    }

    fn on_floats(self, table: &mut Table, place: Place) {
        let Scalar { encoding, format, letter, .. } = self;
        let (class, last) = (vector(format.bits()), place.letter());
        let name = |stem: &str, form: String| encoding.name(&format!("{stem}S{letter}"), &form);
        let two = kinds(&[Place::Register(class), place]);
        for (stem, operation, makes_nans) in BINARY {
            let row = table.row(name(stem, format!("r{last}")), [class], two.clone()).reads_floats(format);
            row.makes_floats(makes_nans.then_some(format)).means(move |x| {
                let operands = registers_then(x, place)?;
                let result = x.floats(format, operands, |step, both| operation(step, both).bits);
                x.give(result)
            });
        }
        let operands = two.iter().cloned().chain([predicates(encoding)]);
        table.row(name("CMP", format!("r{last}i")), [class], operands).reads_floats(format).means(move |x| {
            let (operands, code) = (registers_then(x, place)?, x.count()?);
            let result = x.floats(format, operands, |step, both| mask(step, both, code));
            x.give(result)
        });
        for stem in ["UCOMI", "COMI"] {
            let row = table.row(name(stem, format!("r{last}")), [], two.clone());
            row.sets([EFLAGS]).reads_floats(format).means(move |x| {
                let (a, b) = (Float::new(format, x.word()?), Float::new(format, place.word(x)?));
                Flags::of_floats(x, a, b).set(x)
            });
        }
        let row = table.row(name("SQRT", last.clone()), [class], self.unary_kinds(format, place));
        row.makes_floats(format).means(move |x| {
            let source = Float::new(format, self.unary_source(x, place)?);
            let result = FPU.sqrt(x.step, source);
            x.give(result.bits)
        });
        let operands = self.unary_kinds(format, place).into_iter().chain([range(0..=15)]);
        let row = table.row(name("ROUND", format!("{last}i")), [class], operands);
        row.needs("sse4.1").makes_floats(format).means(move |x| {
            let (source, code) = (Float::new(format, self.unary_source(x, place)?), x.count()?);
            let rounding = direction(x.step, code)?;
            let result = FPU.round_to_integral(x.step, source, rounding);
            x.give(result.bits)
        });
        let (to, other) = if format == Single { (Double, 'D') } else { (Single, 'S') };
        let name = encoding.name(&format!("CVTS{letter}2S{other}"), &format!("r{last}"));
        let convert = table.row(name, [vector(to.bits())], self.unary_kinds(to, place));
        convert.needs("sse2").reads_floats(format).makes_floats(to).means(move |x| {
            let source = Float::new(format, self.unary_source(x, place)?);
            let result = FPU.convert(x.step, source, to);
            x.give(result.bits)
        });
    }

    fn with_integers(self, table: &mut Table, bits: u32) {
        let Scalar { mode, encoding, format, letter } = self;
        let class = vector(format.bits());
        let wide = if bits == 64 { "64" } else { "" };
        for source in mode.places(general(bits)) {
            let name = encoding.name(&format!("CVTSI{wide}2S{letter}"), &format!("r{}", source.letter()));
            table.row(name, [class], self.unary_kinds(format, source)).means(move |x| {
                let integer = self.unary_source(x, source)?;
                let result = FPU.of_integer(x.step, integer, SIGNED, format);
                x.give(result.bits)
            });
        }
        for source in mode.places(class) {
            let name = encoding.name(&format!("CVTTS{letter}2SI{wide}"), &format!("r{}", source.letter()));
            table.row(name, [general(bits)], source.kinds()).reads_floats(format).means(move |x| {
                let result = truncated(Float::new(format, source.word(x)?), bits);
                x.give(result)
            });
            let name = encoding.name(&format!("CVTS{letter}2SI{wide}"), &format!("r{}", source.letter()));
            table.row(name, [general(bits)], source.kinds()).reads_floats(format).means(move |x| {
                let operand = Float::new(format, source.word(x)?);
                let result = rounded(x.step, operand, bits)?;
                x.give(result)
            });
        }
    }

    fn moves(self, table: &mut Table) {
        let Scalar { mode, encoding, format, letter } = self;
        let [register, memory] = mode.places(vector(format.bits()));
        let general = Place::Register(general(format.bits()));
        copy(table, encoding.name(&format!("MOVS{letter}"), "rm_alt"), register, memory);
        copy(table, encoding.name(&format!("MOVS{letter}"), "mr"), memory, register);
        let [into, out_of] = if format == Single { ["MOVDI2SS", "MOVSS2DI"] } else { ["MOV64toSD", "MOVSDto64"] };
        if format.bits() <= mode.bits {
            table.needing(&["sse2"], |table| {
                copy(table, encoding.name(into, "rr"), register, general);
                copy(table, encoding.name(out_of, "rr"), general, register);
            });
        }
    }
}

fn fused_rows(table: &mut Table, format: FloatFormat, letter: char, last: Place) {
    let class = vector(format.bits());
    for (stem, fused, order) in Fused::all() {
        let operands = kinds(&[Place::Register(class), Place::Register(class), last]);
        let row = table.row(format!("V{stem}S{letter}{}", last.letter()), [class], operands);
        row.needs("fma").makes_floats(format).means(move |x| {
            let operands = registers_then::<3>(x, last)?;
            let result = x.floats(format, order.map(|index| operands[index]), |step, floats| fused.apply(step, floats));
            x.give(result)
        });
    }
}
