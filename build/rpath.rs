//! The build script of every package that links Z3. It tells the loader where the library is, so that programs and
//! tests run from any folder: beside the program, as in a release archive, or else where it was at build time.

use std::path::Path;
use std::{env, fs};

const VARIABLE: &str = "Z3_LIBRARY_PATH_OVERRIDE";

fn main() {
    println!("cargo::rerun-if-env-changed={VARIABLE}");
    let Some(folder) = env::var(VARIABLE).ok().filter(|folder| holds_z3(Path::new(folder))) else {
        println!(
            "cargo::error=Z3 was not found. In a checkout, run `./dev setup`. Otherwise run `pip install --target DIR \
             z3-solver==5.5.0.0` and set {VARIABLE} to the absolute path of DIR/z3/lib."
        );
        return;
    };
    let beside = if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "macos") { "@loader_path" } else { "$ORIGIN" };
    for path in [beside, &folder] {
        // Unlike `-Wl,`, this does not split a path at its commas.
        for word in ["-Xlinker", "-rpath", "-Xlinker", path] {
            println!("cargo::rustc-link-arg={word}");
        }
    }
}

fn holds_z3(folder: &Path) -> bool {
    folder.is_absolute() && ["libz3.so", "libz3.dylib"].iter().any(|name| fs::metadata(folder.join(name)).is_ok())
}
