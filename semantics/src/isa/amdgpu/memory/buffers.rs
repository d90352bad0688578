//! Accesses through a buffer's descriptor.
//!
//! Each word is checked against the buffer's range: outside it, a load gives 0 and a store does nothing. The layout and the
//! checks follow CLRX's "Buffer addressing" and AMD's references for GCN and RDNA. Those differ on whether the scalar offset
//! counts, the end of a word, and a format of 0. So a proof holds under each reading, and a failure where they differ is in doubt.

use crate::inputs::RANGE_CHECK;
use crate::isa::amdgpu::cpus::{Cpus, Gpu};
use crate::isa::amdgpu::pointers::GLOBAL;
use crate::machine::memory::Pointer;
use crate::machine::{Claims, Step};
use crate::{Result, Value, Word, unsupported};

/// A bit for each matter on which the references differ.
const READINGS: u32 = 3;
const COUNTS_SCALAR: u32 = 0;
const COUNTS_END: u32 = 1;
const NEEDS_FORMAT: u32 = 2;

// Bits of a descriptor.
const ADD_TID_ENABLE: u32 = 119;
/// The lower of two, which from gfx10 on say what is checked against the range.
const OOB_SELECT: u32 = 124;

#[derive(Clone, Copy)]
pub(super) struct Buffer<'a> {
    pub gpu: Gpu,
    pub descriptor: Word<'a>,
    /// Whether its first two words are a global pointer, whose high bits LLVM takes to be no stride.
    pub holds_pointer: bool,
    /// The address of `ADDR64`, which is added to the base.
    pub wide: Option<Word<'a>>,
    pub index: Option<Word<'a>>,
    pub offset: Word<'a>,
    pub scalar: Word<'a>,
}

impl<'a> Buffer<'a> {
    /// LLVM must be told of a descriptor that interleaves its records, or that adds the lane to the index.
    pub(super) fn checked(self, step: &mut Step<'_, 'a>) -> Result<Self> {
        if self.gpu.is_among(Cpus::GFX1250) {
            return unsupported("a descriptor of gfx1250");
        }
        let swizzles =
            if self.gpu.generation >= 11 { self.descriptor.slice(62, 2).any() } else { self.descriptor.bit(63) };
        let adds_lane = self.descriptor.bit(ADD_TID_ENABLE);
        step.ub_if(if self.holds_pointer { adds_lane } else { adds_lane | swizzles });
        Ok(self)
    }

    fn stride(self) -> Word<'a> {
        if self.holds_pointer { self.offset.like(0) } else { self.descriptor.slice(48, 14).zext(32) }
    }

    /// The address of the byte that lies `past` the first of the access.
    pub(super) fn pointer(self, step: &mut Step<'_, 'a>, past: u32) -> Result<Pointer<'a>> {
        let base = self.descriptor.slice(0, if self.holds_pointer { 64 } else { 48 }).zext(64);
        let offset = self.offset + past;
        let in_buffer = self.index.map_or(offset, |index| index * self.stride() + offset);
        let address = self.wide.map_or(base, |wide| base + wide) + self.scalar.zext(64) + in_buffer.zext(64);
        step.pointer(GLOBAL, |_| Ok(address.into()))
    }

    pub(super) fn is_in_range(self, step: &mut Step<'_, 'a>, past: u32, bytes: u32) -> Word<'a> {
        let (is_within, format) = (self.is_within_bounds(step, past, bytes), self.format());
        step.doubt_if("a descriptor with no format, which may mean no buffer", format.is(0) & is_within);
        if format.any().is_known_ones() {
            return is_within;
        }
        is_within & (format.any() | !format.input(RANGE_CHECK, READINGS).bit(NEEDS_FORMAT))
    }

    fn format(self) -> Word<'a> {
        match self.gpu.generation {
            ..=9 => self.descriptor.slice(111, 4),
            10 => self.descriptor.slice(108, 7),
            _ => self.descriptor.slice(108, 6),
        }
    }

    fn is_within_bounds(self, step: &mut Step<'_, 'a>, past: u32, bytes: u32) -> Word<'a> {
        if self.wide.is_some() || fault!(BuffersHaveNoBounds) {
            return step.number(1, 1);
        }
        let (records, stride) = (self.descriptor.slice(64, 32), self.stride());
        let offset = (self.offset + past).zext(34);
        let index = self.index.unwrap_or(records.like(0));
        let reading = |counts_scalar: Word<'a>, counts_end: Word<'a>| {
            let last = counts_end.select(offset + (bytes - 1), offset);
            let in_bytes = counts_scalar.select(last + self.scalar.zext(34), last).ult(records.zext(34));
            let (in_records, in_record) = (index.ult(records), last.ult(stride.zext(34)));
            if self.gpu.generation < 10 {
                return stride
                    .is(0)
                    .select(in_bytes, if self.index.is_some() { in_records & in_record } else { in_records });
            }
            let [low, high] = [OOB_SELECT, OOB_SELECT + 1].map(|bit| self.descriptor.bit(bit));
            high.select(low.select(in_bytes, records.any()), low.select(in_records, in_records & in_record))
        };
        let (yes, choice) = (step.number(1, 1), records.input(RANGE_CHECK, READINGS));
        let (strictest, laxest) = (reading(yes, yes), reading(!yes, !yes));
        step.doubt_if("an access at the end of a buffer's range, on which the references differ", strictest ^ laxest);
        if strictest.is_known_ones() { strictest } else { reading(choice.bit(COUNTS_SCALAR), choice.bit(COUNTS_END)) }
    }

    /// The offset and the size of each part that is checked on its own.
    fn parts(self, bytes: u32) -> impl Iterator<Item = (u32, u32)> {
        let size = if self.wide.is_some() { bytes } else { bytes.min(4) };
        (0..bytes).step_by(size as usize).map(move |past| (past, size))
    }

    pub(super) fn load(self, step: &mut Step<'_, 'a>, bytes: u32, claims: Claims<'a>) -> Result<Value<'a>> {
        let mut parts = Vec::new();
        for (past, size) in self.parts(bytes) {
            let is_in_range = self.is_in_range(step, past, size);
            let pointer = self.pointer(step, past)?;
            let loaded = step.only_if(is_in_range, |step| step.load(pointer, size, claims.at_any_alignment()))?;
            parts.push(Value::select(is_in_range, loaded, loaded.bits.like(0).into()));
        }
        Ok(Value::concat(&parts))
    }

    pub(super) fn store(self, step: &mut Step<'_, 'a>, value: Value<'a>, claims: Claims<'a>) -> Result<()> {
        self.parts(value.width() / 8).try_for_each(|(past, size)| {
            let is_in_range = self.is_in_range(step, past, size);
            let pointer = self.pointer(step, past)?;
            step.only_if(is_in_range, |step| {
                step.store(pointer, value.slice(8 * past, 8 * size), claims.at_any_alignment())
            })
        })
    }
}
