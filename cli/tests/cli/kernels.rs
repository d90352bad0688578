//! GPU kernels through `llc`'s whole pipeline.

use crate::harness::{Folder, Ran, has_llvm};

#[test]
fn a_kernel_with_a_divergent_loop_a_barrier_and_an_atomic_is_proved_on_each_generation() {
    if !has_llvm("llc-22") {
        return;
    }
    for cpu in ["gfx700", "gfx803", "gfx90a", "gfx1030", "gfx1100", "gfx1200"] {
        Folder::new()
            .run(&format!("verify examples/sum.ll --llc llc-22 --cpu {cpu} --timeout 120 --require-proved"))
            .exits(0);
    }
}

#[test]
fn a_fault_that_takes_two_lanes_is_shown_on_an_input_that_run_takes() {
    let (folder, pair) = (Folder::new(), crate::harness::root().join("cli/tests/pairs/scalar-leaves-divergent-loop"));
    let [before, after] = ["before.mir", "after.mir"].map(|file| pair.join(file));
    let ran = Ran::of(folder.mirtv("check --json --triple amdgcn --cpu gfx900").args([&before, &after])).exits(1);
    let report: serde_json::Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(report["input"]["lanes"], "2");
    let inputs = report["input"].as_object().unwrap().iter();
    let inputs = Vec::from_iter(inputs.map(|(name, value)| format!("--input={name}={}", value.as_str().unwrap())));
    for (file, side) in [(before, "expected"), (after, "got")] {
        let ran = Ran::of(folder.mirtv("run --triple amdgcn --cpu gfx900").arg(file).args(&inputs)).exits(0);
        let result = format!("$vgpr0 = {}\n", report[side]["$vgpr0"].as_str().unwrap());
        assert!(ran.stdout.contains(&result), "{result}{}", ran.stdout);
    }
}
