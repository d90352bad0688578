//! Bad usage and bad input: one clear message, nothing on standard output, and exit status 2.

use std::fs::File;

use crate::harness::{Folder, function};

#[test]
fn each_fault_gets_one_message() {
    let good = function("f", "%r:_(s32) = G_ADD %x, %y");
    let stating = |triple: &str| format!("--- |\n  target triple = \"{triple}\"\n...\n{good}");
    let folder = Folder::new();
    folder.write("good.mir", &good).write("other.mir", good.replace("name: f", "name: g"));
    folder.write("legal.mir", good.replace("body", "legalized: true\nbody"));
    folder.write("empty.mir", "").write("folder/notes.txt", "").write("binary.mir", [0xff, 0xfe, 0, 1]);
    folder.write("typed.mir", function("f", "%r:_(s16) = G_ADD %x, %y"));
    folder.write("syntax.mir", function("f", "%r:_(s4000000000) = G_ZEXT %x"));
    folder.write("arm.mir", stating("aarch64")).write("gpu.mir", stating("amdgcn"));
    File::create(folder.path("huge.mir")).unwrap().set_len(1 << 30).unwrap();
    for (args, message) in [
        ("check good.mir none.mir", "cannot read none.mir: No such file"),
        ("check good.mir folder", "cannot read folder: Is a directory"),
        ("check good.mir huge.mir", "over the limit of 256 MiB"),
        ("check empty.mir good.mir", "empty.mir: the file holds no function"),
        ("check good.mir binary.mir", "binary.mir:1:"),
        ("check good.mir other.mir", "no function name in common"),
        ("check legal.mir good.mir", "are BEFORE and AFTER swapped?"),
        ("check arm.mir gpu.mir", "arm.mir is for aarch64, but gpu.mir is for amdgcn"),
        ("check good.mir typed.mir", "typed.mir:7:5: in function f, `%r:_(s16) = G_ADD %x, %y`: the types s16 and s32"),
        ("check syntax.mir good.mir", "syntax.mir:7:10: a type must have 1 to 131072 bits\n    %r:_(s4"),
        ("check - -", "only one file can be standard input"),
        ("check good.mir examples/kernel.ll", "this is LLVM IR"),
        ("check good.mir good.mir --timeout 0", "positive number of seconds"),
        ("check good.mir good.mir --jobs 0", "--jobs"),
        ("check good.mir good.mir --cpu tahit", "unknown CPU `tahit`"),
        ("check good.mir good.mir --solver ''", "--solver needs a program"),
        ("check good.mir good.mir --cache good.mir", "cannot make the folder good.mir"),
        ("lower good.mir --cpu gfx9z", "gfx9z"),
        ("lower good.mir --cpu gfx1100", "for others, use --llc"),
        ("lower good.mir --passes legaliser", "no built-in pass `legaliser`"),
        ("lower good.mir --llc ./none", "cannot run `./none`: No such file"),
        ("lit good.mir", "--llc"),
        ("lit folder --llc true", "folder holds no .mir or .ll file"),
        ("lit empty.mir --llc true", "nothing to check"),
        ("lit good.mir --llc true --known none.txt", "cannot read none.txt"),
    ] {
        let ran = folder.run(args).exits(2);
        assert!(ran.stderr.contains(message), "{args}: {}", ran.stderr);
        assert_eq!((ran.stderr.matches("error: ").count(), &*ran.stdout), (1, ""), "{args}: {}", ran.stderr);
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_z3_that_cannot_be_loaded_gets_our_own_message() {
    use crate::harness::{PROGRAM, Ran};

    let folder = Folder::new();
    // The file beside the program comes before the one that the build found.
    Ran::of(folder.command("install").args([PROGRAM, "mirtv"])).exits(0);
    folder.write("libz3.so.5.5", "");
    let run = |args: &[&str]| Ran::of(folder.command("env").arg("./mirtv").args(args));
    let ran = run(&["check", "examples/ubfx.mir", "examples/ubfx.mir"]).exits(2);
    ran.says("error: cannot load the solver Z3: ").says("pip install --target DIR z3-solver==");
    run(&["--version"]).exits(0).says("Z3 not found");
    run(&["verify", "--help"]).exits(0);
}
