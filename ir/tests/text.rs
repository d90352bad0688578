//! Reading and printing MIR, in each form that people bring it.

use mirtv_ir::{BARE_NAME, Cfg, Error, Flags, Function, Module, Op, Operand, Target, Type, limits, parse, verify};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const SAMPLE: &str = include_str!("sample.mir");

fn read(text: &str) -> Result<Module, Error> {
    parse(text, &Target::default())
}

fn only(text: &str) -> Function {
    let [function] = read(text).unwrap().functions.try_into().unwrap();
    function
}

/// The error for a function of one instruction, which is on line 4.
fn refusal(inst: &str) -> Error {
    read(&format!("name: f\nbody: |\n  bb.0:\n    {inst}\n")).unwrap_err()
}

#[test]
fn the_sample_is_read_in_full() {
    let [generic, selected] = read(SAMPLE).unwrap().functions.try_into().unwrap();
    let features = Some("+wavefrontsize64".into());
    assert_eq!(generic.target, Target { features, ..Target::new("amdgcn-amd-amdhsa", "gfx1100") });
    let inst = |op| generic.insts().find(|inst| inst.op() == Some(op)).unwrap();
    let result = |op| generic.reg(inst(op).defs[0].vreg().unwrap());
    assert_eq!((result(Op::Copy).class.as_deref(), result(Op::Copy).ty), (Some("vgpr"), Some(Type::scalar(32))));
    assert_eq!(result(Op::FrameIndex).ty, Some(Type::pointer(5, 32)));
    assert_eq!(inst(Op::Constant).operands, [Operand::Const { bits: 128, value: i128::MIN.into() }]);
    assert_eq!((inst(Op::Add).flags, inst(Op::Add).explicit().len()), (Flags::NUW | Flags::NSW, 2));
    assert_eq!(inst(Op::ShuffleVector).operands[2], Operand::ShuffleMask(vec![Some(3), None, Some(0)]));
    assert_eq!(inst(Op::GlobalValue).operands, [Operand::Global { name: "table".into(), offset: 4 }]);
    let access = &inst(Op::Load).memory[0];
    assert_eq!((access.volatile, access.offset, access.align(), access.address_space), (true, 4, 2, 1));
    assert_eq!((generic.stack[0].size, &*generic.pool[0].value), (8, "<2 x i32> <i32 1, i32 2>"));
    assert_eq!((&*selected.name, selected.properties.selected, &selected.target.cpu), ("with space", true, &None));
    assert_eq!(selected.display_insts()[1], "%1:sreg_32 = S_AND_B32 %const.sub0, -1, implicit-def dead $scc");
    assert_eq!((verify(&generic), verify(&selected)), (Ok(()), Ok(())));
}

#[test]
fn what_is_printed_reads_the_same() {
    let module = read(SAMPLE).unwrap();
    assert_eq!(read(&module.to_string()).unwrap(), module);
}

#[test]
fn the_way_a_file_was_saved_changes_nothing() {
    let variants = [
        SAMPLE.replace('\n', "\r\n"),
        format!("\u{feff}{SAMPLE}"),
        SAMPLE.trim_end_matches(['\n', '.']).to_owned(),
        SAMPLE.replace("...\n", ""),
        SAMPLE.replace("a comment", "größer — 大").replace("# Every", "# Évery"),
        SAMPLE.replace("name: with space", "name: 'with space'").replace("            generic", " \"generic\" # c"),
        SAMPLE.replace("s32", "i32").replace("s128", "i128"),
    ];
    for text in variants {
        assert_eq!(read(&text).unwrap(), read(SAMPLE).unwrap(), "{text}");
    }
}

#[test]
fn a_carriage_return_alone_is_named() {
    let error = read("# a\r\nname: f\rbody: |\r  bb.0:\r").unwrap_err();
    assert!(error.line == 2 && error.message.contains("carriage return"), "{error:?}");
}

#[test]
fn a_hash_inside_a_kept_text_is_no_comment() {
    let kept = "note: |\n  # first\n    deeper\n  last\n";
    assert!(only(&format!("name: f\n{kept}# a comment\nbody: |\n")).to_string().contains(&format!("{kept}body:")));
}

#[test]
fn a_stated_target_overrules_the_file_and_sets_pointer_widths() {
    let function = &parse(SAMPLE, &Target::new("riscv32", "generic")).unwrap().functions[0];
    assert_eq!(function.target, Target::new("riscv32", "generic"));
    assert!(function.regs.iter().any(|info| info.ty == Some(Type::pointer(1, 32))));
}

#[test]
fn any_name_survives_printing() {
    for name in ["a b", "$(x); <b>", "é\"\\", "a\nb", "1", "true", "- x: #"] {
        let function = Function::new(name, Target::amdgpu("fiji"));
        assert_eq!(only(&Module::stating_target(vec![function.clone()]).to_string()), function);
    }
}

