//! The generator's programs are valid, varied and wholly observed.

mod common;

use std::collections::BTreeSet;
use std::time::Duration;

use mirtv_hunt::pipeline::Pipeline;
use mirtv_hunt::{Generator, Ops, Types};
use mirtv_ir::{DenormalMode, FloatFormat, FloatPred, Function, Op, RegOperand, Target, verify};
use mirtv_passes::Lowering;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const TRIPLES: [&str; 6] = ["amdgcn", "aarch64", "riscv32", "riscv64", "x86_64", "i386"];

fn generator(triple: &str, ops: &str) -> Generator {
    let target = Target { triple: Some(triple.into()), ..Target::default() };
    Generator::new(target).unwrap().with_ops(ops.parse().unwrap())
}

fn programs(generator: &Generator, count: u64) -> Vec<Function> {
    (0..count).map(|index| generator.seeded(7, index)).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_bytes_give_a_valid_program(
        bytes in prop::collection::vec(any::<u8>(), 0..300),
        triple in prop::sample::select(&TRIPLES[..]),
        group in prop::sample::select(Ops::groups().map(|(name, _)| name).collect::<Vec<_>>()),
        types in prop::sample::select(&[Types::Common, Types::Scalar, Types::All][..]),
    ) {
        let program = generator(triple, group).with_types(types).decode(&bytes);
        prop_assert_eq!(verify(&program), Ok(()), "{}", program);
    }
}

#[test]
fn no_instruction_is_dead() {
    for program in ["all", "float,core"].into_iter().flat_map(|ops| programs(&generator("amdgcn", ops), 3000)) {
        let read: BTreeSet<_> = program.insts().flat_map(|inst| inst.reads()).filter_map(RegOperand::vreg).collect();
        let mut defined = program.insts().flat_map(|inst| &inst.defs).filter_map(RegOperand::vreg);
        assert!(defined.all(|vreg| read.contains(&vreg)), "{program}");
    }
}

#[test]
fn every_opcode_appears() {
    for group in ["all", "float"] {
        let programs = programs(&generator("amdgcn", group), 6000);
        let seen: BTreeSet<Op> = programs.iter().flat_map(Function::insts).filter_map(|inst| inst.op()).collect();
        assert_eq!(group.parse::<Ops>().unwrap().as_slice().iter().find(|op| !seen.contains(op)), None);
    }
}

#[test]
fn the_groups_hold_the_float_opcodes_that_they_promise() {
    let floats = |ops: &[Op]| Vec::from_iter(ops.iter().copied().filter(|&op| op.is_float() && op != Op::FConstant));
    let of = |group: &str| floats(group.parse::<Ops>().unwrap().as_slice());
    let generic = floats(Op::ALL).into_iter().filter(|op| !op.name().starts_with("G_AMDGPU_"));
    assert_eq!(of("float"), Vec::from_iter(generic));
    assert_eq!(of("built-in-float"), floats(&Lowering::new("gfx900").unwrap().float_opcodes()));
    assert_eq!(of("built-in"), []);
}

#[test]
fn float_programs_have_each_predicate_and_flag_and_edge_constants() {
    let text = String::from_iter(programs(&generator("aarch64", "float"), 3000).iter().map(Function::to_string));
    let predicates = FloatPred::ALL.map(|pred| format!("floatpred({})", pred.name()));
    let flags = ["nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"];
    let constants = ["float -0.0", "half 0xH0001", "half 0xH7C01", "double 0x7FF8000000000000", "fp128 0xL"];
    for word in predicates.iter().map(String::as_str).chain(flags).chain(constants) {
        assert!(text.contains(word), "{word}");
    }
    assert!(!text.contains("bf16"));
}

#[test]
fn llc_is_told_the_modes_of_a_program() {
    let Some(llc) = common::llc() else { return };
    let programs = programs(&generator("amdgcn", "float"), 200);
    let modes = |function: &Function| (function.properties.floats, function.properties.hardware_mode);
    for (program, lowered) in programs.iter().zip(Pipeline::with_llc(llc, &["none"]).lower(None, &programs).unwrap()) {
        let (floats, hardware) = modes(program);
        assert_eq!(floats.denormals_of(FloatFormat::Single), hardware.single, "{program}");
        assert_eq!(modes(&lowered.unwrap()), (floats, hardware), "{program}");
    }
    assert!(programs.iter().any(|program| program.properties.hardware_mode.others != DenormalMode::default()));
}

#[test]
fn a_subset_adds_only_what_carries_values() {
    use Op::*;
    let carriers = [Copy, Constant, Trunc, ZExt, MergeValues, UnmergeValues, BuildVector];
    for program in programs(&generator("amdgcn", "G_ROTL,sub"), 500) {
        let is_allowed = |op: Op| op == RotL || op == Sub || carriers.contains(&op);
        assert!(program.insts().filter_map(|inst| inst.op()).all(is_allowed), "{program}");
    }
}

#[test]
fn a_comparison_in_an_idiom_gives_one_bit() {
    for program in programs(&generator("amdgcn", "compare,logic,extend").with_types(Types::Scalar), 5000) {
        let compares = program.insts().filter(|inst| inst.op() == Some(Op::ICmp));
        let mut results = compares.filter_map(|inst| program.reg(inst.defs[0].vreg()?).ty);
        assert!(results.all(|ty| ty.element_bits() == 1), "{program}");
    }
}

#[test]
fn a_list_of_opcodes_that_means_nothing_is_refused() {
    for list in ["", "G_FCONSTANT", "shifts", "shl,-shift", "G_CONSTANT"] {
        assert!(list.parse::<Ops>().is_err(), "{list}");
    }
}

#[test]
fn llc_accepts_the_programs() {
    let Some(llc) = common::llc() else { return };
    let llc = llc.with_args(["-verify-machineinstrs".to_owned()]).with_timeout(Duration::from_secs(60));
    let pipeline = Pipeline::with_llc(llc, &["none"]);
    for (triple, ops) in TRIPLES.into_iter().flat_map(|triple| [(triple, "all"), (triple, "float")]) {
        let programs = programs(&generator(triple, ops), 400);
        for (program, lowered) in programs.iter().zip(pipeline.lower(None, &programs).unwrap()) {
            assert_eq!(lowered.err(), None, "{triple}\n{program}");
        }
    }
}
