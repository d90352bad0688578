//! What is refused before any `llc` runs. `true` stands in for one.

use mirtv_ir::{Function, Target};
use mirtv_llvm::{Compilation, Llc};

fn llc_with(arg: &str) -> Llc {
    Llc::new("true").unwrap().with_args([arg.to_owned()])
}

#[test]
fn an_option_that_changes_the_machine_is_refused_on_every_path() {
    let (target, ir) = (Target::new("aarch64", "generic"), "define void @f() {\n  ret void\n}\n");
    let function = Function::new("f", target.clone());
    for arg in ["-aarch64-use-tbi", "--aarch64-use-tbi=1"] {
        let llc = llc_with(arg);
        let compilation = Compilation::new(llc.clone(), ir.as_bytes(), &target, &Target::default());
        let errors = [
            llc.try_arguments(&[], &target).err(),
            llc.lower(&[], None, &[&function]).err(),
            llc.translate(ir, &target).err(),
            llc.assembly(ir.as_bytes(), &target).err(),
            compilation.and_then(|compilation| compilation.passes()).err(),
        ];
        for error in errors {
            assert!(error.as_ref().is_some_and(|error| error.message().ends_with("not modelled")), "{arg}: {error:?}");
        }
    }
}

#[test]
fn such_an_option_may_be_turned_off() {
    let assembly = llc_with("-aarch64-use-tbi=false").assembly(b"", &Target::new("aarch64", "generic"));
    assert_eq!(assembly, Ok(String::new()));
}
