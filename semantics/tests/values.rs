//! Values worked out from the rules and the ISA's pseudocode, apart from the interpreter.

use mirtv_ir::{Op, Target, parse};
use mirtv_semantics::{Inputs, run};

/// What `%r` holds after `code`, with `%a` = 0x80000005, `%b` = 3 and `%c` = 36. `;` separates instructions.
fn result(cpu: &str, code: &str) -> String {
    result_with(cpu, code, &[])
}

fn result_with(cpu: &str, code: &str, more_inputs: &[&str]) -> String {
    let head = "%a:_(s32) = COPY $vgpr0; %b:_(s32) = COPY $vgpr1; %c:_(s32) = COPY $vgpr2";
    let text = format!("name: f\nbody: |\n  {head}; {code}; S_ENDPGM 0, implicit %r\n").replace("; ", "\n  ");
    let (target, mut inputs) = (Target::amdgpu(cpu), Inputs::default());
    for input in ["$vgpr0_vgpr1=0x380000005", "$vgpr2=36", "p1[0x24]=81 02"].iter().chain(more_inputs) {
        inputs.assign(&target, input).unwrap();
    }
    match run(&parse(&text, &target).unwrap().functions[0], &inputs) {
        Ok(execution) if execution.undefined_behaviour => "ub".into(),
        Ok(execution) => execution.outputs[0].1.clone(),
        Err(why) => why.0,
    }
}

#[test]
fn generic_instructions() {
    let pointer = "%p:_(p1) = G_INTTOPTR %c; %r:_(s32) =";
    for (code, expected) in [
        ("%r:_(s32) = G_SHL %a, %c", "poison"),
        ("%r:_(s32) = G_ROTL %a, %c", "0x58"),
        ("%r:_(s32) = nuw G_ADD %a, %a", "poison"),
        ("%r:_(s64) = G_ANYEXT %b", "0x????????00000003"),
        ("%0:_(s32) = G_IMPLICIT_DEF; %r:_(s32) = G_AND %0, %b", "0x?"),
        ("%0:_(s32) = G_LSHR %a, %c; %r:_(s64) = G_MERGE_VALUES %b, %0", "0x!!!!!!!!00000003"),
        ("%0:_(s32) = G_SUB %b, %b; %r:_(s32) = G_UREM %a, %0", "ub"),
        ("%r:_(s32) = G_SBFX %a, %b, %c", "poison"),
        ("%0:_(s200) = G_SEXT %a; %1:_(s200) = G_MUL %0, %0; %r:_(s32) = G_CTLZ %1", "0x8a"),
        (&format!("{pointer} G_SEXTLOAD %p :: (load (s8), addrspace 1)"), "0xffffff81"),
        (&format!("{pointer} G_LOAD %p :: (load (s16), addrspace 1)"), "0x????0281"),
        (&format!("{pointer} G_ZEXTLOAD %p :: (load (s7), addrspace 1)"), "poison"),
        (&format!("{pointer} G_LOAD %p :: (load (s32), align 8, addrspace 1)"), "ub"),
    ] {
        assert_eq!(result("gfx900", code), expected, "{code}");
    }
}

#[test]
fn machine_instructions() {
    for (cpu, code, expected) in [
        ("gfx900", "V_LSHLREV_B32_e64 %c, %a", "0x50"),
        ("gfx900", "V_BFE_I32_e64 %a, 30, 5", "0xfffffffe"),
        ("gfx900", "V_BFE_U32_e64 %a, 0, 32", "0x0"),
        ("gfx900", "V_ALIGNBIT_B32_e64 %b, %a, %c", "0x38000000"),
        ("gfx1010", "V_PERM_B32_e64 %b, %a, 218892548", "0xff00ff03"),
        ("gfx900", "V_ADD_U32_e64 %a, %a, 1", "0xffffffff"),
        ("tahiti", "V_ADD_U32_e64 %a, %a, 1", "V_ADD_U32_e64: this CPU does not have it"),
        ("gfx900", "V_SUB_U16_e64 %b, %a, 0", "0xfffe"),
        ("gfx1010", "V_LSHLREV_B16_e64 %b, %a", "0x????0028"),
        ("gfx900", "V_PK_ADD_U16 4, %a, 8, %b, 0, 0, 0, 0, 0", "0x58003"),
        ("gfx900", "V_ADD_U32_sdwa 0, %a, 0, %b, 0, 1, 0, 3, 6", "0x8300"),
        ("gfx900", "V_CNDMASK_B32_e64 0, %b, 2, %a, $exec", "0x5"),
        ("gfx900", "V_FFBH_U32_e64 0", "0xffffffff"),
        ("gfx900", "V_MOV_B32_dpp %a, %b, 1, 15, 15, 0", "V_MOV_B32_dpp: this opcode is not modelled"),
    ] {
        assert_eq!(result(cpu, &format!("%r:vgpr_32 = {code}, implicit $exec")), expected, "{code}");
    }
}

/// Lane 5 is observed, and lane 3 runs beside it with 7 in `$vgpr1`. The values follow RDNA3's pseudocode.
#[test]
fn instructions_that_cross_lanes() {
    let wave = ["lanes=2", "lane=5", "second-lane=3", "other.$vgpr1=7"];
    for (code, expected) in [
        ("V_READFIRSTLANE_B32 %b, implicit $exec", "0x7"),
        ("V_READLANE_B32 %b, 37", "0x3"),
        ("V_CMP_EQ_U32_e64 %b, 7, implicit $exec", "0x8"),
        ("V_READLANE_B32 %b, 3", "0x7"),
        ("S_MOV_B32 $exec_lo", "0x28"),
    ] {
        assert_eq!(result_with("gfx1100", &format!("%r:sreg_32 = {code}"), &wave), expected, "{code}");
    }
    let ballot = "%0:_(s1) = G_TRUNC %b; %r:_(s32) = G_INTRINSIC_CONVERGENT intrinsic(@llvm.amdgcn.ballot), %0";
    assert_eq!(result_with("gfx1100", ballot, &wave), "0x28");
    for (lane, expected) in [("lane=5", "0x9"), ("lane=6", "0x3")] {
        assert_eq!(result_with("gfx1100", "%r:vgpr_32 = V_WRITELANE_B32 9, 37, %b", &[lane]), expected);
    }
}

#[test]
fn bad_inputs_are_named() {
    for (text, why) in
        [("$vgpr0", "NAME=VALUE"), ("$vgpr0=0x100000000", "32 bits"), ("%0=1", "physical"), ("p1[0]=f", "bytes")]
    {
        let error = Inputs::default().assign(&Target::default(), text).unwrap_err().to_string();
        assert!(error.contains(why), "{error}");
    }
}

#[test]
fn the_manual_lists_the_table_of_opcodes() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/opcodes.md");
    let page = std::fs::read_to_string(path).unwrap();
    let names = Vec::from_iter(Op::ALL.iter().map(|op| op.name()));
    let [before, _, after] = Vec::from_iter(page.splitn(3, "```")).try_into().unwrap();
    let rows: String = names.chunks(5).map(|row| row.join(" ") + "\n").collect();
    let generated = format!("{before}```\n{rows}```{after}");
    if std::env::var_os("MIRTV_UPDATE").is_some() {
        return std::fs::write(path, generated).unwrap();
    }
    assert!(page == generated, "docs/opcodes.md is out of date; run the tests with MIRTV_UPDATE=1");
}
