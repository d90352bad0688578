//! The build script of every package that links Z3. It tells the loader where the library is, so that programs and
//! tests run from any folder: beside the program, as in a release archive, or else where it was at build time.

use std::env;
use std::path::PathBuf;

const VARIABLE: &str = "Z3_LIBRARY_PATH_OVERRIDE";
/// The name holds the version, so an older Z3 is neither linked nor loaded by mistake.
pub(crate) const LIBRARY: &str = "libz3.so.5.5";
/// The Python package in which Z3's makers publish it.
pub(crate) const PACKAGE: &str = "z3-solver==5.5.0.0";

/// Where the library is, unless it is missing.
pub(crate) fn folder() -> Option<PathBuf> {
    env::var_os(VARIABLE).map(PathBuf::from).filter(|folder| folder.is_absolute() && folder.join(LIBRARY).exists())
}

pub(crate) fn main() {
    println!("cargo::rerun-if-env-changed={VARIABLE}");
    let Some(folder) = folder() else {
        let folder = env::var(VARIABLE).unwrap_or_default();
        println!(
            "cargo::error=Z3 is missing or of another version: {VARIABLE}=`{folder}` holds no {LIBRARY}. In a \
             checkout, run `./dev setup`. Otherwise run `pip install --target DIR {PACKAGE}` and set that \
             variable to the absolute path of DIR/z3/lib."
        );
        return;
    };
    for path in ["$ORIGIN", &folder.to_string_lossy()] {
        // Unlike `-Wl,`, this does not split a path at its commas.
        for word in ["-Xlinker", "-rpath", "-Xlinker", path] {
            println!("cargo::rustc-link-arg={word}");
        }
    }
}
