//! The passes as a library: which rules fire, what is refused, and how rules are added. That the output computes the
//! same as the input is proved in `hunt/tests/lowering`.

use mirtv_ir::{Function, Op, Target, parse};
use mirtv_passes::{Builder, Lowering, Pass, Rule};

fn function(body: &str) -> Function {
    let body: String = body.lines().map(|line| format!("    {}\n", line.trim())).collect();
    parse(&format!("name: f\nbody: |\n  bb.0:\n{body}"), &Target::default()).unwrap().functions.remove(0)
}

/// `op` of two inputs of type `ty` in `bank`, with its result observed.
fn binary(op: &str, ty: &str, bank: &str) -> Function {
    let names: Vec<_> = (0..16).map(|index| format!("{bank}{index}")).collect();
    function(&format!(
        "%in:_(s512) = COPY ${}
         %x:_({ty}) = G_EXTRACT %in, 0
         %y:_({ty}) = G_EXTRACT %in, 256
         %r:_({ty}) = {op} %x, %y
         S_ENDPGM 0, implicit %r",
        names.join("_")
    ))
}

fn lowering(cpu: &str) -> Lowering {
    Lowering::new(cpu).unwrap()
}

fn rules(lowering: &Lowering, passes: &[Pass], function: &mut Function) -> Vec<&'static str> {
    passes.iter().flat_map(|&pass| lowering.run(pass, function).unwrap()).map(|fired| fired.rule).collect()
}

fn error(lowering: &Lowering, pass: Pass, mut function: Function) -> String {
    let before = function.clone();
    let message = lowering.run(pass, &mut function).unwrap_err().message;
    assert_eq!(function, before, "a pass that fails leaves its input alone");
    message
}

#[test]
fn each_cpu_gets_its_own_instructions() {
    for (cpu, op, ty, bank, opcode) in [
        ("tahiti", "G_SHL", "s16", "vgpr", "V_LSHLREV_B32_e64"),
        ("fiji", "G_SHL", "s16", "vgpr", "V_LSHLREV_B16_e64"),
        ("fiji", "G_SHL", "s16", "sgpr", "S_LSHL_B32"),
        ("fiji", "G_ADD", "<2 x s16>", "vgpr", "V_ADD_U16_e64"),
        ("gfx900", "G_ADD", "<3 x s16>", "vgpr", "V_PK_ADD_U16"),
        ("tahiti", "G_LSHR", "s128", "vgpr", "V_LSHR_B64_e64"),
        ("gfx900", "G_LSHR", "s256", "vgpr", "V_LSHRREV_B64_e64"),
        ("gfx900", "G_AND", "s64", "sgpr", "S_AND_B64"),
        ("gfx900", "G_AND", "s64", "vgpr", "V_AND_B32_e64"),
        ("fiji", "G_UMULH", "s32", "sgpr", "V_MUL_HI_U32_e64"),
        ("gfx900", "G_UMULH", "s32", "sgpr", "S_MUL_HI_U32"),
        ("tahiti", "G_FADD", "s16", "vgpr", "V_ADD_F32_e64"),
        ("fiji", "G_FADD", "<2 x s16>", "sgpr", "V_ADD_F16_e64"),
        ("gfx900", "G_FMUL", "<3 x s16>", "vgpr", "V_PK_MUL_F16"),
        ("gfx900", "G_FMUL", "<2 x bf16>", "vgpr", "V_MUL_F32_e64"),
        ("gfx900", "G_ADD", "<2 x bf16>", "vgpr", "V_PK_ADD_U16"),
        ("fiji", "G_FSUB", "s64", "sgpr", "V_ADD_F64_e64"),
        ("fiji", "G_FCOPYSIGN", "s128", "sgpr", "S_OR_B32"),
    ] {
        let mut function = binary(op, ty, bank);
        rules(&lowering(cpu), &Pass::ALL, &mut function);
        assert!(function.insts().any(|inst| inst.opcode.name() == opcode), "no {opcode} on {cpu}:\n{function}");
        assert!(!function.insts().any(|inst| inst.opcode.name().starts_with("G_")));
        assert!(function.properties.legalized && function.properties.reg_bank_selected && function.properties.selected);
    }
}

