//! The intrinsics that access a buffer, and the generic opcodes that the legalizer makes of them.
//!
//! Their operands follow LLVM's `IntrinsicsAMDGPU.td` and `SIInstructions.td`.

use super::buffers::Buffer;
use super::location::Location;
use crate::isa::LaneRole::Plain;
use crate::isa::amdgpu::cpus::Gpu;
use crate::isa::amdgpu::encoding::access::Update::{self, CompareExchange, Exchange, Float, Integer};
use crate::isa::amdgpu::processor::WaveRow;
use crate::isa::operations::{SIGNED, UNSIGNED};
use crate::machine::{Direction, Step};
use crate::{OrUnsupported, Result, Value, unsupported};

/// How a generic instruction lists what follows its descriptor.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OperandList {
    /// An offset, a scalar offset, and flags.
    Raw,
    /// An index, and then the same.
    Indexed,
    /// An index, an offset, a scalar offset, a constant offset, flags, and whether the index counts.
    Legalized,
}

use OperandList::{Indexed, Legalized, Raw};

impl OperandList {
    /// The index of the first argument. An intrinsic's name stands before it.
    fn first(self) -> usize {
        usize::from(self != Legalized)
    }
}

pub(crate) const ROWS: &[WaveRow] = &[
    ("llvm.amdgcn.raw.buffer.load", Plain, |amdgpu, step| load(amdgpu.gpu, step, Raw, None)),
    ("llvm.amdgcn.raw.ptr.buffer.load", Plain, |amdgpu, step| load(amdgpu.gpu, step, Raw, None)),
    ("llvm.amdgcn.struct.buffer.load", Plain, |amdgpu, step| load(amdgpu.gpu, step, Indexed, None)),
    ("llvm.amdgcn.struct.ptr.buffer.load", Plain, |amdgpu, step| load(amdgpu.gpu, step, Indexed, None)),
    ("llvm.amdgcn.raw.buffer.store", Plain, |amdgpu, step| store(amdgpu.gpu, step, Raw, None)),
    ("llvm.amdgcn.raw.ptr.buffer.store", Plain, |amdgpu, step| store(amdgpu.gpu, step, Raw, None)),
    ("llvm.amdgcn.struct.buffer.store", Plain, |amdgpu, step| store(amdgpu.gpu, step, Indexed, None)),
    ("llvm.amdgcn.struct.ptr.buffer.store", Plain, |amdgpu, step| store(amdgpu.gpu, step, Indexed, None)),
    ("G_AMDGPU_BUFFER_LOAD", Plain, |amdgpu, step| load(amdgpu.gpu, step, Legalized, None)),
    ("G_AMDGPU_BUFFER_LOAD_UBYTE", Plain, |amdgpu, step| load(amdgpu.gpu, step, Legalized, Some((1, UNSIGNED)))),
    ("G_AMDGPU_BUFFER_LOAD_SBYTE", Plain, |amdgpu, step| load(amdgpu.gpu, step, Legalized, Some((1, SIGNED)))),
    ("G_AMDGPU_BUFFER_LOAD_USHORT", Plain, |amdgpu, step| load(amdgpu.gpu, step, Legalized, Some((2, UNSIGNED)))),
    ("G_AMDGPU_BUFFER_LOAD_SSHORT", Plain, |amdgpu, step| load(amdgpu.gpu, step, Legalized, Some((2, SIGNED)))),
    ("G_AMDGPU_BUFFER_STORE", Plain, |amdgpu, step| store(amdgpu.gpu, step, Legalized, None)),
    ("G_AMDGPU_BUFFER_STORE_BYTE", Plain, |amdgpu, step| store(amdgpu.gpu, step, Legalized, Some(1))),
    ("G_AMDGPU_BUFFER_STORE_SHORT", Plain, |amdgpu, step| store(amdgpu.gpu, step, Legalized, Some(2))),
];

