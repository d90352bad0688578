//! The verifier: each rule with a function that keeps it and one that breaks it.

use mirtv_ir::{Error, Target, parse, verify};

/// Verifies instructions, with `;` between them, after one definition of each type that they need.
fn check(insts: &str) -> Result<(), Error> {
    let types = [("b", "s1"), ("h", "s16"), ("w", "s32"), ("d", "s64"), ("v", "<2 x s32>"), ("p", "p1")];
    let prelude = types.map(|(name, ty)| format!("%{name}:_({ty}) = G_IMPLICIT_DEF\n")).concat();
    verify(&parse(&(prelude + &insts.replace(';', "\n")), &Target::default()).unwrap().functions[0])
}

#[test]
fn type_rules() {
    // The result's type, a right instruction, a wrong one, and the complaint.
    for (ty, right, wrong, complaint) in [
        ("s32", "G_ADD %w, %w", "G_ADD %w, %h", "s32 and s16 must be the same"),
        ("s32", "G_SHL %w, %h", "G_SHL %w", "expected 2 operands, found 1"),
        ("s32", "G_SHL %w, %d", "G_SHL %w, 1", "operand 2 is of the wrong kind"),
        ("<2 x s32>", "G_SHL %v, %v", "G_SHL %v, %w", "same number of lanes"),
        ("s32", "G_CONSTANT i32 1", "G_CONSTANT i64 1", "the result's width"),
        ("s32", "G_ZEXT %h", "G_ZEXT %w", "must be wider"),
        ("s32", "G_TRUNC %d", "G_TRUNC %w", "must be narrower"),
        ("s32", "G_SEXT_INREG %w, 31", "G_SEXT_INREG %w, 32", "less than the width"),
        ("s64", "G_BITCAST %v", "G_BITCAST %w", "same size"),
        ("s64", "G_MERGE_VALUES %w, %w", "G_MERGE_VALUES %h, %h", "add up to the result"),
        ("<2 x s16>", "G_BUILD_VECTOR %h, %h", "G_BUILD_VECTOR %w, %w", "of the lane type"),
        ("<2 x s16>", "G_BUILD_VECTOR_TRUNC %w, %w", "G_BUILD_VECTOR_TRUNC %h, %h", "one wider scalar"),
        ("s16", "G_EXTRACT %w, 16", "G_EXTRACT %w, 17", "inside the operand"),
        ("s32", "G_INSERT %w, %h, 0", "G_INSERT %w, %h, -1", "inside the result"),
        ("s32", "G_EXTRACT_VECTOR_ELT %v, %w", "G_EXTRACT_VECTOR_ELT %d, %w", "expected a vector"),
        ("s32", "G_SHUFFLE_VECTOR %v, %v, shufflemask(3)", "G_SHUFFLE_VECTOR %v, %v, shufflemask(4)", "the mask"),
        ("s32", "G_SELECT %b, %w, %w", "G_SELECT %v, %w, %w", "vector condition"),
        ("s64", "G_PTRTOINT %p", "G_PTRTOINT %d", "must be a pointer"),
        ("s32", "G_LOAD %p :: (load (s32))", "G_LOAD %p", "one memory operand"),
    ] {
        assert_eq!(check(&format!("%r:_({ty}) = {right}")), Ok(()), "{right}");
        let error = check(&format!("%r:_({ty}) = {wrong}")).unwrap_err();
        assert!(error.line == 7 && error.message.contains(complaint), "{wrong}: {error:?}");
    }
}

#[test]
fn ssa_rules() {
    let diamond = "G_BRCOND %b, %bb.2;bb.1:;%x:_(s32) = COPY %w;bb.2:";
    assert_eq!(check(&format!("{diamond};%r:_(s32) = G_PHI %w, %bb.0, %x, %bb.1")), Ok(()));
    assert_eq!(check("bb.1:;%i:_(s32) = G_PHI %w, %bb.0, %j, %bb.1;%j:_(s32) = G_ADD %i, %w;G_BR %bb.1"), Ok(()));
    for (insts, complaint) in [
        ("%w:_(s32) = G_ZEXT %h", "defined twice"),
        ("$vgpr0 = COPY %x", "%x is never defined"),
        ("$vgpr0 = COPY %x;%x:_(s32) = COPY %w", "%x is used before its definition"),
        (&format!("{diamond};$vgpr0 = COPY %x"), "%x is not defined on every path"),
        (&format!("{diamond};%r:_(s32) = G_PHI %x, %bb.0, %x, %bb.1"), "%x is not defined on every path"),
        ("G_BR %bb.9", "no block bb.9"),
        ("bb.0:", "bb.0 is defined twice"),
        ("%r:_(p5) = G_FRAME_INDEX %stack.1", "no stack object 1"),
    ] {
        let error = check(insts).unwrap_err();
        assert!(error.message.contains(complaint), "{insts}: {error}");
    }
}

#[test]
fn a_long_chain_needs_no_deep_stack() {
    let links = (1..=100_000).map(|n| format!("bb.{n}:;%{n}:_(s32) = COPY %{};", n - 1)).collect::<String>();
    assert_eq!(check(&format!("%0:_(s32) = COPY %w;{links}")), Ok(()));
}