#[test]
fn the_float_opcodes_are_those_with_rules() {
    let ops = lowering("tahiti").float_opcodes();
    assert!(ops.contains(&Op::FAdd) && ops.contains(&Op::IsFpClass));
    assert!(!ops.contains(&Op::FDiv) && !ops.contains(&Op::Add));
}

#[test]
fn a_flag_survives_scalarizing_and_not_widening() {
    for (ty, is_kept) in [("<2 x s32>", true), ("s24", false), ("s64", false)] {
        let mut function = binary("nuw G_ADD", ty, "vgpr");
        rules(&lowering("tahiti"), &[Pass::Legalizer], &mut function);
        assert_eq!(function.to_string().contains("nuw"), is_kept, "{function}");
    }
}

#[test]
fn a_rule_for_the_combiner_runs_there_alone() {
    let by_xor = |b: &Builder| b.emit(Op::Xor, b.ty(), &b.args::<2>());
    let lowering = lowering("fiji").with_rule(Rule::new("or-by-xor", &[Op::Or], by_xor).in_combiner());
    let fires = |pass| rules(&lowering, &[pass], &mut binary("G_OR", "s32", "vgpr")).contains(&"or-by-xor");
    assert!(fires(Pass::Combiner) && !fires(Pass::Legalizer));
}

#[test]
fn the_combiner_finds_a_lane_through_an_insert_and_a_shuffle() {
    let mut function = function(
        "%a:_(s32) = COPY $vgpr0
         %b:_(s32) = COPY $vgpr1
         %zero:_(s32) = G_CONSTANT i32 0
         %one:_(s32) = G_CONSTANT i32 1
         %v:_(<2 x s32>) = G_BUILD_VECTOR %a, %b
         %s:_(<2 x s32>) = G_SHUFFLE_VECTOR %v, %v, shufflemask(3, 0)
         %i:_(<2 x s32>) = G_INSERT_VECTOR_ELT %s, %a, %one
         %r:_(s32) = G_EXTRACT_VECTOR_ELT %i, %zero
         $vgpr0 = COPY %r",
    );
    let fired = rules(&lowering("gfx900"), &[Pass::Combiner], &mut function);
    assert_eq!(fired, ["extract-of-insert", "extract-of-shuffle", "extract-of-build-vector"]);
    assert_eq!(function.display_insts(), ["%b:_(s32) = COPY $vgpr1", "$vgpr0 = COPY %b"]);
}

#[test]
fn accesses_are_cut_by_address_space_and_alignment() {
    for (cpu, space, ty, access, align, sizes) in [
        ("fiji", 1, "s128", "load", 4, &[128][..]),
        ("fiji", 3, "s128", "load", 8, &[64, 64]),
        ("fiji", 5, "s64", "load", 8, &[32, 32]),
        ("fiji", 1, "s64", "load", 2, &[16; 4]),
        ("fiji", 1, "s96", "load", 4, &[96]),
        ("tahiti", 1, "s96", "load", 4, &[64, 32]),
        ("tahiti", 1, "s96", "load", 16, &[128]),
        ("tahiti", 1, "s96", "volatile load", 16, &[64, 32]),
        ("fiji", 1, "s24", "store", 4, &[16, 8]),
    ] {
        let register = if space == 1 { "vgpr0_vgpr1" } else { "vgpr0" };
        let memory = format!(":: ({access} ({ty}), align {align}, addrspace {space})");
        let code = match access {
            "store" => format!("%x:_({ty}) = G_CONSTANT i24 1\nG_STORE %x, %p {memory}"),
            _ => format!("%x:_({ty}) = G_LOAD %p {memory}\nS_ENDPGM 0, implicit %x"),
        };
        let mut function = function(&format!("%p:_(p{space}) = COPY ${register}\n{code}"));
        rules(&lowering(cpu), &Pass::ALL, &mut function);
        let found: Vec<_> = function.insts().flat_map(|inst| &inst.memory).map(|it| it.ty.unwrap().bits()).collect();
        assert_eq!(found, sizes, "{function}");
    }
}