#[test]
fn an_unknown_instruction_or_flag_is_kept() {
    let function = only("%0:_(s32) = G_NEW foo(1, 2), 3\n%1:_(s32) = newflag G_ADD %0, %0");
    assert_eq!(function.display_insts(), ["%0:_(s32) = G_NEW foo(1, 2), 3", "%1:_(s32) = newflag G_ADD %0, %0"]);
    assert!(function.insts().all(|inst| inst.op().is_none()));
}

#[test]
fn a_type_that_llc_leaves_out_is_that_of_its_index() {
    let function = only("%x:_(s8) = COPY $vgpr0\n%q:_(s8), %r:_ = G_UDIVREM %x, %x");
    assert_eq!(function.display_insts()[1], "%q:_(s8), %r:_(s8) = G_UDIVREM %x, %x");
}

#[test]
fn a_bare_body_is_one_function() {
    let plain = "%0:_(s32) = COPY $vgpr0\n$vgpr0 = COPY %0";
    for text in [
        plain,
        &format!("```\n; mine\n{plain}\n```"),
        "body: |\n  bb.0.entry:\n    %0:_(s32) = COPY $vgpr0\n    $vgpr0 = COPY %0\n...",
    ] {
        let function = only(text);
        assert_eq!((&*function.name, function.display_insts().join("\n")), (BARE_NAME, plain.to_owned()));
    }
    assert!(only("%0:vgpr_32 = COPY $vgpr0").properties.selected);
}

const DUMP: &str = "\
Legalizing: something
# *** IR Dump After RegBankSelect (regbankselect) ***:
# Machine code for function ns::f: IsSSA, TracksLiveness, Legalized, RegBankSelected
Frame Objects:
  fi#-1: size=4, align=16, fixed, at location [SP+32]
  fi#0: size=8, align=4, at location [SP]
Function Live Ins: $sgpr4_sgpr5 in %2

bb.1 (%ir-block.0):
  successors: %bb.2(0x80000000); %bb.2(100.00%)
16B\t  %0:vgpr(s32) = COPY $vgpr0, debug-location !6; k.c:2:3
  DBG_VALUE %0:vgpr(s32), $noreg, !\"c\", !DIExpression()

bb.2.exit:
; predecessors: %bb.1
  %1:vgpr(p5) = G_FRAME_INDEX %fixed-stack.0
  $vgpr0 = COPY %0:vgpr(s32)

# End machine code for function ns::f.
";

#[test]
fn a_dump_is_read_among_other_output() {
    let function = only(DUMP);
    let expected = ["%0:vgpr(s32) = COPY $vgpr0", "%1:vgpr(p5) = G_FRAME_INDEX %fixed-stack.0", "$vgpr0 = COPY %0"];
    assert_eq!(function.display_insts(), expected);
    let marks = function.properties;
    assert_eq!((&*function.name, marks.reg_bank_selected, marks.selected), ("ns::f", true, false));
    let stack: Vec<_> = function.stack.iter().map(|it| (it.id, it.fixed, it.offset, it.size, it.align)).collect();
    assert_eq!(stack, [(0, true, 32, 4, 16), (0, false, 0, 8, 4)]);
    assert_eq!(verify(&function), Ok(()));
}

#[test]
fn a_block_that_lists_no_successors_has_none_in_a_dump_only() {
    let falls_through = |text: &str| Cfg::new(&only(text)).successors(0) == [1];
    assert!(falls_through(DUMP));
    let unlisted = DUMP.replace("  successors:", "  ;");
    assert!(!falls_through(&unlisted));
    assert!(!falls_through(&only(&unlisted).to_string()));
    assert!(falls_through("name: f\nbody: |\n  bb.0:\n  bb.1:\n"));
    assert!(falls_through("bb.0:\nbb.1:\n"));
}

#[test]
fn a_dump_that_is_cut_short_or_comes_twice_is_refused() {
    let error = read(DUMP.split("  $vgpr0 =").next().unwrap()).unwrap_err();
    assert!(error.line == 3 && error.message.contains("cut short"), "{error:?}");
    let error = read(&DUMP.repeat(2)).unwrap_err();
    assert!(error.line == 22 && error.message.contains("dumped twice"), "{error:?}");
}

#[test]
fn a_syntax_error_has_a_line_and_a_column() {
    for (inst, column, message) in [
        ("%0:_(q32) = COPY $vgpr0", 10, "expected a type, found `q32)`"),
        ("%0:_(s32) COPY $vgpr0", 15, "expected `=`, found `COPY`"),
        ("%0:_(s32) = G_ADD %0(s16), %0", 23, "%0 is both s32 and s16"),
        ("%0:_(s1) = G_ICMP intpred(lt), %0, %0", 23, "`lt` is no integer predicate"),
    ] {
        let error = refusal(inst);
        assert_eq!((error.line, error.column, &*error.message), (4, column, message));
    }
}