/// By the last word of the intrinsic's name, and of the opcode's.
const UPDATES: &[(&str, Update)] = &[
    ("swap", Exchange),
    ("cmpswap", CompareExchange { compared_first: false }),
    ("add", Integer("ADD")),
    ("sub", Integer("SUB")),
    ("smin", Integer("MIN")),
    ("umin", Integer("UMIN")),
    ("smax", Integer("MAX")),
    ("umax", Integer("UMAX")),
    ("and", Integer("AND")),
    ("or", Integer("OR")),
    ("xor", Integer("XOR")),
    ("inc", Integer("UINC_WRAP")),
    ("dec", Integer("UDEC_WRAP")),
    ("fadd", Float("FADD", 1)),
    ("fmin", Float("FMIN", 1)),
    ("fmax", Float("FMAX", 1)),
];

/// The name of each atomic update, and how it is written.
pub(crate) fn atomics() -> impl Iterator<Item = (String, Atomic)> {
    UPDATES.iter().flat_map(|&(word, update)| {
        let intrinsics = [("raw", Raw), ("raw.ptr", Raw), ("struct", Indexed), ("struct.ptr", Indexed)];
        let intrinsics = intrinsics.map(|(kind, list)| (format!("llvm.amdgcn.{kind}.buffer.atomic.{word}"), list));
        let opcode = (format!("G_AMDGPU_BUFFER_ATOMIC_{}", word.to_uppercase()), Legalized);
        intrinsics.into_iter().chain([opcode]).map(move |(name, list)| (name, Atomic { update, list }))
    })
}

#[derive(Clone, Copy)]
pub(crate) struct Atomic {
    update: Update,
    list: OperandList,
}

impl Atomic {
    pub(crate) fn execute(self, gpu: Gpu, step: &mut Step) -> Result<()> {
        let (ty, first) = (step.result_type(0)?, self.list.first());
        let (update, count) = match self.update {
            Float(name, _) => (Float(name, ty.lanes()), 1),
            CompareExchange { .. } => (self.update, 2),
            other => (other, 1),
        };
        let data = (first..first + count).map(|index| step.arg(index)).collect::<Result<Vec<_>>>()?;
        if !matches!(ty.bits(), 32 | 64) || data.iter().any(|value| value.width() != ty.bits()) {
            return unsupported("these types");
        }
        let buffer = generic_buffer(gpu, step, self.list, first + count)?;
        let old = Location::Buffer(buffer).update(step, update, ty.bits() / 8, Value::concat(&data))?;
        step.result(old)
    }
}

/// Reads the operands from the descriptor on, which is operand `first`. Each lane may have its own of any.
fn generic_buffer<'a>(gpu: Gpu, step: &mut Step<'_, 'a>, list: OperandList, first: usize) -> Result<Buffer<'a>> {
    let mut word = |index: usize, bits: u32| {
        let value = step.arg(index)?;
        if value.width() == bits { Ok(step.exact(value)) } else { unsupported("these types") }
    };
    let after_index = first + 1 + usize::from(list != Raw);
    let descriptor = word(first, 128)?;
    let mut index = (list != Raw).then(|| word(first + 1, 32)).transpose()?;
    let (mut offset, scalar) = (word(after_index, 32)?, word(after_index + 1, 32)?);
    let mut flags = step.imm(after_index + 2)?;
    if list == Legalized {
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
fn load(gpu: Gpu, step: &mut Step, list: OperandList, narrow: Option<(u32, bool)>) -> Result<()> {
    let (bits, claims) = (step.result_type(0)?.bits(), step.claims(Direction::Load)?);
    let buffer = generic_buffer(gpu, step, list, list.first())?;
    let loaded = buffer.load(step, narrow.map_or(whole_bytes(bits), |(bytes, _)| Ok(bytes))?, claims)?;
    let value = match narrow {
        Some((_, signed)) => step.plain(loaded).resize(bits, signed).into(),
        None => loaded,
    };
    let value = step.computed(value);
    step.result(value)
}

fn store(gpu: Gpu, step: &mut Step, list: OperandList, narrow: Option<u32>) -> Result<()> {
    let first = list.first();
    let (value, claims) = (step.arg(first)?, step.claims(Direction::Store)?);
    let bytes = narrow.map_or(whole_bytes(value.width()), Ok)?;
    let value = step.any_resize(value, 8 * bytes);
    generic_buffer(gpu, step, list, first + 1)?.store(step, value, claims)
}