/// Why the selector refuses what the earlier passes make of `body`.
fn selector_error(cpu: &str, body: &str) -> String {
    let mut function = function(body);
    rules(&lowering(cpu), &Pass::ALL[..3], &mut function);
    error(&lowering(cpu), Pass::InstructionSelect, function)
}

#[test]
fn tahiti_has_no_flat_access() {
    let message =
        selector_error("tahiti", "%p:_(p0) = COPY $vgpr0_vgpr1\n%x:_(s32) = G_LOAD %p :: (volatile load (s32))");
    assert!(message.contains("no rule for `%x:vgpr(s32) = G_LOAD") && message.ends_with("on tahiti"), "{message}");
}

#[test]
fn only_a_uniform_branch_may_have_any_shape() {
    for shape in [
        "G_BRCOND %c, %bb.2; bb.1:; S_ENDPGM 0; bb.2:; S_ENDPGM 0",
        "bb.1:; G_BRCOND %c, %bb.3; bb.2:; G_BR %bb.1; bb.3:; S_ENDPGM 0",
        "bb.1:; G_BRCOND %c, %bb.3; bb.2:; G_BRCOND %c, %bb.1; bb.3:; S_ENDPGM 0",
        "G_BRCOND %c, %bb.2; bb.1:; G_BRCOND %c, %bb.3; bb.2:; S_NOP 0; bb.3:; S_ENDPGM 0",
    ] {
        let body = |bank| format!("%a:_(s32) = COPY ${bank}0; %c:_(s1) = G_TRUNC %a; {shape}").replace("; ", "\n");
        let message = selector_error("fiji", &body("vgpr"));
        assert!(message.contains("G_BRCOND") && message.contains("a divergent branch must"), "{message}");
        assert!(rules(&lowering("fiji"), &Pass::ALL, &mut function(&body("sgpr"))).contains(&"select-scalar-branch"));
    }
}

#[test]
fn a_lane_mask_may_not_leave_a_divergent_loop() {
    let function = function(
        "%a:vgpr(s32) = COPY $vgpr0
         bb.1:
         %c:vcc(s1) = G_ICMP intpred(eq), %a, %a
         G_BRCOND %c, %bb.1
         bb.2:
         %r:vgpr(s32) = G_SELECT %c, %a, %a
         S_ENDPGM 0, implicit %r",
    );
    assert!(error(&lowering("fiji"), Pass::InstructionSelect, function).ends_with("leaves the divergent loop"));
}

#[test]
fn what_no_rule_covers_is_named() {
    let fiji = lowering("fiji");
    let message = error(&fiji, Pass::Legalizer, binary("G_UDIV", "s65", "vgpr"));
    assert!(message.starts_with("legalizer has no rule for `%r:_(s65) = G_UDIV"), "{message}");
    assert!(error(&fiji, Pass::Legalizer, binary("G_FDIV", "s32", "vgpr")).contains("G_FDIV"));
    assert!(error(&fiji, Pass::Legalizer, binary("G_FCOPYSIGN", "s24", "vgpr")).contains("G_FCOPYSIGN"));
    assert!(error(&fiji, Pass::Legalizer, function("%x:_(s9000) = G_IMPLICIT_DEF")).contains("too large"));
    assert!(error(&fiji, Pass::Legalizer, function("%x:_(s32) = G_ABS $vgpr0")).contains("physical register"));
    assert!(error(&fiji, Pass::RegBankSelect, binary("G_ADD", "s7", "vgpr")).contains("not legal"));
    assert!(error(&fiji, Pass::InstructionSelect, binary("G_ADD", "s32", "vgpr")).contains("no rule"));
    assert!(Lowering::new("gfx1100").unwrap_err().message.contains("tahiti, fiji, gfx900"));
}

