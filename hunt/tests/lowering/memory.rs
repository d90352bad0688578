//! Selected loads and stores: each form is proved, at the ends of its offset, and each planted bug refuted.

use mirtv_ir::{Function, Operand};
use mirtv_passes::Lowering;

use crate::{function, lowered, verdict};

/// `access` goes through `%p`, which is `offset` bytes past an input in `bank`.
fn at_offset(cpu: &str, bank: &str, space: u32, offset: i64, access: &str) -> Function {
    let (input, bits) = if matches!(space, 3 | 5) { ("%a", 32) } else { ("%w", 64) };
    let pointer = format!(
        "%base:_(p{space}) = G_INTTOPTR {input}; %offset:_(s{bits}) = G_CONSTANT i{bits} {offset}; \
         %p:_(p{space}) = G_PTR_ADD %base, %offset"
    );
    function(cpu, bank, &format!("{pointer}; {access}, addrspace {space})"))
}

const LOAD: &str = "%r:_(s32) = G_LOAD %p :: (load (s32)";

#[test]
fn an_offset_is_folded_just_where_it_is_legal() {
    for (cpu, bank, space, opcode, folded, added) in [
        ("tahiti", "vgpr", 1, "BUFFER_LOAD_DWORD_ADDR64", &[1, 4095][..], &[-4, 4096][..]),
        ("tahiti", "vgpr", 3, "DS_READ_B32", &[], &[4]),
        ("tahiti", "sgpr", 4, "S_LOAD_DWORD_IMM", &[4, 1020], &[-4, 2, 1024]),
        ("fiji", "sgpr", 1, "FLAT_LOAD_DWORD", &[], &[4]),
        ("fiji", "vgpr", 3, "DS_READ_B32", &[1, 65535], &[-4, 65536]),
        ("fiji", "sgpr", 4, "S_LOAD_DWORD_IMM", &[4, 0xffffc], &[-4, 2, 0x100000]),
        ("fiji", "vgpr", 5, "BUFFER_LOAD_DWORD_OFFEN", &[], &[4]),
        ("gfx900", "vgpr", 0, "FLAT_LOAD_DWORD", &[], &[4]),
        ("gfx900", "sgpr", 1, "GLOBAL_LOAD_DWORD", &[-4096, 4095], &[-4097, 4096]),
        ("gfx900", "sgpr", 3, "DS_READ_B32_gfx9", &[65535], &[-4, 65536]),
        ("gfx900", "vgpr", 4, "GLOBAL_LOAD_DWORD", &[-4], &[4096]),
        ("gfx900", "vgpr", 5, "BUFFER_LOAD_DWORD_OFFEN", &[4095], &[-4, 4096]),
    ] {
        for offset in folded.iter().chain(added) {
            let source = at_offset(cpu, bank, space, *offset, LOAD);
            let target = lowered(&Lowering::new(cpu).unwrap(), &source);
            let load = target.insts().find(|inst| !inst.memory.is_empty()).unwrap();
            let has_offset = load.operands.iter().filter_map(Operand::imm).any(|field| field != 0);
            let has_sum = target.insts().any(|inst| inst.opcode.name().contains("_ADD_"));
            let is_folded = folded.contains(offset);
            assert_eq!((load.opcode.name(), has_offset, has_sum), (opcode, is_folded, !is_folded), "{target}");
            assert_eq!(verdict(&source, &target), "proved", "{source}{target}");
        }
    }
}

/// Each size of access, to each address space that the CPU has.
fn every_access(cpu: &str) -> Vec<Function> {
    let mut accesses = Vec::new();
    for bits in [8, 16] {
        accesses.extend(["G_ZEXTLOAD", "G_SEXTLOAD"].map(|op| format!("%r:_(s32) = {op} %p :: (load (s{bits})")));
    }
    for bits in [8, 16, 32, 64, 96, 128] {
        accesses.push(format!("%r:_(s{bits}) = G_LOAD %p :: (load (s{bits}), align 16"));
        let value = format!("%x:_(s256) = G_SEXT %w; %r:_(s{bits}) = G_TRUNC %x");
        accesses.push(format!("{value}; G_STORE %r, %p :: (store (s{bits}), align 16"));
    }
    let mut functions = Vec::new();
    for (bank, space) in [("vgpr", 0), ("vgpr", 1), ("vgpr", 3), ("sgpr", 4), ("vgpr", 5)] {
        let exists = |access: &&String| (cpu, space) != ("tahiti", 0) && !(space == 4 && access.contains("G_STORE"));
        functions.extend(accesses.iter().filter(exists).map(|access| at_offset(cpu, bank, space, 16, access)));
    }
    functions
}

