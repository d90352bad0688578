//! Which calling convention a triple gets.

use mirtv_frontend::{Machine, Program};
use mirtv_ir::Target;

/// The registers are those of `llc-22`.
#[test]
fn each_system_of_apple_lets_a_pair_start_at_an_odd_register() {
    let program = Program::read("define i128 @f(i32 %unused, i128 %x) { ret i128 %x }").unwrap();
    let registers = |triple: &str| {
        let mut function = program.translate("f", &Machine::new(Target::new(triple, "generic"))).unwrap();
        function.blocks.remove(0).liveins
    };
    assert_eq!(registers("aarch64-unknown-linux"), ["x2", "x3"]);
    for system in ["darwin", "macosx", "ios", "tvos", "watchos", "xros", "driverkit"] {
        assert_eq!(registers(&format!("aarch64-unknown-{system}")), ["x1", "x2"], "{system}");
    }
}
