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

/// The verdict, unless it is `proved` with no query.
fn costly_verdict(source: &Function, target: &Function) -> Option<String> {
    let (queries, mut options) = (tempfile::tempdir().unwrap(), Options::default());
    options.dump_smt = Some(queries.path().into());
    let verdict = Checker::new(options).check(source, target);
    let count = std::fs::read_dir(queries.path()).unwrap().count();
    ((&verdict, count) != (&Ok(Verdict::Proved), 0)).then(|| format!("{verdict:?} after {count} queries"))
}

#[test]
fn selecting_an_instruction_costs_no_query() {
    let function = |inst: &str| {
        let body =
            format!("%x:vgpr_32(s32) = COPY $vgpr0\n  %y:vgpr_32(s32) = COPY $vgpr1\n  {inst}\n  $vgpr0 = COPY %r");
        parse(&format!("name: f\nbody: |\n  {body}\n"), &Target::default()).unwrap().functions.remove(0)
    };
    for (generic, selected) in
        [("G_FADD", "V_ADD"), ("G_FSUB", "V_SUB"), ("nnan G_FMUL", "V_MUL"), ("G_FMINNUM_IEEE", "V_MIN")]
    {
        let source = function(&format!("%r:_(s32) = {generic} %x, %y"));
        let target = function(&format!("%r:vgpr_32 = {selected}_F32_e32 %x, %y, implicit $mode, implicit $exec"));
        assert_eq!(costly_verdict(&source, &target), None, "{generic}");
    }
}

#[test]
fn splitting_a_vector_costs_no_query() {
    for chain in CHAINS {
        for (header, flags) in [("", ""), (FLUSHING, ""), ("", "nnan ninf"), ("", "nsz contract"), ("", "nnan reassoc")]
        {
            let chain = chain.replace("FLAGS", flags);
            let verdict = costly_verdict(&function(header, &chain, false), &function(header, &chain, true));
            assert_eq!(verdict, None, "{header} {chain}");
        }
    }
}
