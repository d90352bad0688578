//! Accesses through a buffer's descriptor, by an intrinsic, by the generic opcode that it becomes, or by an instruction.
//!
//! Each word is checked against the buffer's range: outside it, a load gives 0 and a store does nothing. The layout and the
//! checks follow CLRX's "Buffer addressing" and AMD's references for GCN and RDNA. Those differ on whether the scalar offset
//! counts, and the end of a word. So a proof holds under each reading, and a failure where they differ is in doubt.

use crate::isa::LaneRole::Plain;
use crate::isa::amdgpu::cpus::{Cpus, Gpu};
use crate::isa::amdgpu::pointers::GLOBAL;
use crate::isa::amdgpu::table::WaveRow;
use crate::machine::memory::Pointer;
use crate::machine::{Claims, Direction, Step};
use crate::{OrUnsupported, Result, Value, Word, unsupported};

/// What the vector operand of an instruction holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Nothing,
    Offset,
    Index,
    /// An index, and then an offset.
    Both,
    /// An address of 64 bits, which is not checked.
    Wide,
}

#[derive(Clone, Copy)]
pub(super) struct Buffer<'a> {
    pub gpu: Gpu,
    pub descriptor: Word<'a>,
    /// Whether its first two words are a global pointer, whose high bits LLVM takes to be no stride.
    pub holds_pointer: bool,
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
        step.ub_if(if self.holds_pointer { self.descriptor.bit(119) } else { self.descriptor.bit(119) | swizzles });
        Ok(self)
    }

    fn stride(self) -> Word<'a> {
        if self.holds_pointer { self.offset.like(0) } else { self.descriptor.slice(48, 14).zext(32) }
    }

    fn pointer(self, step: &mut Step<'_, 'a>, past: u32) -> Result<Pointer<'a>> {
        let base = self.descriptor.slice(0, if self.holds_pointer { 64 } else { 48 }).zext(64);
        let offset = self.offset + past;
        let in_buffer = self.index.map_or(offset, |index| index * self.stride() + offset);
        let address = self.wide.map_or(base, |wide| base + wide) + self.scalar.zext(64) + in_buffer.zext(64);
        step.pointer(GLOBAL, |_| Ok(address.into()))
    }

    fn is_in_range(self, step: &mut Step<'_, 'a>, past: u32, bytes: u32) -> Word<'a> {
        if self.wide.is_some() || fault!(BuffersHaveNoBounds) {
            return step.number(1, 1);
        }
        let (records, stride) = (self.descriptor.slice(64, 32), self.stride());
        let (offset, index) = ((self.offset + past).zext(34), self.index.unwrap_or(records.like(0)));
        let reading = |counts_scalar: Word<'a>, counts_end: Word<'a>| {
            let last = counts_end.select(offset + (bytes - 1), offset);
            let in_bytes = counts_scalar.select(last + self.scalar.zext(34), last).ult(records.zext(34));
            let (in_records, in_record) = (index.ult(records), last.ult(stride.zext(34)));
            if self.gpu.generation < 10 {
                return stride
                    .is(0)
                    .select(in_bytes, if self.index.is_some() { in_records & in_record } else { in_records });
            }
            let [low, high] = [124, 125].map(|bit| self.descriptor.bit(bit));
            high.select(low.select(in_bytes, records.any()), low.select(in_records, in_records & in_record))
        };
        let (yes, choice) = (step.number(1, 1), records.input(crate::inputs::RANGE_CHECK, 2));
        let (strictest, laxest) = (reading(yes, yes), reading(!yes, !yes));
        step.doubt_if("an access at the end of a buffer's range, on which the references differ", strictest ^ laxest);
        if strictest.is_known_ones() { strictest } else { reading(choice.bit(0), choice.bit(1)) }
    }

    /// For an instruction that stands for an access of global memory, and so must not be dropped.
    pub(super) fn pointer_in_range(self, step: &mut Step<'_, 'a>, bytes: u32) -> Result<Pointer<'a>> {
        let is_in_range = self.is_in_range(step, 0, bytes);
        step.ub_if(!is_in_range);
        self.pointer(step, 0)
    }

    /// The offset and the size of each part that is checked on its own.
    fn parts(self, bytes: u32) -> impl Iterator<Item = (u32, u32)> {
        let size = if self.wide.is_some() { bytes } else { bytes.min(4) };
        (0..bytes).step_by(size as usize).map(move |past| (past, size))
    }

    pub(super) fn load(self, step: &mut Step<'_, 'a>, bytes: u32, claims: Claims<'a>) -> Result<Value<'a>> {
        let mut parts = Vec::new();
        for (past, size) in self.parts(bytes) {
            let (is_in_range, pointer) = (self.is_in_range(step, past, size), self.pointer(step, past)?);
            let loaded = step.only_if(is_in_range, |step| step.load(pointer, size, claims.at_any_alignment()))?;
            parts.push(Value::select(is_in_range, loaded, loaded.bits.like(0).into()));
        }
        Ok(Value::concat(&parts))
    }

    pub(super) fn store(self, step: &mut Step<'_, 'a>, value: Value<'a>, claims: Claims<'a>) -> Result<()> {
        self.parts(value.width() / 8).try_for_each(|(past, size)| {
            let (is_in_range, pointer) = (self.is_in_range(step, past, size), self.pointer(step, past)?);
            step.only_if(is_in_range, |step| {
                step.store(pointer, value.slice(8 * past, 8 * size), claims.at_any_alignment())
            })
        })
    }
}

