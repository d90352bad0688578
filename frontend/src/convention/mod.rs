//! Calling conventions: where each argument and result lies, and the instructions that call and return.
//!
//! A front end has applied its ABI's rules for structs by now, so these are the rules of LLVM's back ends, in their
//! `*CallingConv.td`. Each file takes only the cases that it knows. All are little-endian.

mod aarch64;
mod amdgpu;
mod riscv;
mod x86;

pub(crate) use amdgpu::is_shader;
use mirtv_ir::{Arch, Inst, Name, Operand, RegFlags, RegOperand};

use crate::layout::Layout;
use crate::syntax::{Attributes, Module, Type};
use crate::{Machine, Refusal, unsupported};

/// Attributes that move an argument to a place of its own, which no convention here knows.
const SPECIAL: &[&str] = &["byval", "inalloca", "preallocated", "nest", "swiftself", "swiftasync", "swifterror"];

/// What a convention goes by, of a function or a call.
pub(crate) struct Signature<'a> {
    /// The name of the convention, among the attributes of the result.
    pub prefix: &'a Attributes,
    pub result: &'a Type,
    pub arguments: Vec<Argument<'a>>,
    /// For a variadic callee, how many arguments it names.
    pub fixed: Option<usize>,
}

pub(crate) struct Argument<'a> {
    pub ty: &'a Type,
    pub attributes: Attributes,
    pub is_used: bool,
}

/// How a function or a call hands its values over.
#[derive(Default)]
pub(crate) struct Plan {
    /// For each argument, how each of its leaves travels. A kernel's are in memory instead.
    pub arguments: Vec<Vec<Passing>>,
    pub results: Vec<Passing>,
    pub stack_bytes: u64,
    /// For a kernel, each argument's offset in its segment.
    pub offsets: Option<Vec<u64>>,
    /// The register that gives an `sret` pointer back.
    pub returned_pointer: Option<&'static str>,
    /// The register that tells a variadic callee how many vector registers it gets, and that number.
    pub vector_count: Option<(&'static str, u64)>,
    pub mask: &'static str,
    /// Whether the mask keeps the first argument in place, so that the call has no result of its own.
    pub keeps_first_argument: bool,
}

/// A scalar or a vector on its way. Its lanes are widened, laid side by side, and cut into the places from the low end.
#[derive(Clone)]
pub(crate) struct Passing {
    /// What fills a scalar's bits up to some width. All other new bits are undef.
    pub extension: Option<Extension>,
    /// Whether all bits above a float are set, so that a wider reading finds a NaN.
    pub is_boxed: bool,
    pub lane_bits: u32,
    /// The width of each place.
    pub place_bits: u32,
    pub places: Vec<Place>,
}

#[derive(Clone, Copy)]
pub(crate) struct Extension {
    pub is_signed: bool,
    pub to: u32,
}

#[derive(Clone)]
pub(crate) enum Place {
    Register(Name),
    /// A register that a wave has once, and that gets the value of its first lane.
    FirstLane(Name),
    /// Bytes from the caller's stack pointer.
    Stack(u64),
}

pub(crate) trait Convention {
    fn plan(&self, signature: &Signature) -> Result<Plan, Refusal>;

    /// The return of a function, which reads `registers`.
    fn ret(&self, signature: &Signature, registers: Vec<RegOperand>) -> Inst;

    /// `None` if calls are not modelled.
    fn calls(&self) -> Option<&'static CallForms>;
}

/// The opcodes of a call.
pub(crate) struct CallForms {
    pub direct: &'static str,
    pub indirect: &'static str,
    /// Those that open its frame and close it, each with its number of immediates. The first is the size.
    pub frame: [(&'static str, usize); 2],
}

/// What each convention is made from.
#[derive(Clone, Copy)]
struct Context<'a> {
    machine: &'a Machine<'a>,
    layout: &'a Layout<'a>,
}

pub(crate) fn of<'a>(
    machine: &'a Machine,
    layout: &'a Layout,
    module: &Module,
) -> Result<Box<dyn Convention + 'a>, Refusal> {
    let (context, target) = (Context { machine, layout }, &machine.target);
    let is_plain = !target.is_big_endian() && target.variant().is_some();
    let is_wide = target.pointer_bits(0) == 64;
    match target.arch() {
        Arch::AArch64 if is_plain && is_wide && !machine.runs_on(&["arm64e"]) => Ok(Box::new(aarch64::Aapcs(context))),
        Arch::RiscV if is_plain => Ok(Box::new(riscv::RiscV::new(context, module)?)),
        Arch::X86 if is_wide && !machine.runs_on(WINDOWS) => Ok(Box::new(x86::SystemV(context))),
        Arch::Amdgpu => Ok(Box::new(amdgpu::Amdgpu(context))),
        _ => unsupported(format!("the calling convention of {}", target.triple())),
    }
}

