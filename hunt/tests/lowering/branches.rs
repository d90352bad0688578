//! Selected control flow: each shape is right on a uniform and on a divergent condition, and each planted bug refuted.

use mirtv_ir::Function;
use mirtv_passes::{Lowering, Pass};

use crate::{after, lowered, verdict};

const TRIANGLE: &str =
    "G_BRCOND %c, %bb.2; bb.1:; %x:_(s32) = G_ADD %a, %b; bb.2:; %r:_(s32) = G_PHI %a, %bb.0, %x, %bb.1";

const DIAMOND: &str = "%p:_(p3) = G_INTTOPTR %a; G_BRCOND %c, %bb.2; \
    bb.1:; G_STORE %b, %p :: (store (s32), addrspace 3); G_BR %bb.3; \
    bb.2:; %x:_(s1) = G_TRUNC %b; \
    bb.3:; %r:_(s1) = G_PHI %c, %bb.1, %x, %bb.2";

const SHARED_JOIN: &str = "G_BRCOND %c, %bb.3; \
    bb.1:; %d:_(s1) = G_TRUNC %w; G_BRCOND %d, %bb.3; \
    bb.2:; %x:_(s32) = G_XOR %a, %b; \
    bb.3:; %r:_(s32) = G_PHI %a, %bb.0, %b, %bb.1, %x, %bb.2";

/// A boolean of the last trip is used after it.
const LOOP: &str = "%zero:_(s32) = G_CONSTANT i32 0; %three:_(s32) = G_CONSTANT i32 3; %n:_(s32) = G_AND %a, %three; \
    bb.1:; %i:_(s32) = G_PHI %zero, %bb.0, %j, %bb.1; %one:_(s32) = G_CONSTANT i32 1; %j:_(s32) = G_ADD %i, %one; \
    %early:_(s1) = G_ICMP intpred(ult), %i, %b; %more:_(s1) = G_ICMP intpred(ult), %j, %n; G_BRCOND %more, %bb.1; \
    bb.2:; %r:_(s32) = G_SELECT %early, %j, %b";

/// The loop is the arm of an `if`, and its exit the join.
const GUARDED_LOOP: &str = "G_BRCOND %c, %bb.2; \
    bb.1:; %i:_(s32) = G_PHI %a, %bb.0, %j, %bb.1; %eight:_(s32) = G_CONSTANT i32 8; %j:_(s32) = G_LSHR %i, %eight; \
    %more:_(s1) = G_ICMP intpred(ugt), %j, %b; G_BRCOND %more, %bb.1; \
    bb.2:; %r:_(s32) = G_PHI %a, %bb.0, %j, %bb.1";

const SHAPES: [&str; 5] = [TRIANGLE, DIAMOND, SHARED_JOIN, LOOP, GUARDED_LOOP];

/// `body` may branch on `%c`.
fn function(cpu: &str, bank: &str, body: &str) -> Function {
    let mut function = crate::function(cpu, bank, &format!("%c:_(s1) = G_ICMP intpred(ult), %a, %b; {body}"));
    // LLVM's verifier takes a phi only in a function that tracks liveness.
    function.properties.tracks_reg_liveness = true;
    function.blocks[0].liveins = (0..4).map(|index| format!("{bank}{index}").into()).collect();
    function
}

#[test]
fn each_fork_is_proved() {
    for (body, divergent) in [(TRIANGLE, "SI_IF"), (DIAMOND, "SI_ELSE"), (SHARED_JOIN, "SI_IF")] {
        for cpu in Lowering::CPUS {
            for (bank, opcode) in [("sgpr", "S_CBRANCH_SCC1"), ("vgpr", divergent)] {
                let source = function(cpu, bank, body);
                let target = lowered(&Lowering::new(cpu).unwrap(), &source);
                assert!(target.insts().any(|inst| inst.opcode.name() == opcode), "no {opcode}:\n{target}");
                assert_eq!(verdict(&source, &target), "proved", "{source}{target}");
            }
        }
    }
}

#[test]
fn each_loop_is_proved() {
    for body in [LOOP, GUARDED_LOOP] {
        for (cpu, bank) in [("tahiti", "sgpr"), ("gfx900", "vgpr")] {
            let source = function(cpu, bank, body);
            let target = lowered(&Lowering::new(cpu).unwrap(), &source);
            assert!(target.insts().any(|inst| inst.opcode.name() == "SI_LOOP"), "{target}");
            assert_eq!(verdict(&source, &target), "proved", "{source}{target}");
        }
    }
}

#[test]
fn a_selection_that_is_stopped_early_is_still_right() {
    let lowering = Lowering::new("fiji").unwrap();
    for body in [DIAMOND, SHARED_JOIN] {
        let source = function("fiji", "vgpr", body);
        let before = after(&Pass::ALL[..3], &lowering, &source);
        for steps in 0..lowering.run(Pass::InstructionSelect, &mut before.clone()).unwrap().len() {
            let mut partial = before.clone();
            assert_eq!(lowering.run_steps(Pass::InstructionSelect, &mut partial, steps).unwrap().len(), steps);
            assert_eq!(verdict(&source, &partial), "proved", "{partial}");
        }
    }
}

#[test]
fn llc_takes_each_shape() {
    for cpu in Lowering::CPUS {
        let functions = ["sgpr", "vgpr"].map(|bank| SHAPES.map(|body| function(cpu, bank, body)));
        let selected = functions.concat().into_iter().map(|it| lowered(&Lowering::new(cpu).unwrap(), &it));
        crate::llvm::assert_valid(&Vec::from_iter(selected));
    }
}

#[cfg(feature = "planted")]
#[test]
fn each_planted_bug_is_refuted() {
    use mirtv_passes::planted::Bug::*;
    for cpu in Lowering::CPUS {
        for (bug, body) in [(ScalarBranchOnDivergentCondition, TRIANGLE), (LaneMaskLeavesLoop, LOOP)] {
            let source = function(cpu, "vgpr", body);
            let target = lowered(&Lowering::new(cpu).unwrap().with_bug(bug), &source);
            assert_eq!(verdict(&source, &target), "miscompile", "{}\n{target}", bug.name());
        }
    }
}
