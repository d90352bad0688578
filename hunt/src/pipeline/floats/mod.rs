//! The values of a run as numbers, where they are floats.
//!
//! A type does not say that a register holds a float, so this is a guess, and only serves to show values. Bits are a
//! float if an instruction makes or reads them as one, or if they are only moved to or from such bits.

mod flow;
mod machine;

use std::collections::BTreeMap;

use mirtv_ir::{FloatFormat, Function, Inst};
use mirtv_proofs::{Counterexample, Difference};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use flow::{Holder, Side};

/// Where the floats of a source are, and those of its target.
#[derive(Clone, Debug)]
pub struct Floats<'a> {
    source: &'a Function,
    target: Option<&'a Function>,
    fields: FxHashMap<Holder, Vec<Field>>,
}

/// A float in a value, from the bit `low` up.
#[derive(Clone, Copy, Debug)]
struct Field {
    low: u32,
    format: FloatFormat,
}

/// The floats of a counterexample, by the names of its inputs and places: `1.5`, or `<1.5, -inf>` for several.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Numbers {
    pub input: BTreeMap<String, String>,
    pub expected: BTreeMap<String, String>,
    pub got: BTreeMap<String, String>,
}

impl<'a> Floats<'a> {
    /// The functions share their inputs and their results, so either tells of the other's.
    pub fn of(source: &'a Function, target: Option<&'a Function>) -> Floats<'a> {
        Floats { source, target, fields: flow::fields(source, target) }
    }

    pub fn numbers(&self, example: &Counterexample) -> Numbers {
        let mut numbers = Numbers::default();
        for (name, value) in &example.input {
            if let Some(number) = self.number(&Holder::Input(name.clone()), value) {
                numbers.input.insert(name.clone(), number);
            }
        }
        for Difference { place, expected, got, .. } in &example.differences {
            numbers.expected.extend(self.output(place, expected).map(|it| (place.clone(), it)));
            numbers.got.extend(self.output(place, got).map(|it| (place.clone(), it)));
        }
        numbers
    }

    /// The format of an input that holds just one float, in its low bits.
    pub fn input_format(&self, name: &str) -> Option<FloatFormat> {
        match self.fields(&Holder::Input(name.to_owned())) {
            [Field { low: 0, format }] => Some(*format),
            _ => None,
        }
    }

    /// The number of `value` in an observed place.
    pub fn output(&self, place: &str, value: &str) -> Option<String> {
        self.number(&Holder::Output(place.to_owned()), value)
    }

    /// A trace of the source, with the number beside each float.
    pub fn source_trace(&self, trace: &[Vec<String>]) -> Vec<Vec<String>> {
        self.source.insts().zip(trace).map(|(inst, values)| self.results(Side::Source, inst, values)).collect()
    }

    pub fn target_trace(&self, trace: &[Vec<String>]) -> Vec<Vec<String>> {
        let insts = self.target.into_iter().flat_map(Function::insts);
        insts.zip(trace).map(|(inst, values)| self.results(Side::Target, inst, values)).collect()
    }

    /// Whether each wrong place has NaNs for NaNs, and no other wrong float.
    pub(crate) fn are_other_nans(&self, example: &Counterexample) -> bool {
        example.differences.iter().all(|Difference { place, expected, got, .. }| {
            let fields = self.fields(&Holder::Output(place.clone())).iter();
            let mut wrong = fields.filter(|field| field.read(expected) != field.read(got)).peekable();
            wrong.peek().is_some() && wrong.all(|field| field.is_nan_in(expected) && field.is_nan_in(got))
        })
    }

    fn fields(&self, holder: &Holder) -> &[Field] {
        self.fields.get(holder).map_or(&[], Vec::as_slice)
    }

    fn results(&self, side: Side, inst: &Inst, values: &[String]) -> Vec<String> {
        let show = |(at, value): (usize, &String)| {
            let number = inst.defs.get(at).and_then(|def| self.number(&Holder::written(side, def), value));
            Numbers::beside(value, number.as_ref())
        };
        values.iter().enumerate().map(show).collect()
    }

    /// `?` stands for a float that has an undef or a poison bit.
    fn number(&self, holder: &Holder, value: &str) -> Option<String> {
        let show = |field: &Field| field.read(value).map(|bits| field.format.show(bits));
        let lanes: Vec<Option<String>> = self.fields(holder).iter().map(show).collect();
        match &lanes[..] {
            [only] => only.clone(),
            _ if lanes.iter().all(Option::is_none) => None,
            _ => {
                let lanes: Vec<&str> = lanes.iter().map(|lane| lane.as_deref().unwrap_or("?")).collect();
                Some(format!("<{}>", lanes.join(", ")))
            }
        }
    }
}

