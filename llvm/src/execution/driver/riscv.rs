//! The driver for RISC-V. `gp` holds the address of its data, which is free as the linker does not relax.

use super::{
    CALL, DATA, ENTRY, GENERIC_CALLS, HANDLER, SIGNAL, STACK_POINTER, STEP_BYTES, STEP_FAILED, Slot, SystemCalls, lines,
};

/// The widest come first, so that each is aligned.
pub(super) fn registers(word_bytes: usize) -> Vec<(String, usize)> {
    let floats = (0..32).map(|number| (format!("f{number}"), 8));
    floats.chain((5..32).map(|number| (format!("x{number}"), word_bytes))).collect()
}

pub(super) fn assembly(slots: &[Slot], word_bytes: usize) -> String {
    let SystemCalls { read, exit, .. } = GENERIC_CALLS;
    let (load_word, store_word) = if word_bytes == 4 { ("lw", "sw") } else { ("ld", "sd") };
    let each = |of_float: &str, of_word: &str| {
        lines(slots, |slot| {
            let opcode = if slot.name.starts_with('f') { of_float } else { of_word };
            format!("{opcode} {}, {}(gp)", slot.name, slot.address() - DATA)
        })
    };
    let (load, store, signal) = (each("fld", load_word), each("fsd", store_word), SIGNAL - DATA);
    format!(
        "
        {HANDLER}:
                li gp, {DATA}
                sw a0, {signal}(gp)
        {ENTRY}:
                li gp, {DATA}
                li sp, {STACK_POINTER}
                li a0, 0
                mv a1, gp
                li a2, {STEP_BYTES}
                li a7, {read}
                ecall
                bne a0, a2, .Lexit
                {load_word} a7, 0(gp)
                {load_word} a0, 8(gp)
                {load_word} a1, 16(gp)
                {load_word} a2, 24(gp)
                {load_word} a3, 32(gp)
                {load_word} a4, 40(gp)
                {load_word} a5, 48(gp)
                {load_word} s0, 56(gp)
                li s1, {CALL}
                beq a7, s1, .Lcall
                ecall
                beq a0, s0, {ENTRY}
                li a0, {STEP_FAILED}
        .Lexit: li a7, {exit}
                ecall
        .Lcall: fscsr zero
                mv ra, a0
                {load}
                jalr ra
                li gp, {DATA}
                {store}
                j {ENTRY}
        "
    )
}
