//! Random well-typed programs.
//!
//! A program is a few instructions, each on the results of earlier ones, on inputs or on edge constants. Every result
//! that no instruction reads is returned, so nothing is dead.

mod accesses;
mod draft;
mod float_idioms;
mod flow;
mod idioms;
mod tree;

use std::sync::Arc;

use arbitrary::Unstructured;
use mirtv_ir::{Arch, Flags, Function, Op, Target, Type};
use mirtv_llvm::Llc;
use rustc_hash::FxHashSet;

use crate::programs::abi::Abi;
use crate::programs::dice::{Dice, Seeded};
use crate::{Error, Ops, Types};
use draft::Draft;

/// Makes functions of generic MIR for AMDGPU, AArch64, RISC-V or X86.
///
/// ```
/// use mirtv_hunt::Generator;
/// use mirtv_ir::Target;
///
/// let generator = Generator::new(Target::amdgpu("fiji"))?.with_ops("shift".parse()?);
/// mirtv_ir::verify(&generator.seeded(1, 0))?;
/// mirtv_ir::verify(&generator.decode(b"any bytes at all"))?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Generator {
    pub(crate) target: Target,
    pub(crate) abi: Abi,
    pub(crate) ops: Ops,
    pub(crate) types: Types,
    pub(crate) size: usize,
    /// The flags that may appear.
    pub(crate) flags: Flags,
    /// Whether comparisons and carries may have an s32 result.
    pub(crate) wide_booleans: bool,
    /// Whether a lane's index may be narrower than LLVM's verifier asks from release 19 on.
    pub(crate) narrow_indices: bool,
    /// Whether there may be other forms that `llc` refuses, such as a narrow offset.
    pub(crate) is_lenient: bool,
    /// Opcodes and main types to steer away from.
    pub(crate) avoid: Arc<FxHashSet<(Op, Type)>>,
    /// One program in this many opens with a shape that combiners match.
    pub(crate) idiom_odds: usize,
}

impl Generator {
    /// A generator of the default opcodes over all types. Fails for a target whose registers are not known.
    pub fn new(target: Target) -> Result<Generator, Error> {
        let unknown = || format!("programs are made for AMDGPU, AArch64, RISC-V and X86, not for {}", target.triple());
        let abi = Abi::new(&target).ok_or_else(|| Error::Usage(unknown()))?;
        Ok(Generator {
            target,
            abi,
            ops: Ops::default(),
            types: Types::default(),
            size: 5,
            flags: Flags::all(),
            wide_booleans: true,
            narrow_indices: false,
            is_lenient: false,
            avoid: Arc::default(),
            idiom_odds: 5,
        })
    }

    pub fn with_ops(self, ops: Ops) -> Generator {
        Generator { ops, ..self }
    }

    pub fn with_types(self, types: Types) -> Generator {
        Generator { types, ..self }
    }

    /// The most instructions that are chosen for a program, 5 unless set. Those that supply operands come on top.
    pub fn with_size(self, size: usize) -> Generator {
        Generator { size: size.max(1), ..self }
    }

    /// The program that `bytes` stand for. Any bytes will do, and similar bytes give similar programs.
    pub fn decode(&self, bytes: &[u8]) -> Function {
        self.roll("fuzzed".into(), &mut Unstructured::new(bytes))
    }

    /// Program number `index` of a seed, named `f` and that number.
    pub fn seeded(&self, seed: u64, index: u64) -> Function {
        self.roll(format!("f{index}"), &mut Seeded::new(seed, index))
    }

    /// With just the forms that the pipeline's passes must take.
    ///
    /// LLVM's AMDGPU target only makes s32 booleans during bank selection, so a failure on an earlier one is no bug.
    pub(crate) fn suited_to(self, llc: Option<&Llc>) -> Generator {
        let is_built_in = llc.is_none();
        let release = llc.and_then(Llc::release);
        Generator {
            wide_booleans: is_built_in || self.abi.arch != Arch::Amdgpu,
            narrow_indices: is_built_in || release.is_some_and(|release| release < 19),
            is_lenient: is_built_in,
            ..self
        }
    }

    /// Whether to steer away from `op` on `ty`.
    ///
    /// Where a format has no sum, conversions to it are as good as never lowered either.
    fn avoids(&self, op: Op, ty: Type, result: Option<Type>) -> bool {
        let converted = result.filter(|&result| result != ty && op.gives_float(0));
        self.avoid.contains(&(op, ty)) || converted.is_some_and(|to| self.avoid.contains(&(Op::FAdd, to.element())))
    }

    pub(crate) fn roll(&self, name: String, dice: &mut dyn Dice) -> Function {
        Draft::new(name, self, dice).build()
    }
}