impl Field {
    fn end(self) -> u32 {
        self.low + self.format.bits()
    }

    /// Its bits in a value as a trace shows it, if they are whole digits and all defined.
    fn read(self, value: &str) -> Option<u128> {
        let digits = value.strip_prefix("0x").filter(|digits| digits.is_ascii() && self.low.is_multiple_of(4))?;
        let [start, end] = [self.end(), self.low].map(|bit| digits.len().saturating_sub(bit as usize / 4));
        if start == end { Some(0) } else { u128::from_str_radix(&digits[start..end], 16).ok() }
    }

    fn is_nan_in(self, value: &str) -> bool {
        self.read(value).is_some_and(|bits| self.format.is_nan(bits))
    }
}

impl Numbers {
    pub fn is_empty(&self) -> bool {
        *self == Numbers::default()
    }

    /// As in `0x3c00 (1.0)`.
    #[doc(hidden)]
    pub fn beside(bits: &str, number: Option<&String>) -> String {
        number.map_or(bits.to_owned(), |number| format!("{bits} ({number})"))
    }
}

#[cfg(test)]
mod tests {
    use mirtv_ir::{Target, parse};

    use super::*;

    /// Each line's first result, shown as if it were `value`.
    fn shown(body: &str, value: &str) -> Vec<String> {
        let function = parse(body, &Target::default()).unwrap().functions.remove(0);
        let trace = vec![vec![value.to_owned()]; function.insts().count()];
        let lines = Floats::of(&function, None).source_trace(&trace);
        lines.iter().map(|line| line[0].trim_start_matches(value).trim().to_owned()).collect()
    }

    #[test]
    fn a_float_is_followed_through_moves_and_not_through_arithmetic() {
        let body = "%a:_(s32) = COPY $vgpr0\n%b:_(<2 x s16>) = G_BITCAST %a\n%c:_(s16), %d:_(s16) = G_UNMERGE_VALUES %b\n\
            %e:_(<2 x s16>) = G_FNEG %b\n%f:_(s16) = G_ADD %c, %d\n$vgpr0 = COPY %e\n";
        let pair = "(<1.0, -2.0>)";
        assert_eq!(shown(body, "0xc0003c00"), [pair, pair, "(1.0)", pair, "", pair]);
        assert_eq!(shown(body, "0x?0003c00")[0], "(<1.0, ?>)");
        assert_eq!(shown(body, "poison")[0], "");
    }

    #[test]
    fn a_machine_instruction_is_told_by_its_name() {
        let body = "%a:vgpr_32 = COPY $vgpr0\n%b:vgpr_32 = V_CVT_F32_I32_e32 %a\n%c:vgpr_32 = COPY $vgpr1\n\
            %d:vgpr_32 = V_CVT_I32_F32_e32 %c\n%e:vreg_64 = REG_SEQUENCE %b, %subreg.sub0, %d, %subreg.sub1\n\
            %f:vgpr_32 = COPY %e.sub1\n";
        assert_eq!(shown(body, "0x3fc00000"), ["", "(1.5)", "(1.5)", "", "(1.5)", ""]);
    }
}
