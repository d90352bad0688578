//! The driver for AArch64. `x30` holds the address of its data.

use super::{
    CALL, DATA, ENTRY, GENERIC_CALLS, HANDLER, SIGNAL, STACK_POINTER, STEP_BYTES, STEP_FAILED, Slot, SystemCalls, lines,
};

/// The widest come first, so that each is aligned.
pub(super) fn registers() -> Vec<(String, usize)> {
    let vectors = (0..32).map(|number| (format!("q{number}"), 16));
    let integers = (0..30).map(|number| (format!("x{number}"), 8));
    vectors.chain(integers).chain([("nzcv".to_owned(), 4)]).collect()
}

pub(super) fn assembly(slots: &[Slot]) -> String {
    let SystemCalls { read, exit, .. } = GENERIC_CALLS;
    let (flags, registers) = slots.split_last().expect("the flags are last");
    let each =
        |opcode: &str| lines(registers, |slot| format!("{opcode} {}, [x30, {}]", slot.name, slot.address() - DATA));
    let (load, store) = (each("ldr"), each("str"));
    let (flags, signal) = (flags.address() - DATA, SIGNAL - DATA);
    format!(
        "
        {HANDLER}:
                mov x30, {DATA}
                str x0, [x30, {signal}]
        {ENTRY}:
                mov x30, {DATA}
                mov x0, {STACK_POINTER}
                mov sp, x0
                mov x0, 0
                mov x1, x30
                mov x2, {STEP_BYTES}
                mov x8, {read}
                svc 0
                cmp x0, {STEP_BYTES}
                b.ne .Lexit
                ldp x8, x0, [x30]
                ldp x1, x2, [x30, 16]
                ldp x3, x4, [x30, 32]
                ldp x5, x9, [x30, 48]
                cmp x8, {CALL}
                b.eq .Lcall
                svc 0
                cmp x0, x9
                b.eq {ENTRY}
                mov x0, {STEP_FAILED}
        .Lexit: mov x8, {exit}
                svc 0
        .Lcall: msr fpcr, xzr
                ldr w0, [x30, {flags}]
                msr nzcv, x0
                {load}
                ldr x30, [x30, 8]
                blr x30
                mov x30, {DATA}
                {store}
                mrs x0, nzcv
                str w0, [x30, {flags}]
                b {ENTRY}
        "
    )
}
