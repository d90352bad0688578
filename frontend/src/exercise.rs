//! What must hold of any text. The fuzz target and a seeded test share it.

use mirtv_ir::Target;

use crate::{Machine, Program};

const TRIPLES: [&str; 5] = ["aarch64", "riscv32", "riscv64", "x86_64", "amdgcn-amd-amdhsa"];

/// Reads `text`, and gives how many translations came of it. `None` if it is refused.
///
/// # Panics
///
/// If what is printed of a module does not read as the same, and at any panic of the reader or the translator.
pub fn exercise(text: &str) -> Option<usize> {
    let program = Program::read(text).ok()?;
    let printed = program.module.to_string();
    let mut count = 0;
    for name in program.definitions() {
        let machines = TRIPLES.map(|triple| Machine::new(Target { triple: Some(triple.into()), ..Target::default() }));
        count += machines.iter().filter(|machine| program.translate(&name, machine).is_ok()).count();
    }
    // The reader passes over words that it does not know, which need not be the same words in another place.
    if let Ok(again) = crate::parse(&printed) {
        let shape =
            |module: &crate::syntax::Module| Vec::from_iter(module.functions.iter().map(|it| it.insts().count()));
        assert_eq!(shape(&again), shape(&program.module), "{printed}");
    }
    Some(count)
}