#[test]
fn a_loop_of_rules_is_stopped_and_named() {
    let add_by_sub = Rule::new("add-by-sub", &[Op::Add], |b| {
        let [x, y] = b.args();
        b.sub(x, b.neg(y))
    });
    let sub_by_add = Rule::new("sub-by-add", &[Op::Sub], |b| b.emit(Op::Add, b.ty(), &b.args::<2>()));
    let looping = lowering("fiji").with_rule(add_by_sub).with_rule(sub_by_add);
    let message = error(&looping, Pass::Legalizer, binary("G_ADD", "s32", "vgpr"));
    assert!(message.ends_with("loop of rules: add-by-sub, sub-by-add"), "{message}");
}

#[test]
fn a_rule_that_breaks_types_is_named() {
    let wrong_result = Rule::new("wrong-result", &[Op::Add], |b| b.trunc(b.args::<1>()[0], 8));
    let wrong_inst = Rule::new("wrong-inst", &[Op::Add], |b| b.or(b.args::<1>()[0], b.trunc(b.args::<1>()[0], 8)));
    for (rule, name) in [(wrong_result, "the rule wrong-result"), (wrong_inst, "the rule wrong-inst")] {
        let message = error(&lowering("fiji").with_rule(rule), Pass::Legalizer, binary("G_ADD", "s32", "vgpr"));
        assert!(message.starts_with(name), "{message}");
    }
}

#[test]
fn a_replaced_rule_keeps_its_name_and_place() {
    let by_max = |b: &Builder| b.emit(Op::UMax, b.ty(), &b.args::<2>());
    let replaced = lowering("tahiti").replace_rule("lower-abd", by_max).unwrap();
    let mut function = binary("G_ABDU", "<2 x s32>", "vgpr");
    let fired = rules(&replaced, &[Pass::Legalizer], &mut function);
    assert_eq!(fired.iter().filter(|&&rule| rule == "lower-abd").count(), 2, "it is scalarized first");
    assert_eq!(function.insts().filter(|inst| inst.op() == Some(Op::UMax)).count(), 2);
    assert!(lowering("tahiti").replace_rule("select-valu", by_max).is_err());
}

#[test]
fn a_pass_can_stop_after_any_rule() {
    let (lowering, mut function) = (lowering("gfx900"), binary("G_SSUBSAT", "<3 x s33>", "sgpr"));
    for pass in Pass::ALL {
        let before = function.clone();
        let all = rules(&lowering, &[pass], &mut function);
        for steps in 0..=all.len() {
            let mut partial = before.clone();
            let fired = lowering.run_steps(pass, &mut partial, steps).unwrap();
            assert!(fired.iter().map(|fired| fired.rule).eq(all[..steps].iter().copied()));
            assert_eq!(partial.properties == function.properties, steps == all.len());
        }
    }
}

/// The verifier lets such code pass, as LLVM's does.
#[test]
fn a_cycle_of_definitions_that_cannot_be_reached_ends() {
    let mut function = function(
        "%a:_(s32) = COPY $vgpr0
         %zero:_(s32) = G_CONSTANT i32 0
         %one:_(s32) = G_CONSTANT i32 1
         S_ENDPGM 0
         bb.1:
         %x:_(<2 x s32>) = G_INSERT_VECTOR_ELT %y, %a, %one
         S_ENDPGM 0
         bb.2:
         %y:_(<2 x s32>) = G_INSERT_VECTOR_ELT %x, %a, %one
         %z:_(<2 x s32>) = G_INSERT_VECTOR_ELT %y, %a, %one
         %r:_(s32) = G_EXTRACT_VECTOR_ELT %z, %zero
         S_ENDPGM 0, implicit %r",
    );
    assert_eq!(rules(&lowering("fiji"), &[Pass::Combiner], &mut function), ["extract-of-insert"]);
}

#[test]
fn a_cycle_of_addresses_that_cannot_be_reached_ends() {
    let mut function = function(
        "%zero:_(s32) = G_CONSTANT i32 0
         S_ENDPGM 0
         bb.1:
         %p:_(p3) = G_PTR_ADD %q, %zero
         S_ENDPGM 0
         bb.2:
         %q:_(p3) = G_PTR_ADD %p, %zero
         G_STORE %zero, %q :: (store (s32), addrspace 3)
         S_ENDPGM 0",
    );
    assert!(rules(&lowering("fiji"), &Pass::ALL, &mut function).contains(&"select-ds"));
}
