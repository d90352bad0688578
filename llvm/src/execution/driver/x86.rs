//! The driver for X86-64, which needs AVX.

use super::{CALL, ENTRY, HANDLER, SIGNAL, STACK_POINTER, STEP, STEP_BYTES, STEP_FAILED, Slot, SystemCalls, lines};

pub(super) const SYSTEM_CALLS: SystemCalls =
    SystemCalls { read: 0, write: 1, mmap: 9, munmap: 11, rt_sigaction: 13, sigaltstack: 131, setitimer: 38, exit: 60 };

/// Carry, parity, adjust, zero, sign and overflow.
const ARITHMETIC_FLAGS: u32 = 0x8d5;
/// Rounds to nearest, keeps denormals, and masks all exceptions.
const DEFAULT_MXCSR: u32 = 0x1f80;

pub(super) fn registers() -> Vec<(String, usize)> {
    let vectors = (0..16).map(|number| (format!("zmm{number}"), 32));
    let named = ["rax", "rbx", "rcx", "rdx", "rsi", "rdi", "rbp"].map(str::to_owned);
    let integers = named.into_iter().chain((8..16).map(|number| format!("r{number}")));
    vectors.chain(integers.map(|name| (name, 8))).chain([("eflags".to_owned(), 4)]).collect()
}

pub(super) fn assembly(slots: &[Slot]) -> String {
    let SystemCalls { read, exit, .. } = SYSTEM_CALLS;
    let (flags, registers) = slots.split_last().expect("the flags are last");
    let flags = flags.address();
    let move_of = |slot: &Slot| match slot.name.strip_prefix("zmm") {
        Some(number) => ("vmovdqu", format!("%ymm{number}")),
        None => ("movq", format!("%{}", slot.name)),
    };
    let load = lines(registers, |slot| {
        let (opcode, register) = move_of(slot);
        format!("{opcode} {}, {register}", slot.address())
    });
    let store = lines(registers, |slot| {
        let (opcode, register) = move_of(slot);
        format!("{opcode} {register}, {}", slot.address())
    });
    format!(
        "
        {HANDLER}:
                movl %edi, {SIGNAL}
        {ENTRY}:
                movq ${STACK_POINTER}, %rsp
                movl $0, %edi
                movl ${STEP}, %esi
                movl ${STEP_BYTES}, %edx
                movl ${read}, %eax
                syscall
                movl %eax, %edi
                cmpq ${STEP_BYTES}, %rax
                jne .Lexit
                movq {STEP}, %rax
                movq {STEP} + 8, %rdi
                movq {STEP} + 16, %rsi
                movq {STEP} + 24, %rdx
                movq {STEP} + 32, %r10
                movq {STEP} + 40, %r8
                movq {STEP} + 48, %r9
                cmpq ${CALL}, %rax
                je .Lcall
                syscall
                cmpq {STEP} + 56, %rax
                je {ENTRY}
                movl ${STEP_FAILED}, %edi
        .Lexit: movl ${exit}, %eax
                syscall
        .Lcall: fninit
                pushq ${DEFAULT_MXCSR}
                ldmxcsr (%rsp)
                movl {flags}, %eax
                andl ${ARITHMETIC_FLAGS}, %eax
                movq %rax, (%rsp)
                popfq
                {load}
                callq *{STEP} + 8
                {store}
                pushfq
                popq %rax
                andl ${ARITHMETIC_FLAGS}, %eax
                movl %eax, {flags}
                jmp {ENTRY}
        "
    )
}
