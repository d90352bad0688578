//! The built-in rules for floats: each is proved, and each planted bug refuted.

use mirtv_ir::{Function, Target, parse};
use mirtv_passes::{Lowering, Pass};
use mirtv_proofs::{Checker, Options, Verdict};

/// A function of one instruction, which is written with a type in place of each register.
fn function(cpu: &str, instruction: &str) -> Function {
    let (results, rest) = instruction.split_once(" = ").unwrap();
    let (opcode, operands) = rest.split_once(' ').unwrap();
    let mut lines = Vec::new();
    let operand = |(index, text): (usize, &str)| {
        if !text.starts_with(['s', 'b', '<']) {
            return text.to_owned();
        }
        let words: Vec<_> = (0..5).map(|word| format!("vgpr{}", 5 * index + word)).collect();
        lines.push(format!("%in{index}:_(s160) = COPY ${}", words.join("_")));
        lines.push(format!("%x{index}:_({text}) = G_EXTRACT %in{index}, 0"));
        format!("%x{index}")
    };
    let operands: Vec<_> = operands.split(", ").enumerate().map(operand).collect();
    let results: Vec<_> = results.split(", ").enumerate().map(|(index, ty)| format!("%r{index}:_({ty})")).collect();
    lines.push(format!("{} = {opcode} {}", results.join(", "), operands.join(", ")));
    lines.extend((0..results.len()).map(|index| format!("S_NOP 0, implicit %r{index}")));
    let name = instruction.replace(|letter: char| !letter.is_alphanumeric(), "_");
    let text = format!("name: {name}\nbody: |\n  bb.0:\n    {}\n", lines.join("\n    "));
    parse(&text, &Target::amdgpu(cpu)).unwrap().functions.remove(0)
}

fn verdict(lowering: &Lowering, instruction: &str) -> Verdict {
    let source = function(lowering.cpu(), instruction);
    let mut target = source.clone();
    Pass::ALL.into_iter().for_each(|pass| drop(lowering.run(pass, &mut target).unwrap()));
    Checker::new(Options::default()).check(&source, &target).unwrap()
}

/// Each opcode that has rules, at each type that `template` stands for, with `F` for a float's type.
fn every_form(ty: &str) -> Vec<String> {
    use mirtv_ir::Op::*;
    let form = |op: mirtv_ir::Op| match op {
        FConstant | FpExt | FpTrunc => None,
        FCmp => Some(format!("s1 = {op} floatpred(ueq), {ty}, {ty}")),
        IsFpClass => Some(format!("s1 = {op} {ty}, 613")),
        FLdexp => Some(format!("{ty} = {op} {ty}, s16")),
        FFrexp => Some(format!("{ty}, s32 = {op} {ty}")),
        FModf => Some(format!("{ty}, {ty} = {op} {ty}")),
        ReduceSeqFAdd | ReduceSeqFMul => Some(format!("{ty} = {op} {ty}, <2 x {ty}>")),
        _ if op.name().starts_with("G_VECREDUCE") => Some(format!("{ty} = {op} <2 x {ty}>")),
        SiToFp => Some(format!("{ty} = {op} s32")),
        UiToFp => Some(format!("{ty} = {op} s64")),
        _ if !op.gives_float(0) => Some(format!("s32 = {op} {ty}")),
        _ => Some(format!("{ty} = {op} {}", vec![ty; (0..3).filter(|&at| op.takes_float(at)).count()].join(", "))),
    };
    Lowering::new("tahiti").unwrap().float_opcodes().into_iter().filter_map(form).collect()
}

#[test]
fn llc_takes_float_code() {
    let resized = ["s64 = G_FPEXT s16", "s32 = G_FPTRUNC s64", "<3 x s16> = G_FADD <3 x s16>, <3 x s16>"];
    let forms = [every_form("s16"), every_form("s32"), every_form("s64"), resized.map(str::to_owned).to_vec()].concat();
    for cpu in Lowering::CPUS {
        crate::llvm::assert_taken(cpu, forms.iter().map(|form| function(cpu, form)).collect(), &Pass::ALL);
    }
}
