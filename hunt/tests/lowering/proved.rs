//! Lowerings that generated programs do not reach, and the states between two rules.

use std::time::Duration;

use mirtv_passes::{Lowering, Pass};
use mirtv_proofs::{Checker, Options, Verdict};

use crate::{after, function};

fn assert_proved(passes: &[Pass], bodies: &[&str]) {
    let checker = Checker::new(Options::default());
    for body in bodies {
        for (cpu, bank) in [("tahiti", "sgpr"), ("fiji", "vgpr"), ("gfx900", "sgpr"), ("gfx900", "vgpr")] {
            let source = function(cpu, bank, body);
            let target = after(passes, &Lowering::new(cpu).unwrap(), &source);
            assert_eq!(checker.check(&source, &target).unwrap(), Verdict::Proved, "{source}{target}");
        }
    }
}

#[test]
fn opcodes_of_amdgpu_and_rare_ones() {
    assert_proved(
        &Pass::ALL,
        &[
            "%r:_(s32) = G_AMDGPU_FFBH_U32 %a",
            "%r:_(s32) = G_AMDGPU_FFBL_B32 %w",
            "%c:_(s32) = G_TRUNC %w; %r:_(s32) = G_AMDGPU_SMED3 %a, %b, %c",
            "%c:_(s32) = G_TRUNC %w; %r:_(s32) = G_AMDGPU_UMED3 %a, %b, %c",
            "%r:_(<2 x s16>) = G_AMDGPU_CVT_PK_I16_I32 %a, %b",
            "%c:_(s32) = G_CONSTANT i32 -2; %s:_(s64), %o:_(s1) = G_AMDGPU_MAD_U64_U32 %c, %c, %w; %r:_(s64) = G_INSERT %s, %o, 0",
            "%c:_(s32) = G_CONSTANT i32 -2; %s:_(s64), %o:_(s1) = G_AMDGPU_MAD_I64_I32 %c, %c, %w; %r:_(s64) = G_INSERT %s, %o, 0",
            "%c:_(s64) = G_CONSTANT i64 4; %r:_(s64) = G_AMDGPU_S_MUL_U64_U32 %w, %c",
            "%r:_(<3 x s7>) = G_SPLAT_VECTOR %a",
            "%r:_(<5 x s8>) = G_STEP_VECTOR i8 100",
            "%r:_(s8) = G_CTLZ_ZERO_POISON %w",
            "%r:_(s64) = G_CTTZ_ZERO_POISON %a",
            "%v:_(<4 x s16>) = COPY %w; %r:_(s16) = G_VECREDUCE_XOR %v",
            "%p:_(p1) = G_INTTOPTR %w; %r:_(p1) = G_PTR_ADD %p, %a",
            "%p:_(p3) = G_INTTOPTR %a; %n:_(p3) = G_CONSTANT i32 0; %r:_(s1) = G_ICMP intpred(ult), %n, %p",
            "%v:_(<2 x s32>) = G_BITCAST %w; %i:_(s8) = G_CONSTANT i8 2; %e:_(s32) = G_EXTRACT_VECTOR_ELT %v, %i; %r:_(s64) = G_MERGE_VALUES %e, %a",
            "%p:_(p1) = G_INTTOPTR %w; %r:_(p0) = G_ADDRSPACE_CAST %p",
        ],
    );
}

#[test]
fn a_divergent_bank_can_leave_in_an_sgpr() {
    let body = "%x:_(s32) = COPY $sgpr8; %y:_(s32) = COPY $sgpr9; %r:_(s32) = G_UMULH %x, %y; $sgpr8 = COPY %r";
    assert_proved(&Pass::ALL, &[body]);
}

#[test]
fn both_uses_of_an_undefined_bit_agree() {
    let body = "%t:_(s7) = G_TRUNC %a; %u:_(s48) = G_ANYEXT %t; %c:_(s48) = G_CONSTANT i48 127; \
                %m:_(s48) = G_UMIN %u, %c; %r:_(s41) = G_EXTRACT %m, 7";
    assert_proved(&Pass::ALL, &[body]);
}