const APPLE: &[&str] = &["apple", "darwin", "macos", "ios"];
const WINDOWS: &[&str] = &["windows", "win32", "mingw", "cygwin", "uefi"];

impl Signature<'_> {
    /// The convention's name, unless it is C's.
    fn convention(&self) -> Option<&str> {
        const FAMILIES: &[&str] = &["amdgpu_", "aarch64_", "riscv_", "x86_", "spir_", "ptx_", "intel_"];
        let names = |word: &&str| {
            word.ends_with("cc") || word.starts_with("cc") || FAMILIES.iter().any(|it| word.starts_with(it))
        };
        self.prefix.0.iter().map(|it| it.name()).find(names).filter(|name| *name != "ccc")
    }

    /// Refuses all but C's convention, `fastcc`, and ordinary arguments.
    fn expect_ordinary(&self) -> Result<(), Refusal> {
        if let Some(name) = self.convention().filter(|name| *name != "fastcc") {
            return unsupported(format!("the calling convention {name}"));
        }
        self.refuse_attributes(&["inreg", "byref"])
    }

    fn refuse_attributes(&self, more: &[&str]) -> Result<(), Refusal> {
        let lists = || self.arguments.iter().map(|it| &it.attributes).chain([self.prefix]);
        match SPECIAL.iter().chain(more).find(|name| lists().any(|list| list.has(name))) {
            Some(name) => unsupported(format!("the passing of an argument that is `{name}`")),
            None => Ok(()),
        }
    }
}

impl Context<'_> {
    /// How each leaf of a value travels, as `place` says from its type and its register's.
    fn each_leaf(
        self,
        whole: &Type,
        mut place: impl FnMut(&Type, mirtv_ir::Type) -> Option<Passing>,
    ) -> Result<Vec<Passing>, Refusal> {
        let passing = |leaf: crate::layout::Leaf| match place(&leaf.ty, self.layout.register_type(&leaf.ty)?) {
            Some(passing) => Ok(passing),
            None => unsupported(format!("the passing of {whole} in this position")),
        };
        self.layout.leaves(whole)?.into_iter().map(passing).collect()
    }
}

impl Passing {
    /// With its lanes as they are.
    fn plain(ty: mirtv_ir::Type, place_bits: u32, places: Vec<Place>) -> Passing {
        Passing { extension: None, is_boxed: false, lane_bits: ty.element_bits(), place_bits, places }
    }

    /// Extended to `to` bits, if an attribute says so and it is a narrower integer.
    fn extended(self, ty: &Type, attributes: &Attributes, to: u32) -> Passing {
        let is_signed = attributes.has("signext");
        let applies = matches!(ty, Type::Int(bits) if *bits < to) && (is_signed || attributes.has("zeroext"));
        Passing { extension: applies.then_some(Extension { is_signed, to }).or(self.extension), ..self }
    }
}

/// Hands out numbers of registers, or offsets.
#[derive(Clone, Copy)]
struct Pool {
    next: u32,
    end: u32,
}

impl Pool {
    fn new(numbers: std::ops::Range<u32>) -> Pool {
        Pool { next: numbers.start, end: numbers.end }
    }

    fn left(self) -> u32 {
        self.end.saturating_sub(self.next)
    }

    /// `None` unless there are so many.
    fn take(&mut self, count: u32, name: impl Fn(u32) -> String) -> Option<Vec<Place>> {
        let numbers = (self.left() >= count).then_some(self.next..self.next + count)?;
        self.next += count;
        Some(numbers.map(|number| Place::Register(name(number).into())).collect())
    }
}

/// The next slot on the stack, which is aligned to its size.
fn take_slot(used: &mut u64, bits: u32) -> Vec<Place> {
    let bytes = u64::from(bits / 8);
    *used = used.next_multiple_of(bytes) + bytes;
    vec![Place::Stack(*used - bytes)]
}

fn implicit(registers: Vec<RegOperand>) -> impl Iterator<Item = Operand> {
    registers.into_iter().map(|register| register.with_flags(RegFlags::IMPLICIT).into())
}

fn machine_inst(opcode: &str, operands: impl IntoIterator<Item = Operand>) -> Inst {
    Inst::new(opcode, [], operands)
}
