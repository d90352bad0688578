//! The flags that a pass may leave where they do not hold: those that give poison, and those of fast math.

use mirtv_ir::{Flags, Function};

pub(crate) fn has_flags(function: &Function) -> bool {
    function.has_poison_flags() || function.insts().any(|inst| inst.flags.intersects(Flags::FAST_MATH))
}

pub(crate) fn without_flags(function: &Function) -> Function {
    let mut function = function.without_poison_flags();
    function.blocks.iter_mut().flat_map(|block| &mut block.insts).for_each(|inst| inst.flags -= Flags::FAST_MATH);
    function
}
