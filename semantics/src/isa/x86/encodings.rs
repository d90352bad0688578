//! The three encodings of a vector instruction: SSE's, and AVX's for 128 and for 256 bits.

use mirtv_ir::FloatFormat;

use super::classes::vector;
use super::places::{Mode, Place};
use crate::isa::cpu::{Class, Kind, Operands, Table};
use crate::{Result, Value};

#[derive(Clone, Copy)]
pub(super) struct Encoding {
    pub is_avx: bool,
    pub bits: u32,
    /// The feature that has it.
    pub need: &'static str,
}

impl Encoding {
    /// Given the features that have the instruction in SSE's encoding, and for 256 bits.
    pub(super) fn all(sse: &'static str, wide: &'static str) -> [Encoding; 3] {
        [Encoding::sse(sse), Encoding::avx(128, "avx"), Encoding::avx(256, wide)]
    }

    /// The two of 128 bits.
    pub(super) fn narrow(sse: &'static str) -> [Encoding; 2] {
        [Encoding::sse(sse), Encoding::avx(128, "avx")]
    }

    /// The two of AVX, for an instruction that came with the feature `need`.
    pub(super) fn only_avx(need: &'static str) -> [Encoding; 2] {
        [Encoding::avx(128, need), Encoding::avx(256, need)]
    }

    fn sse(need: &'static str) -> Encoding {
        Encoding { is_avx: false, bits: 128, need }
    }

    pub(super) fn avx(bits: u32, need: &'static str) -> Encoding {
        Encoding { is_avx: true, bits, need }
    }

    /// Such as `VPADDDYrr`.
    pub(super) fn name(self, stem: &str, form: &str) -> String {
        format!("{}{stem}{}{form}", if self.is_avx { "V" } else { "" }, if self.bits == 256 { "Y" } else { "" })
    }

    /// Only AVX clears the bits above a result.
    pub(super) fn class(self) -> Class {
        vector(self.bits).clearing(self.is_avx)
    }

    /// SSE needs a whole vector in memory to be aligned.
    pub(super) fn places(self, mode: Mode) -> [Place; 2] {
        [Place::Register(self.class()), Place::Memory { mode, bits: self.bits, is_aligned: !self.is_avx }]
    }
}

/// An instruction on `N` whole vectors, the last of which may lie in memory.
pub(super) struct Packed<const N: usize> {
    stem: String,
    encodings: Vec<Encoding>,
    /// Its last operand, if that is an immediate.
    immediate: Option<Kind>,
    reads_floats: Option<FloatFormat>,
    makes_floats: Option<FloatFormat>,
}

impl<const N: usize> Packed<N> {
    pub(super) fn new(stem: impl Into<String>, encodings: impl IntoIterator<Item = Encoding>) -> Self {
        let (stem, encodings) = (stem.into(), encodings.into_iter().collect());
        Packed { stem, encodings, immediate: None, reads_floats: None, makes_floats: None }
    }

    pub(super) fn with(self, immediate: Kind) -> Self {
        Packed { immediate: Some(immediate), ..self }
    }

    pub(super) fn reads_floats(self, format: FloatFormat) -> Self {
        Packed { reads_floats: Some(format), ..self }
    }

    pub(super) fn makes_floats(self, format: impl Into<Option<FloatFormat>>) -> Self {
        Packed { makes_floats: format.into(), ..self }
    }

    /// `result` is given the vectors, and the immediate or 0.
    pub(super) fn add<F>(self, table: &mut Table, mode: Mode, result: F)
    where
        F: for<'a> Fn(&mut Operands<'_, '_, 'a>, [Value<'a>; N], u32) -> Value<'a> + Copy + Send + Sync + 'static,
    {
        for (encoding, last) in self.encodings.iter().flat_map(|it| it.places(mode).map(|place| (it, place))) {
            let (class, has_immediate) = (encoding.class(), self.immediate.is_some());
            let first = if N == 1 && has_immediate { "" } else { "r" };
            let form = format!("{first}{}{}", last.letter(), if has_immediate { "i" } else { "" });
            let operands = vec![class.into(); N - 1].into_iter().chain(last.kinds()).chain(self.immediate.clone());
            let row = table.row(encoding.name(&self.stem, &form), [class], operands).needs(encoding.need);
            row.reads_floats(self.reads_floats).makes_floats(self.makes_floats).means(move |x| {
                let vectors = registers_then(x, last)?;
                let immediate = if has_immediate { x.count()? & 0xff } else { 0 };
                let result = result(x, vectors, immediate);
                x.give(result)
            });
        }
    }
}

/// Reads `N` operands: registers, and then `last`.
pub(super) fn registers_then<'a, const N: usize>(x: &mut Operands<'_, '_, 'a>, last: Place) -> Result<[Value<'a>; N]> {
    let mut values: Vec<Value> = (1..N).map(|_| x.value()).collect::<Result<_>>()?;
    values.push(last.read(x)?);
    Ok(std::array::from_fn(|index| values[index]))
}

/// Most instructions treat each 128 bits of their operands apart. `half` is also given which those are.
pub(super) fn by_halves<'a, const N: usize>(
    vectors: [Value<'a>; N],
    mut half: impl FnMut([Value<'a>; N], u32) -> Value<'a>,
) -> Value<'a> {
    let halves = (0..vectors[0].width() / 128).map(|index| half(vectors.map(|it| it.slice(128 * index, 128)), index));
    Value::concat(&halves.collect::<Vec<_>>())
}
