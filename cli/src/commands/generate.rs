//! `mirtv generate`: random programs, as MIR or as LLVM IR.

use anyhow::Result;
use mirtv_hunt::{Generator, IrGenerator, Ops, Types};
use mirtv_ir::{Function, Module, Target};

use crate::exit::Status;
use crate::options::TargetOptions;
use crate::output;

const EXAMPLES: &str = "\
Examples:
  mirtv generate --seed 1 --count 100 --ops shift,G_UNMERGE_VALUES > before.mir
  mirtv generate --count 100 --triple aarch64 --ops all,-divide
  mirtv generate --count 100 --ops float,core";

/// Print random well-typed functions as MIR, or as LLVM IR
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// How many functions
    #[arg(long, value_name = "N", default_value = "1")]
    count: u64,
    /// The most instructions to choose for a function; those that supply operands come on top [default: 5, or 8 with --ir]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1000))]
    size: Option<u16>,
    /// Print LLVM IR, as fuzz --isel makes it
    #[arg(long)]
    ir: bool,
    #[command(flatten)]
    programs: ProgramOptions,
    #[command(flatten)]
    target: TargetOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Programs")]
pub(super) struct ProgramOptions {
    /// The same seed gives the same functions
    #[arg(long, value_name = "N", default_value = "0")]
    pub seed: u64,
    /// Opcodes and groups, such as core or shift,G_ADD; -NAME takes away. --help lists the groups [default: default]
    #[arg(long, value_name = "LIST", allow_hyphen_values = true, long_help = groups())]
    pub ops: Option<Ops>,
    /// common (s16, s32, s64, s128 and vectors of them), scalar (s8 to s64) or all
    #[arg(long, value_name = "SET", default_value = "all")]
    types: Types,
}

impl ProgramOptions {
    pub(super) fn generator(&self, target: Target) -> Result<Generator> {
        Ok(Generator::new(target)?.with_ops(self.ops.clone().unwrap_or_default()).with_types(self.types))
    }

    pub(super) fn ir_generator(&self, target: Target, size: Option<u16>) -> Result<IrGenerator> {
        let mut generator = IrGenerator::new(target)?.with_types(self.types);
        if let Some(size) = size {
            generator = generator.with_size(size.into());
        }
        if let Some(ops) = &self.ops {
            generator = generator.with_ops(ops.clone())?;
        }
        Ok(generator)
    }
}

fn groups() -> String {
    let members = |name, ops: Ops| match name {
        "moves" => "shift, merge, shuffle and extract".to_owned(),
        "core" => "moves, extend, logic, sum, compare and undef".to_owned(),
        "default" => "all, without memory and branch".to_owned(),
        "all" => "every group on integers but rare and amdgpu".to_owned(),
        "built-in" => "all, rare and amdgpu".to_owned(),
        "built-in-float" => "those of float that the built-in passes lower".to_owned(),
        "float" => "every group whose name starts with float-".to_owned(),
        _ => ops.as_slice().iter().map(|op| op.name()).collect::<Vec<_>>().join(" "),
    };
    let rows: String = Ops::groups().map(|(name, ops)| format!("\n  {name:14} {}", members(name, ops))).collect();
    format!(
        "Opcodes and groups, such as core or shift,G_ADD; -NAME takes away. Without this option it is the group \
         default, or all for fuzz on a target other than AMDGPU, or all,float for LLVM IR. The groups:{rows}"
    )
}

pub(crate) fn run(args: Args) -> Result<Status> {
    let target = args.target.target();
    if args.ir {
        output::print(args.programs.ir_generator(target, args.size)?.module(args.programs.seed, 0..args.count));
        return Ok(Status::Success);
    }
    let mut generator = args.programs.generator(target.clone())?;
    if let Some(size) = args.size {
        generator = generator.with_size(size.into());
    }
    let functions = (0..args.count).map(|index| generator.seeded(args.programs.seed, index));
    if target != Target::default() {
        output::print(Module::stating_target(functions.collect()));
    } else if args.programs.ops.iter().flat_map(Ops::as_slice).any(|op| op.is_float()) {
        output::print(stating_attributes(functions.collect()));
    } else {
        functions.for_each(output::print);
    }
    Ok(Status::Success)
}

/// A file whose IR gives the functions their modes, and leaves the target open.
fn stating_attributes(functions: Vec<Function>) -> Module {
    let define =
        |it: &Function| format!("define void @{}(){} {{ unreachable }}\n", it.name, it.properties.floats.attributes());
    Module { ir: Some(functions.iter().map(define).collect()), functions }
}
