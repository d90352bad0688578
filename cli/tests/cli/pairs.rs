//! Pairs of files on which it is easy to give a wrong verdict. Each folder under `tests/pairs` holds `before.mir` or
//! `before.ll`, `after.mir` and `case.json`: the arguments, the verdicts that are right for each function, and why (model-labelled).

use std::fs;

use serde_json::Value;

use crate::harness::{Folder, Ran, root};

#[test]
fn each_pair_gets_an_accepted_verdict_from_both_engines() {
    let (folder, mut wrong) = (Folder::new(), Vec::new());
    for pair in root().join("cli/tests/pairs").read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let case: Value = serde_json::from_str(&fs::read_to_string(pair.join("case.json")).unwrap()).unwrap();
        let words =
            |key: &str| case[key].as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect::<Vec<_>>();
        let before = Some(pair.join("before.ll")).filter(|path| path.exists()).unwrap_or(pair.join("before.mir"));
        for engine in ["auto", "direct"] {
            let mut command = folder.mirtv(&format!("check --json --timeout 120 --engine {engine}"));
            let ran = Ran::of(command.args(words("arguments")).args([&before, &pair.join("after.mir")]));
            let verdicts = ran.column("verdict");
            if verdicts.is_empty() || verdicts.iter().any(|verdict| !words("accept").contains(&verdict.as_str())) {
                wrong.push(format!("{} by {engine}: {}{}", pair.display(), ran.stdout, ran.stderr));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
