//! The built-in rules for floats: each is proved, and each planted bug refuted.

use std::time::Duration;

use mirtv_ir::{FloatPred, Function, Op, Target, parse};
use mirtv_passes::{Lowering, Pass};
use mirtv_proofs::{Checker, Options, Verdict};

/// A function of one instruction, which is written with a type in place of each input, and may have a constant half.
fn function(cpu: &str, instruction: &str) -> Function {
    let (results, rest) = instruction.split_once(" = ").unwrap();
    let (opcode, operands) = rest.split_once(' ').unwrap();
    let mut lines = Vec::new();
    let operand = |(index, text): (usize, &str)| {
        if text.starts_with("half") {
            lines.push(format!("%x{index}:_(s16) = G_FCONSTANT {text}"));
            return format!("%x{index}");
        } else if !text.starts_with(['s', 'b', '<']) {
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

fn check(source: &Function, target: &Function) -> Verdict {
    let mut options = Options::default();
    options.timeout = Duration::from_secs(60);
    Checker::new(options).check(source, target).unwrap()
}

fn lowered_through(lowering: &Lowering, source: &Function, last: Pass) -> Function {
    crate::after(&Pass::ALL[..=last as usize], lowering, source)
}

/// Each opcode that has rules, on floats of the type `ty`.
fn forms_on(ty: &str) -> Vec<String> {
    use Op::*;
    let form = |op: Op| match op {
        FConstant | FpExt | FpTrunc => None,
        FCmp => Some(format!("s1 = {op} floatpred(ueq), {ty}, {ty}")),
        IsFpClass => Some(format!("s1 = {op} {ty}, 613")),
        FLdexp => Some(format!("{ty} = {op} {ty}, s32")),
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

fn every_form() -> Vec<String> {
    let others = [
        "s32 = G_FPEXT s16",
        "s64 = G_FPEXT s32",
        "s16 = G_FPTRUNC s32",
        "s32 = G_FPTRUNC s64",
        "s32 = G_UITOFP s32",
        "s64 = G_UITOFP s32",
        "<2 x s16> = G_FMUL <2 x s16>, <2 x s16>",
        "<3 x s16> = G_FADD <3 x s16>, <3 x s16>",
    ];
    ["s16", "s32", "s64"].into_iter().flat_map(forms_on).chain(others.map(str::to_owned)).collect()
}

/// Each rule of the legalizer, and an instruction on which it fires for tahiti. The proof of `fma-through-double` runs
/// out of time on three inputs, so it gets a product that is a tie.
const RULES: &[(&str, &str)] = &[
    ("lower-fneg", "s64 = G_FNEG s64"),
    ("lower-fabs", "bf16 = G_FABS bf16"),
    ("lower-fcopysign", "s16 = G_FCOPYSIGN s16, s64"),
    ("lower-fcopysign", "s128 = G_FCOPYSIGN s128, s32"),
    ("lower-is-fpclass", "s1 = G_IS_FPCLASS s64, 613"),
    ("lower-is-fpclass", "s1 = G_IS_FPCLASS s16, 410"),
    ("lower-ffrexp", "s32, s32 = G_FFREXP s32"),
    ("lower-fcanonicalize", "s16 = G_FCANONICALIZE s16"),
    ("fsub-by-fadd", "s64 = G_FSUB s64, s64"),
    ("through-float", "s16 = G_FADD s16, s16"),
    ("through-float", "s16 = G_FMUL s16, s16"),
    ("through-float", "bf16 = G_FADD bf16, bf16"),
    ("through-float", "bf16 = G_FMUL bf16, bf16"),
    ("through-float", "s16 = G_FLDEXP s16, s32"),
    ("through-float", "s16 = G_FMINIMUM s16, s16"),
    ("through-float", "s16 = G_FFLOOR s16"),
    ("through-float", "s1 = G_FCMP floatpred(ult), s16, s16"),
    ("through-float", "s32 = G_FPTOSI s16"),
    ("through-float", "s16 = G_SITOFP s32"),
    ("fma-through-double", "s16 = G_FMA half 0xH3C01, half 96.0, s16"),
    ("lower-fmad", "s16 = G_FMAD s16, s16, s16"),
    ("resize-exponent", "s32 = G_FLDEXP s32, s64"),
    ("lower-float-reduction", "s32 = G_VECREDUCE_SEQ_FADD s32, <3 x s32>"),
    ("lower-float-reduction", "s32 = G_VECREDUCE_FMAXIMUM <3 x s32>"),
    ("fold-fcmp", "s1 = G_FCMP floatpred(true), s32, s32"),
    ("ieee-by-number", "s16 = G_FMAXNUM_IEEE s16, s16"),
    ("lower-min-max-number", "s32 = G_FMINNUM s32, s32"),
    ("lower-min-max-number", "s32 = G_FMAXIMUMNUM s32, s32"),
    ("lower-minimum-maximum", "s64 = G_FMINIMUM s64, s64"),
    ("round-by-integers", "s32 = G_INTRINSIC_ROUND s32"),
    ("round-by-integers", "bf16 = G_FFLOOR bf16"),
    ("round-by-integers", "bf16 = G_FCEIL bf16"),
    ("round-by-integers", "bf16 = G_INTRINSIC_ROUNDEVEN bf16"),
    ("round-by-integers", "s64 = G_INTRINSIC_TRUNC s64"),
    ("lower-rint", "s32 = G_FNEARBYINT s32"),
    ("lower-round-to-integer", "s32 = G_LROUND s32"),
    ("lower-fmodf", "s16, s16 = G_FMODF s16"),
    ("extend-bfloat", "s32 = G_FPEXT bf16"),
    ("fpext-in-steps", "s64 = G_FPEXT s16"),
    ("fptrunc-by-integers", "s16 = G_FPTRUNC s64"),
    ("fptrunc-by-integers", "bf16 = G_FPTRUNC s32"),
    ("widen-fptoi", "s8 = G_FPTOSI s32"),
    ("fptoi-by-integers", "s64 = G_FPTOUI s32"),
    ("fptoi-by-integers", "s64 = G_FPTOSI bf16"),
    ("lower-fptoi-sat", "s32 = G_FPTOSI_SAT s32"),
    ("lower-fptoi-sat", "s32 = G_FPTOUI_SAT s16"),
    ("widen-itofp", "s32 = G_SITOFP s8"),
    ("itofp-by-integers", "s32 = G_UITOFP s64"),
    ("itofp-by-integers", "s16 = G_SITOFP s64"),
];

/// A rule's own step is far easier to prove than all that follows from it, which other rules answer for.
#[test]
fn each_rule_is_proved() {
    let lowering = Lowering::new("tahiti").unwrap();
    for (rule, instruction) in RULES {
        let source = function("tahiti", instruction);
        let fired = lowering.run(Pass::Legalizer, &mut source.clone()).unwrap();
        let step = fired.iter().position(|fired| fired.rule == *rule).unwrap_or_else(|| panic!("{rule} is idle"));
        let mut target = source.clone();
        lowering.run_steps(Pass::Legalizer, &mut target, step + 1).unwrap();
        assert_eq!(check(&source, &target), Verdict::Proved, "{rule}: {instruction}");
    }
}

#[test]
fn each_legal_instruction_is_selected_rightly() {
    let comparisons = FloatPred::ALL.map(|pred| format!("s1 = G_FCMP floatpred({}), s32, s32", pred.name()));
    let forms = [every_form(), comparisons.to_vec()].concat();
    for cpu in Lowering::CPUS {
        let lowering = Lowering::new(cpu).unwrap();
        let floats = |function: &Function| {
            let insts = function.insts().filter(|inst| inst.op().is_some_and(Op::is_float));
            Vec::from_iter(insts.map(|inst| (inst.op(), function.reg(inst.defs[0].vreg().unwrap()).ty)))
        };
        let is_legal =
            |source: &Function| floats(&lowered_through(&lowering, source, Pass::Legalizer)) == floats(source);
        let sources = Vec::from_iter(forms.iter().map(|form| function(cpu, form)).filter(is_legal));
        assert!(sources.len() > 40, "{} on {cpu}", sources.len());
        for source in sources {
            let target = lowered_through(&lowering, &source, Pass::InstructionSelect);
            assert_eq!(check(&source, &target), Verdict::Proved, "{source}{target}");
        }
    }
}

#[test]
fn a_signalling_nan_is_passed_over_outside_the_ieee_mode() {
    let mut source = function("fiji", "s32 = G_FMINIMUMNUM s32, s32");
    source.properties.hardware_mode.ieee = false;
    let target = lowered_through(&Lowering::new("fiji").unwrap(), &source, Pass::Legalizer);
    assert_eq!(check(&source, &target), Verdict::Proved, "{target}");
}

#[cfg(feature = "planted")]
#[test]
fn each_planted_bug_is_refuted() {
    use mirtv_passes::planted::Bug::{self, *};
    for (bug, op) in Bug::ALL.iter().filter_map(|&bug| Some((bug, bug.float_opcode()?))) {
        let instruction = match bug {
            FnegSetsSign | RoundTiesToEven | RoundLosesSignOfZero => format!("s32 = {op} s32"),
            SaturatedNanIsMinimum | UnsignedConversionIsSigned => format!("s32 = {op} s32"),
            SmallestNormalIsSubnormal => format!("s1 = {op} s32, 128"),
            TiesRoundUp => format!("s32 = {op} s64"),
            DoubleToHalfRoundsTwice => format!("s16 = {op} s64"),
            FptoiDropsOne => format!("s64 = {op} s32"),
            SitofpWidenedWithZext => format!("s32 = {op} s8"),
            // Few products of two inputs lie half-way between two halves.
            HalfFmaRoundsTwice => format!("s16 = {op} s16, half 1.5, s16"),
            FmadIsFused => format!("s32 = {op} s32, s32, s32"),
            HalfComparedAsBfloat | NotEqualIsOrdered => format!("s1 = {op} floatpred(une), s16, s16"),
            _ => format!("s32 = {op} s32, s32"),
        };
        let source = function("fiji", &instruction);
        let target = lowered_through(&Lowering::new("fiji").unwrap().with_bug(bug), &source, bug.pass());
        assert_eq!(check(&source, &target).name(), "miscompile", "{}", bug.name());
    }
}

#[test]
fn llc_takes_float_code() {
    for cpu in Lowering::CPUS {
        crate::llvm::assert_taken(cpu, every_form().iter().map(|form| function(cpu, form)).collect(), &Pass::ALL);
    }
}