#[test]
fn accesses_that_change_each_lane() {
    assert_proved(
        &Pass::ALL,
        &[
            "%p:_(p1) = G_INTTOPTR %w; %r:_(<2 x s32>) = G_SEXTLOAD %p :: (load (<2 x s8>), addrspace 1)",
            "%p:_(p1) = G_INTTOPTR %w; %r:_(<2 x p3>) = G_LOAD %p :: (load (<2 x p3>), addrspace 1)",
            "%p:_(p1) = G_INTTOPTR %w; %r:_(<2 x s32>) = G_BUILD_VECTOR %a, %b; G_STORE %r, %p :: (store (<2 x s16>), addrspace 1)",
            "%p:_(p3) = G_INTTOPTR %a; %r:_(s20) = G_TRUNC %b; G_STORE %r, %p :: (store (s20), align 1, addrspace 3)",
        ],
    );
}

#[test]
fn a_bfloat_moves_as_any_sixteen_bits() {
    assert_proved(
        &Pass::ALL,
        &[
            "%x:_(bf16) = G_TRUNC %a; %y:_(s16) = G_TRUNC %b; %r:_(bf16) = G_XOR %x, %y",
            "%x:_(bf16), %y:_(bf16) = G_UNMERGE_VALUES %a; %c:_(s1) = G_TRUNC %b; %r:_(bf16) = G_SELECT %c, %x, %y",
            "%v:_(<4 x bf16>) = COPY %w; %r:_(<3 x bf16>) = G_SHUFFLE_VECTOR %v, %v, shufflemask(3, 4, 1)",
            "%v:_(<2 x bf16>) = G_BUILD_VECTOR_TRUNC %a, %b; %i:_(s32) = G_CONSTANT i32 1; %r:_(bf16) = G_EXTRACT_VECTOR_ELT %v, %i",
            "%v:_(<2 x bf16>) = COPY $vgpr9; %u:_(<2 x s16>) = G_BITCAST %v; $vgpr9 = COPY %v; %r:_(s32) = G_BITCAST %u",
        ],
    );
    assert_proved(
        &Pass::ALL,
        &[
            "%p:_(p1) = G_INTTOPTR %w; %r:_(<3 x bf16>) = G_LOAD %p :: (load (<3 x bf16>), addrspace 1)",
            "%p:_(p3) = G_INTTOPTR %a; %r:_(bf16) = G_TRUNC %b; G_STORE %r, %p :: (store (bf16), addrspace 3)",
            "%x:_(bf16) = G_TRUNC %a; G_BR %bb.1; bb.1:; %r:_(bf16) = G_PHI %x, %bb.0",
        ],
    );
}

#[test]
fn the_parts_of_a_selected_float_are_no_floats() {
    assert_proved(
        &Pass::ALL[..3],
        &[
            "%c:_(s1) = G_TRUNC %a; %v:_(s64) = G_MERGE_VALUES %a, %b; %r:_(s64) = nnan nsz G_SELECT %c, %v, %w",
            "%c:_(s1) = G_TRUNC %w; %x:_(<2 x s16>) = COPY %a; %y:_(<2 x s16>) = COPY %b; %r:_(<2 x s16>) = nnan G_SELECT %c, %x, %y",
            "%c:_(s1) = G_TRUNC %w; %x:_(bf16) = G_TRUNC %a; %y:_(bf16) = G_TRUNC %b; %r:_(bf16) = ninf G_SELECT %c, %x, %y",
        ],
    );
}

/// Blame bisects over these states. One that is wrong or unsupported would point at an innocent rule.
#[test]
fn a_pass_that_is_stopped_early_is_still_right() {
    let mut options = Options::default();
    options.timeout = Duration::from_millis(200);
    let (checker, lowering) = (Checker::new(options), Lowering::new("gfx900").unwrap());
    let mut proved = 0;
    for source in crate::programs("gfx900", "core,carry", 40) {
        let mut before = source.clone();
        for pass in Pass::ALL {
            let mut partial = before.clone();
            let steps = lowering.run(pass, &mut before).unwrap().len();
            lowering.run_steps(pass, &mut partial, steps / 2).unwrap();
            let verdict = checker.check(&source, &partial).unwrap();
            assert!(!matches!(verdict, Verdict::Miscompile(_) | Verdict::Unsupported(_)), "{verdict:?}\n{partial}");
            proved += usize::from(verdict == Verdict::Proved);
        }
    }
    assert!(proved > 0);
}