#[test]
fn each_access_is_proved() {
    for cpu in Lowering::CPUS {
        for source in every_access(cpu) {
            let target = lowered(&Lowering::new(cpu).unwrap(), &source);
            assert_eq!(verdict(&source, &target), "proved", "{source}{target}");
        }
    }
}

#[test]
fn llc_takes_each_access() {
    for cpu in Lowering::CPUS {
        let lowering = Lowering::new(cpu).unwrap();
        crate::llvm::assert_valid(&Vec::from_iter(every_access(cpu).iter().map(|it| lowered(&lowering, it))));
    }
}

#[test]
fn a_load_is_scalar_only_if_nothing_can_have_written_its_words() {
    for (space, access, is_scalar) in [
        (4, "load (s32)", true),
        (1, "invariant load (s32)", true),
        (1, "load (s32)", false),
        (4, "volatile load (s32)", false),
        (4, "load (s32), align 2", false),
        (4, "load (s16), align 4", false),
    ] {
        let store = "%l:_(p3) = G_INTTOPTR %a; G_STORE %b, %l :: (store (s32), addrspace 3)";
        let source = at_offset("gfx900", "sgpr", space, 4, &format!("{store}; %r:_(s32) = G_LOAD %p :: ({access}"));
        let target = lowered(&Lowering::new("gfx900").unwrap(), &source);
        assert_eq!(target.to_string().contains("S_LOAD"), is_scalar, "{target}");
        assert_eq!(verdict(&source, &target), "proved", "{source}{target}");
    }
}

#[test]
fn private_memory_is_reached_through_the_stated_descriptor_or_a_free_one() {
    const LAST: &str = "sgpr96_sgpr97_sgpr98_sgpr99";
    for (info, input, descriptor) in [
        ("\n  scratchRSrcReg: '$sgpr8_sgpr9_sgpr10_sgpr11'", "sgpr0", "sgpr8_sgpr9_sgpr10_sgpr11"),
        ("\n  scratchRSrcReg: '$private_rsrc_reg'", "sgpr0", LAST),
        ("\n    isEntryFunction: true", "sgpr0", LAST),
        (" { isEntryFunction: true }", "sgpr0", LAST),
        (" {}", "sgpr97", "sgpr92_sgpr93_sgpr94_sgpr95"),
    ] {
        let body = format!("%p:_(p5) = COPY ${input}; {LOAD}, addrspace 5)");
        let mut source = function("gfx900", "vgpr", &body);
        source.other_keys.push(("machineFunctionInfo".into(), format!("machineFunctionInfo:{info}")));
        let target = lowered(&Lowering::new("gfx900").unwrap(), &source);
        assert_eq!(target.to_string().matches(descriptor).count(), 2, "it is stated, and used:\n{target}");
        assert_eq!(verdict(&source, &target), "proved", "{target}");
        crate::llvm::assert_valid(&[target]);
    }
}

#[cfg(feature = "planted")]
#[test]
fn each_planted_bug_is_refuted() {
    use mirtv_passes::planted::Bug::*;
    for cpu in Lowering::CPUS {
        for (bug, bank) in [(OffsetLosesSign, "sgpr"), (ScalarLoadOfDivergentAddress, "vgpr")] {
            let source = at_offset(cpu, bank, 4, -4, LOAD);
            let target = lowered(&Lowering::new(cpu).unwrap().with_bug(bug), &source);
            assert_eq!(verdict(&source, &target), "miscompile", "{}\n{target}", bug.name());
        }
    }
}
