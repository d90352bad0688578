//! Each file under `cases` holds a source and a target, and its folder is the verdict or the kind of miscompile.
//! `# OPTION:` lines say `strict`, `triple NAME`, or `auto` for a case that the direct engine cannot finish.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use mirtv_ir::{Function, Globals, Target, parse};
use mirtv_proofs::{Checker, Engine, Options, Verdict};
use mirtv_semantics::Inputs;

struct Case {
    path: PathBuf,
    text: String,
    functions: Vec<Function>,
    globals: Globals,
}

fn cases() -> Vec<Case> {
    let list = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>();
    let read = |path: PathBuf| {
        let text = fs::read_to_string(&path).unwrap();
        let triple = text.lines().find_map(|line| line.strip_prefix("# OPTION: triple ")).map(Into::into);
        let module = parse(&text, &Target { triple, ..Target::default() }).unwrap();
        let globals = Globals::of(module.ir.as_deref().unwrap_or_default());
        Case { path, text, functions: module.functions, globals }
    };
    list(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases"))
        .iter()
        .flat_map(|folder| list(folder))
        .map(read)
        .collect()
}

fn case(name: &str) -> Case {
    cases().into_iter().find(|case| case.path.file_stem().unwrap() == name).unwrap()
}

fn check(case: &Case, adjust: impl FnOnce(&mut Options)) -> Verdict {
    let mut options = Options::default();
    (options.strict, options.timeout) = (case.text.contains("# OPTION: strict"), Duration::from_secs(120));
    adjust(&mut options);
    Checker::new(options)
        .check_with(&case.globals, &case.functions[0], &case.functions[1])
        .unwrap_or_else(|error| panic!("{:?}: {error}", case.path))
}

#[test]
fn each_case_gets_its_folders_verdict_from_both_engines() {
    let mut wrong = Vec::new();
    for case in cases() {
        let expected = case.path.parent().unwrap().file_name().unwrap().to_str().unwrap();
        let found = match check(&case, |_| {}) {
            Verdict::Miscompile(example) => example.kind.to_string(),
            verdict => verdict.name().to_owned(),
        };
        // One plain query finds some example, not the best kind.
        let is_wrong = ["value", "poison", "ub"].contains(&expected);
        let direct = (!case.text.contains("# OPTION: auto"))
            .then(|| check(&case, |options| options.engine = Engine::Direct).name());
        if found != expected || direct.is_some_and(|direct| direct != if is_wrong { "miscompile" } else { expected }) {
            wrong.push(format!("{:?}: {found}, and directly {direct:?}", case.path));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_counterexamples_input_gives_its_expected_values_when_run() {
    for case in ["swapped-halves", "load-moved-past-store", "swapped-phi-inputs", "one-input-in-four-billion"].map(case)
    {
        let Verdict::Miscompile(example) = check(&case, |_| {}) else { panic!("{:?}", case.path) };
        let mut inputs = Inputs::default();
        example
            .input
            .iter()
            .for_each(|(name, value)| inputs.assign(&Target::default(), &format!("{name}={value}")).unwrap());
        let [source, target] = [0, 1].map(|side| mirtv_semantics::run(&case.functions[side], &inputs).unwrap().outputs);
        let wrong = &example.differences[0];
        assert!(source.contains(&(wrong.place.clone(), wrong.expected.clone())), "{source:?}, {example:?}");
        assert!(target.contains(&(wrong.place.clone(), wrong.got.clone())), "{target:?}, {example:?}");
    }
}

#[test]
fn the_cache_is_reused_and_damage_to_it_is_only_a_miss() {
    let (folder, right, wrong) = (tempfile::tempdir().unwrap(), case("narrowed-shift"), case("shift-boundary"));
    let cached = |case| check(case, |options| options.cache = Some(folder.path().into()));
    let file = folder.path().join("lemmas-1");
    assert_eq!(cached(&right), Verdict::Proved);
    let stored = fs::read(&file).unwrap();
    assert!(!stored.is_empty());
    assert_eq!(cached(&right), Verdict::Proved);
    assert_eq!(fs::read(&file).unwrap(), stored, "a second run proves nothing anew");
    fs::write(&file, [&stored[..20], b"\xff\x00\nzz"].concat()).unwrap();
    assert_eq!(cached(&right), Verdict::Proved);
    assert_eq!(cached(&wrong).name(), "miscompile");
}

#[test]
fn a_query_that_is_too_hard_is_unknown_and_is_dumped() {
    let folder = tempfile::tempdir().unwrap();
    let verdict = check(&case("partial-products"), |options| {
        (options.engine, options.timeout) = (Engine::Direct, Duration::from_secs(1));
        options.dump_smt = Some(folder.path().into());
    });
    assert_eq!(verdict.name(), "unknown");
    let dumped = fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap();
    assert!(fs::read_to_string(dumped.path()).unwrap().contains("bvmul"));
}

#[test]
fn another_solvers_false_model_is_an_internal_error() {
    let case = case("undef-lane-filled");
    let mut options = Options::default();
    (options.engine, options.solver) =
        (Engine::Direct, Some(["echo", "sat", "((t0 #x0) (t1 #x0) (t2 #x0))"].map(String::from).into()));
    let error = Checker::new(options).check(&case.functions[0], &case.functions[1]).unwrap_err();
    assert!(error.to_string().contains("does not confirm"), "{error}");
}

#[test]
fn another_solver_reads_its_query_and_is_cut_off_when_late() {
    let case = case("undef-lane-filled");
    let verdict_by = |script: &str, seconds| {
        check(&case, |options| {
            (options.engine, options.timeout) = (Engine::Direct, Duration::from_secs(seconds));
            options.solver = Some(["sh", "-c", script].map(String::from).into());
        })
    };
    // A solver that gave no answer would be an internal error.
    assert_eq!(verdict_by("grep -q check-sat && echo unknown", 60).name(), "unknown");
    assert_eq!(verdict_by("echo unsat; sleep 300", 1).name(), "unknown");
}

#[test]
fn a_long_chain_does_not_overflow_the_stack() {
    let chain = |opcode: &str| {
        let body: String =
            (1..100_000).map(|index| format!("  %{index}:_(s32) = {opcode} %{}, %0\n", index - 1)).collect();
        function(&format!("  %0:_(s32) = COPY $vgpr0\n{body}  $vgpr0 = COPY %99999\n"))
    };
    let mut options = Options::default();
    options.timeout = Duration::from_secs(600);
    let (checker, sums) = (Checker::new(options), chain("G_ADD"));
    assert_eq!(checker.check(&sums, &sums), Ok(Verdict::Proved));
    assert_eq!(checker.check(&sums, &chain("G_SUB")).unwrap().name(), "miscompile");
}

/// The lines are what the first release stored for this case. A change to the encoding of keys would make them miss.
#[test]
fn lemmas_that_an_earlier_release_stored_are_reused() {
    let (folder, stored) = (tempfile::tempdir().unwrap(), include_str!("lemmas-1"));
    let file = folder.path().join("lemmas-1");
    fs::write(&file, stored).unwrap();
    let verdict = check(&case("missing-freeze-when-not-strict"), |options| options.cache = Some(folder.path().into()));
    assert_eq!(verdict, Verdict::Proved);
    assert_eq!(fs::read_to_string(&file).unwrap(), stored, "nothing is proved anew");
}

#[test]
fn the_direct_engine_proves_a_loop_with_no_lemma() {
    let (cache, queries) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let verdict = check(&case("loop-by-induction"), |options| {
        (options.engine, options.cache) = (Engine::Direct, Some(cache.path().into()));
        options.dump_smt = Some(queries.path().into());
    });
    assert_eq!(verdict, Verdict::Proved);
    assert_eq!(fs::read(cache.path().join("lemmas-1")).unwrap(), b"");
    assert!(fs::read_dir(queries.path()).unwrap().next().is_some());
}

#[test]
fn the_direct_engine_draws_no_input_for_a_loop_that_it_cannot_prove() {
    let verdict = check(&case("wrong-in-the-ninth-trip"), |options| options.engine = Engine::Direct);
    assert!(matches!(&verdict, Verdict::Unknown(why) if why.ends_with("; 0 inputs were tried")), "{verdict:?}");
}

/// With a look at every store for each one, this would pass the limit on terms.
#[test]
fn many_stores_from_one_base_are_proved_and_one_wrong_one_is_found() {
    let stores = |wrong: u32| {
        let store = |index: u32| {
            let offset = format!("%o{index}:_(s64) = G_CONSTANT i64 {}", 4 * index);
            let value = if index == wrong { "%y" } else { "%x" };
            format!(
                "  {offset}\n  %p{index}:_(p0) = G_PTR_ADD %p, %o{index}\n  G_STORE {value}, %p{index} :: (store (s32))\n"
            )
        };
        let inputs = "  %p:_(p0) = COPY $x0\n  %x:_(s32) = COPY $w1\n  %y:_(s32) = COPY $w2\n";
        let text = format!("name: f\nbody: |\n{inputs}{}", (1..=3000).map(store).collect::<String>());
        parse(&text, &Target::new("aarch64", "generic")).unwrap().functions.remove(0)
    };
    let mut options = Options::default();
    options.timeout = Duration::from_secs(600);
    let checker = Checker::new(options);
    assert_eq!(checker.check(&stores(0), &stores(0)), Ok(Verdict::Proved));
    assert_eq!(checker.check(&stores(0), &stores(1234)).unwrap().name(), "miscompile");
}

fn function(body: &str) -> Function {
    parse(&format!("name: f\nbody: |\n{body}"), &Target::default()).unwrap().functions.remove(0)
}

/// The marks of each step are two slices of the last one's. A walk along each path through them hangs this test.
#[test]
fn undef_that_is_folded_onto_itself_many_times_is_proved() {
    let folded = |filling: &str| {
        let mut body = format!(
            "  %x:_(s64) = COPY $vgpr0_vgpr1\n  %m:_(s64) = COPY $vgpr2_vgpr3\n  %u:_(s64) = {filling}
  %e:_(s64) = G_AND %u, %m\n  %v64:_(s64) = G_XOR %e, %x\n  %one:_(s32) = G_CONSTANT i32 1\n"
        );
        for (width, last) in (24..64).rev().map(|width| (width, width + 1)) {
            body += &format!(
                "  %h{width}:_(s{last}) = G_LSHR %v{last}, %one\n  %a{width}:_(s{width}) = G_TRUNC %h{width}
  %b{width}:_(s{width}) = G_TRUNC %v{last}\n  %v{width}:_(s{width}) = G_XOR %a{width}, %b{width}\n"
            );
        }
        function(&(body + "  %out:_(s32) = G_ZEXT %v24\n  $vgpr0 = COPY %out\n"))
    };
    let mut options = Options::default();
    options.timeout = Duration::from_secs(120);
    let verdict = Checker::new(options).check(&folded("G_IMPLICIT_DEF"), &folded("G_CONSTANT i64 -1"));
    assert_eq!(verdict, Ok(Verdict::Proved));
}
