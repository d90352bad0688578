//! The values of a run as numbers, where they are floats.
//!
//! A type does not say that a register holds a float, so this is a guess, and only serves to show values. Bits are a
//! float if an instruction makes or reads them as one, or if they are only moved to or from such bits.

mod flow;
mod machine;

use std::collections::BTreeMap;

use mirtv_ir::{FloatFormat, Function};
use mirtv_proofs::Counterexample;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use flow::Holder;

/// Where the floats of a function are, or those of a source and its target.
#[derive(Clone, Debug)]
pub struct Floats(FxHashMap<Holder, Vec<Field>>);

/// A float in a value, from the bit `low` up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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

impl Floats {
    /// The functions share their inputs and their results.
    pub fn of(functions: &[&Function]) -> Floats {
        Floats(flow::fields(functions))
    }

    pub fn numbers(&self, example: &Counterexample) -> Numbers {
        let input = example
            .input
            .iter()
            .filter_map(|(name, value)| Some((name.clone(), self.number(&Holder::Input(name.clone()), value)?)));
        let by_place = |value: fn(&mirtv_proofs::Difference) -> &String| {
            let places = example.differences.iter();
            places.filter_map(|it| Some((it.place.clone(), self.output(&it.place, value(it))?))).collect()
        };
        Numbers { input: input.collect(), expected: by_place(|it| &it.expected), got: by_place(|it| &it.got) }
    }

    /// The number of `value` in an observed place.
    pub fn output(&self, place: &str, value: &str) -> Option<String> {
        self.number(&Holder::Output(place.to_owned()), value)
    }

    /// The trace of the function at `side`, with the number beside each float.
    pub fn trace(&self, side: usize, function: &Function, trace: &[Vec<String>]) -> Vec<Vec<String>> {
        let line = |(inst, values): (&mirtv_ir::Inst, &Vec<String>)| {
            let holders = inst.defs.iter().map(|def| Some(Holder::written(side, def))).chain(std::iter::repeat(None));
            let show = |(value, holder): (&String, Option<Holder>)| {
                Numbers::beside(value, holder.and_then(|holder| self.number(&holder, value)).as_ref())
            };
            values.iter().zip(holders).map(show).collect()
        };
        function.insts().zip(trace).map(line).collect()
    }

    /// `?` stands for a float that has an undef or a poison bit.
    fn number(&self, holder: &Holder, value: &str) -> Option<String> {
        let digits = value.strip_prefix("0x").filter(|digits| digits.is_ascii())?;
        let show = |&Field { low, format }: &Field| {
            let [start, end] = [low + format.bits(), low].map(|bit| digits.len().saturating_sub(bit as usize / 4));
            let bits = if start == end { 0 } else { u128::from_str_radix(&digits[start..end], 16).ok()? };
            low.is_multiple_of(4).then(|| format.show(bits))
        };
        let lanes: Vec<Option<String>> = self.0.get(holder)?.iter().map(show).collect();
        match &lanes[..] {
            [only] => only.clone(),
            _ if lanes.iter().all(Option::is_none) => None,
            _ => Some(format!("<{}>", Vec::from_iter(lanes.iter().map(|it| it.as_deref().unwrap_or("?"))).join(", "))),
        }
    }
}

impl Numbers {
    pub fn is_empty(&self) -> bool {
        *self == Numbers::default()
    }

    /// As in `0x3c00 (1.0)`.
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
        let lines = Floats::of(&[&function]).trace(0, &function, &trace);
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
