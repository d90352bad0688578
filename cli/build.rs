//! Tells the loader where Z3 is, and lists its functions for `src/z3_library.rs`.

#[path = "../build/rpath.rs"]
mod rpath;

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use object::{Object, ObjectSymbol};

fn main() -> Result<(), Box<dyn Error>> {
    rpath::main();
    let Some(folder) = rpath::folder() else { return Ok(()) };
    println!("cargo::rustc-env=MIRTV_Z3_FILE={}", rpath::LIBRARY);
    println!("cargo::rustc-env=MIRTV_Z3_PACKAGE={}", rpath::PACKAGE);

    let bytes = fs::read(folder.join(rpath::LIBRARY))?;
    let library = object::File::parse(&*bytes)?;
    let defined = library.dynamic_symbols().filter(|symbol| symbol.is_definition());
    let names = Vec::from_iter(defined.filter_map(|symbol| symbol.name().ok()).filter(|name| name.starts_with("Z3_")));

    let mut jumps = String::new();
    for (index, name) in names.iter().enumerate() {
        // Hidden, so that the library's calls of its own functions do not come here.
        jumps += &format!(".globl {name}\n.hidden {name}\n{name}: jmp qword ptr [rip + {{addresses}} + 8 * {index}]\n");
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("z3_names.rs"), format!("{names:?}"))?;
    fs::write(out.join("z3_jumps.s"), jumps)?;
    Ok(())
}