#[test]
fn a_fault_of_the_file_is_named() {
    for (text, line, message) in [
        ("name: f\n---\nname: f", 2, "function f is defined twice"),
        ("name: f\nname: g", 2, "is a `---` missing?"),
        ("legalized: true", 1, "the key `name` is missing"),
        ("name: f\nlegalized: maybe", 2, "expected true or false"),
        ("name: &a f\nx: *a", 2, "aliases"),
        ("G_X\nG_Y a\0b", 2, "unprintable"),
        ("hello", 1, "is this a .mir file?"),
    ] {
        let error = read(text).unwrap_err();
        assert!(error.line == line && error.message.contains(message), "{text}: {error:?}");
    }
}

#[test]
fn each_limit_is_reached_and_not_passed() {
    let (bits, lanes, number) = (limits::TYPE_BITS, limits::LANES, limits::NUMBER);
    let def = |def: &str| format!("{def} = G_IMPLICIT_DEF");
    for fits in [format!("%0:_(s{bits})"), format!("%0:_(<{lanes} x s1>)"), format!("%{number}:_(s1)")] {
        assert_eq!(only(&def(&fits)).regs.len(), 1);
    }
    for (over, limit) in [
        (format!("%0:_(s{})", bits + 1), bits),
        ("%0:_(s4000000000)".into(), bits),
        ("%0:_(s0)".into(), bits),
        (format!("%0:_(<{lanes} x s{bits}>)"), bits),
        ("%0:_(<65535 x s65535>)".into(), lanes),
        ("%4000000000:_(s1)".into(), number),
    ] {
        assert!(refusal(&def(&over)).message.contains(&limit.to_string()), "{over}");
    }
    assert!(read(&format!("name: f\nx: {}", "[".repeat(100))).is_err());
    let nested = read(&format!("name: f\nx:\n {}1", "- ".repeat(100_000))).unwrap_err();
    assert!(nested.message.contains("nested past the limit"), "{nested}");
    let long = read(&"G_X\n".repeat(limits::INSTRUCTIONS + 1)).unwrap_err();
    assert_eq!(long.line as usize, limits::INSTRUCTIONS + 1);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_damaged_file_is_refused_or_prints_stably(
        text in prop::sample::select(&[SAMPLE, DUMP][..]),
        place: prop::sample::Index,
        cut in 0..6usize,
        patch in "[ -~\né]{0,3}",
    ) {
        let start = place.index(text.len() - cut);
        if let Ok(module) = read(&[&text[..start], &patch, &text[start + cut..]].concat()) {
            module.functions.iter().for_each(|function| drop(verify(function)));
            let printed = module.to_string();
            prop_assert_eq!(read(&printed).map(|module| module.to_string()), Ok(printed));
        }
    }
}

#[test]
fn a_defined_function_has_its_name_however_it_is_spaced() {
    let ir = "define void @a (i32 %x) {\ndefine\tvoid @\"b c\"() {\n; define void @comment() {\ndeclare void @d()";
    assert_eq!(mirtv_ir::Module { ir: Some(ir.into()), functions: Vec::new() }.ir_functions(), ["a", "b c"]);
}

#[test]
fn a_global_is_named_through_its_target_flags() {
    let function = only("G_X @a, target-flags(x) @\"a\" + 4, target-flags(x) %const.0, $a");
    let operands = &function.blocks[0].insts[0].operands;
    let globals: Vec<_> = operands.iter().map(Operand::named_global).collect();
    assert_eq!(globals, [Some(("a".into(), 0)), Some(("a".into(), 4)), None, None]);
    assert_eq!(operands[2].without_target_flags(), Operand::Pool(0));
    assert!(operands[3].is_physical("a") && !operands[3].is_physical("b") && !operands[0].is_physical("a"));
}

#[test]
fn a_backslash_in_a_name_is_read_as_llvm_reads_it() {
    let ir = [r"a\\41", r"b\5C\41", r"c\x"].map(|name| format!("define void @\"{name}\"() {{\n")).concat();
    assert_eq!(Module { ir: Some(ir), functions: Vec::new() }.ir_functions(), [r"a\41", r"b\A", r"c\x"]);
}

#[test]
fn the_ir_states_a_target_however_it_is_broken_and_not_in_comments() {
    let target = |ir: &str| {
        let indented = ir.replace('\n', "\n  ");
        only(&format!("--- |\n  {indented}\n...\n---\nname: f\nbody: |\n")).target
    };
    for ir in [
        "target triple = \"aarch64_be\"\n/*\ntarget triple = \"aarch64\"\n*/\ndefine void @f() \"target-cpu\"=\"a\" {}",
        "target  triple =\n\"aarch64_be\" define void\n@f() #0 {} attributes #0 = { \"target-cpu\"=\"a\" }",
        "target triple = \"aarch64_be\"\ndefine void @f() \"target-cpu\"=\"a\" /* \"target-cpu\"=\"b\" */ {}",
    ] {
        assert_eq!(target(ir), Target::new("aarch64_be", "a"), "{ir}");
    }
}
