//! What the generator, the mutator and the reducer make is valid for LLVM.

use std::fs;
use std::process::Command;

use mirtv_frontend::syntax::Function;
use mirtv_ir::Target;

use super::edits::edits;
use crate::IrGenerator;
use crate::programs::dice::Seeded;
use crate::programs::ir::mutate::detached;
use crate::programs::ir::{self, edit};

/// What generated programs lack: a loop, unnamed values, attributes, metadata, a global and a named type.
const USERS: &str = r#"
%pair = type { i32, i32 }
@g = global i32 0
define internal fastcc i32 @sum(ptr nocapture %0, i32 %1) #0 {
  br label %3
3:
  %4 = phi i32 [ 0, %2 ], [ %8, %3 ]
  %5 = phi i32 [ %1, %2 ], [ %9, %3 ]
  %6 = getelementptr inbounds [4 x i32], ptr %0, i64 0, i32 %5
  %7 = load i32, ptr %6, align 4, !range !0
  %8 = tail call i32 @llvm.umax.i32(i32 %4, i32 %7) #0
  %9 = add nsw i32 %5, -1
  %10 = icmp eq i32 %9, 0
  br i1 %10, label %11, label %3
11:
  ret i32 %8
}
define i32 @global() {
  %x = load i32, ptr @g
  ret i32 %x
}
define i32 @named(%pair %p) {
  %x = extractvalue %pair %p, 0
  ret i32 %x
}
declare i32 @llvm.umax.i32(i32, i32)
attributes #0 = { nounwind }
!0 = !{i32 0, i32 9}
"#;

#[track_caller]
fn assert_valid(functions: impl IntoIterator<Item = Function>) {
    let named = functions.into_iter().enumerate().map(|(at, it)| Function { name: format!("f{at}").into(), ..it });
    let (text, file) = (ir::module(&Vec::from_iter(named)), tempfile::NamedTempFile::new().unwrap());
    mirtv_frontend::parse(&text).unwrap();
    fs::write(&file, text).unwrap();
    let output = Command::new("opt-22").args(["-passes=verify", "-disable-output"]).arg(file.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn programs_their_mutants_and_their_reductions_are_valid() {
    if crate::common::llc().is_none() {
        return;
    }
    for triple in ["x86_64", "amdgcn"] {
        let generator = IrGenerator::new(Target { triple: Some(triple.into()), ..Target::default() }).unwrap();
        let users = detached(&mirtv_frontend::parse(USERS).unwrap(), generator.target.arch());
        assert_eq!(Vec::from_iter(users.iter().map(|it| it.name.as_str())), ["sum"]);
        let mut parents: Vec<Function> = (0..3000).map(|number| generator.seeded(1, number)).collect();
        parents.extend(std::iter::repeat_n(users[0].clone(), 200));
        let mutant = |(parent, number)| generator.mutant(parent, &mut Seeded::new(2, number));
        let mutants: Vec<Function> = parents.iter().zip(0..).map(mutant).collect();
        assert!(parents.iter().zip(&mutants).filter(|(parent, mutant)| parent == mutant).count() < 200);
        let reductions: Vec<Function> = mutants.iter().step_by(16).flat_map(edits).map(edit::tidied).collect();
        assert_valid(parents.into_iter().chain(mutants).chain(reductions));
    }
}
