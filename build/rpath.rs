//! The build script of every package that links Z3. It tells the loader where the library is, so that programs and
//! tests run from any folder: beside the program, as in a release archive, or else where it was at build time.

use std::env;
use std::path::Path;

const VARIABLE: &str = "Z3_LIBRARY_PATH_OVERRIDE";
/// The name holds the version, so an older Z3 is neither linked nor loaded by mistake.
const LIBRARY: &str = "libz3.so.5.5";

pub(crate) fn main() {
    println!("cargo::rerun-if-env-changed={VARIABLE}");
    let folder = env::var(VARIABLE).unwrap_or_default();
    if !Path::new(&folder).is_absolute() || !Path::new(&folder).join(LIBRARY).exists() {
        println!(
            "cargo::error=Z3 is missing or of another version: {VARIABLE}=`{folder}` holds no {LIBRARY}. In a \
             checkout, run `./dev setup`. Otherwise run `pip install --target DIR z3-solver==5.5.0.0` and set that \
             variable to the absolute path of DIR/z3/lib."
        );
        return;
    }
    for path in ["$ORIGIN", &folder] {
        // Unlike `-Wl,`, this does not split a path at its commas.
        for word in ["-Xlinker", "-rpath", "-Xlinker", path] {
            println!("cargo::rustc-link-arg={word}");
        }
    }
}
