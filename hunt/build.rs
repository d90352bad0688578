//! Tells the loader where Z3 is, and lists the reproducers of the manual's findings for `triage/finding/listed.rs`.

#[path = "../build/rpath.rs"]
mod rpath;

use std::path::{Path, PathBuf};
use std::{env, fs, io};

const FINDINGS: &str = "../docs/findings";

fn main() -> io::Result<()> {
    rpath::main();
    println!("cargo::rerun-if-changed={FINDINGS}");
    let mut paths: Vec<PathBuf> = fs::read_dir(FINDINGS)?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
    paths.retain(|path| path.extension().is_some_and(|it| it == "mir" || it == "ll"));
    paths.sort();
    let mut rows = String::new();
    for path in paths {
        rows += &format!("({:?}, {:?}),\n", path.file_name().unwrap_or_default(), fs::read_to_string(&path)?);
    }
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("listed.rs"), format!("&[\n{rows}]\n"))
}