/// How a generic instruction lists what follows its descriptor.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Listing {
    /// An offset, a scalar offset, and flags.
    Raw,
    /// An index, and then the same.
    Indexed,
    /// An index, an offset, a scalar offset, a constant offset, flags, and whether the index counts.
    Legalized,
}

use Listing::{Indexed, Legalized, Raw};

pub(crate) const ROWS: &[WaveRow] = &[
    ("llvm.amdgcn.raw.buffer.load", Plain, |it, step| load(it.gpu, step, Raw, None)),
    ("llvm.amdgcn.raw.ptr.buffer.load", Plain, |it, step| load(it.gpu, step, Raw, None)),
    ("llvm.amdgcn.struct.buffer.load", Plain, |it, step| load(it.gpu, step, Indexed, None)),
    ("llvm.amdgcn.struct.ptr.buffer.load", Plain, |it, step| load(it.gpu, step, Indexed, None)),
    ("llvm.amdgcn.raw.buffer.store", Plain, |it, step| store(it.gpu, step, Raw, None)),
    ("llvm.amdgcn.raw.ptr.buffer.store", Plain, |it, step| store(it.gpu, step, Raw, None)),
    ("llvm.amdgcn.struct.buffer.store", Plain, |it, step| store(it.gpu, step, Indexed, None)),
    ("llvm.amdgcn.struct.ptr.buffer.store", Plain, |it, step| store(it.gpu, step, Indexed, None)),
    ("G_AMDGPU_BUFFER_LOAD", Plain, |it, step| load(it.gpu, step, Legalized, None)),
    ("G_AMDGPU_BUFFER_LOAD_UBYTE", Plain, |it, step| load(it.gpu, step, Legalized, Some((1, false)))),
    ("G_AMDGPU_BUFFER_LOAD_SBYTE", Plain, |it, step| load(it.gpu, step, Legalized, Some((1, true)))),
    ("G_AMDGPU_BUFFER_LOAD_USHORT", Plain, |it, step| load(it.gpu, step, Legalized, Some((2, false)))),
    ("G_AMDGPU_BUFFER_LOAD_SSHORT", Plain, |it, step| load(it.gpu, step, Legalized, Some((2, true)))),
    ("G_AMDGPU_BUFFER_STORE", Plain, |it, step| store(it.gpu, step, Legalized, None)),
    ("G_AMDGPU_BUFFER_STORE_BYTE", Plain, |it, step| store(it.gpu, step, Legalized, Some(1))),
    ("G_AMDGPU_BUFFER_STORE_SHORT", Plain, |it, step| store(it.gpu, step, Legalized, Some(2))),
];

/// Reads the operands from the descriptor on, which is operand `first`.
fn generic_buffer<'a>(gpu: Gpu, step: &mut Step<'_, 'a>, listing: Listing, first: usize) -> Result<Buffer<'a>> {
    let mut word = |index: usize, bits: u32, is_uniform: bool| {
        let value = if is_uniform { step.uniform_arg(index)? } else { step.arg(index)? };
        if value.width() == bits { Ok(step.exact(value)) } else { unsupported("these types") }
    };
    let after_index = first + 1 + usize::from(listing != Raw);
    let descriptor = word(first, 128, true)?;
    let mut index = (listing != Raw).then(|| word(first + 1, 32, false)).transpose()?;
    let (mut offset, scalar) = (word(after_index, 32, false)?, word(after_index + 1, 32, true)?);
    let mut flags = step.imm(after_index + 2)?;
    if listing == Legalized {
        offset = offset + offset.like(flags as u128);
        flags = step.imm(after_index + 3)?;
        let has_index = step.imm(after_index + 4)? != 0;
        index = index.filter(|_| has_index);
    }
    let swizzled = if gpu.generation >= 12 { 1 << 6 } else { 1 << 3 };
    if flags & swizzled != 0 {
        return unsupported("a swizzled buffer");
    }
    Buffer { gpu, descriptor, holds_pointer: false, wide: None, index, offset, scalar }.checked(step)
}

fn whole_bytes(bits: u32) -> Result<u32> {
    (matches!(bits, 8 | 16) || bits.is_multiple_of(32)).then_some(bits / 8).or_unsupported("these types")
}

/// A narrow one has its size in bytes, and says whether it is signed.
fn load(gpu: Gpu, step: &mut Step, listing: Listing, narrow: Option<(u32, bool)>) -> Result<()> {
    let (bits, claims) = (step.result_type(0)?.bits(), step.claims(Direction::Load)?);
    let buffer = generic_buffer(gpu, step, listing, usize::from(listing != Legalized))?;
    let loaded = buffer.load(step, narrow.map_or(whole_bytes(bits), |(bytes, _)| Ok(bytes))?, claims)?;
    let value = match narrow {
        Some((_, signed)) => step.plain(loaded).resize(bits, signed).into(),
        None => loaded,
    };
    let value = step.computed(value);
    step.result(value)
}

fn store(gpu: Gpu, step: &mut Step, listing: Listing, narrow: Option<u32>) -> Result<()> {
    let first = usize::from(listing != Legalized);
    let (value, claims) = (step.arg(first)?, step.claims(Direction::Store)?);
    let bytes = narrow.map_or(whole_bytes(value.width()), Ok)?;
    let value = step.any_resize(value, 8 * bytes);
    generic_buffer(gpu, step, listing, first + 1)?.store(step, value, claims)
}
