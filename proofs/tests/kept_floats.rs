//! A lowering that keeps its operations on floats is proved with no solver.

use mirtv_ir::{Function, Target, parse};
use mirtv_proofs::{Checker, Options, Verdict};

/// Each reads `%x` and `%y` and gives `%r`, with `_` for their type.
const CHAINS: [&str; 4] = [
    "%p:_ = FLAGS G_FMUL %x, %y; %s:_ = FLAGS G_FADD %p, %x; %r:_ = FLAGS G_FDIV %s, %y",
    "%n:_ = FLAGS G_FNEG %x; %f:_ = FLAGS G_FMA %n, %y, %y; %r:_ = FLAGS G_FMAXNUM %f, %x",
    "%q:_ = FLAGS G_FSQRT %x; %s:_ = FLAGS G_FSIN %q; %r:_ = FLAGS G_FCANONICALIZE %s",
    "%c:_ = FLAGS G_FCEIL %x; %i:_ = G_FPTOSI %c; %f:_ = G_SITOFP %i; %r:_ = FLAGS G_FSUB %f, %y",
];
const FLUSHING: &str = "machineFunctionInfo: { mode: { fp32-input-denormals: false, fp32-output-denormals: false } }";

/// `chain` on a vector of two floats: at once, or one lane after the other.
fn function(header: &str, chain: &str, by_lanes: bool) -> Function {
    let inputs = "%x:_(<2 x s32>) = COPY $vgpr0_vgpr1; %y:_(<2 x s32>) = COPY $vgpr2_vgpr3";
    let lane = |name: &str| chain.replace(":_", ":_(s32)").replace('%', &format!("%{name}"));
    let split = "%lox:_(s32), %hix:_(s32) = G_UNMERGE_VALUES %x; %loy:_(s32), %hiy:_(s32) = G_UNMERGE_VALUES %y";
    let work = match by_lanes {
        true => format!("{split}; {}; {}; %r:_(<2 x s32>) = G_BUILD_VECTOR %lor, %hir", lane("lo"), lane("hi")),
        false => chain.replace(":_", ":_(<2 x s32>)"),
    };
    let body = format!("{inputs}; {work}; $vgpr0_vgpr1 = COPY %r").replace("; ", "\n  ");
    parse(&format!("name: f\n{header}\nbody: |\n  {body}\n"), &Target::default()).unwrap().functions.remove(0)
}

#[test]
fn splitting_a_vector_costs_no_query() {
    let mut costly = Vec::new();
    for chain in CHAINS {
        for (header, flags) in [("", ""), (FLUSHING, ""), ("", "nnan ninf"), ("", "nsz contract"), ("", "nnan reassoc")]
        {
            let (chain, queries) = (chain.replace("FLAGS", flags), tempfile::tempdir().unwrap());
            let mut options = Options::default();
            options.dump_smt = Some(queries.path().into());
            let verdict =
                Checker::new(options).check(&function(header, &chain, false), &function(header, &chain, true));
            let count = std::fs::read_dir(queries.path()).unwrap().count();
            if (&verdict, count) != (&Ok(Verdict::Proved), 0) {
                costly.push(format!("{header} {chain}: {verdict:?} after {count} queries"));
            }
        }
    }
    assert!(costly.is_empty(), "{costly:#?}");
}
