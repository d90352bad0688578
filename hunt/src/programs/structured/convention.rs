//! How the targets whose calls are modelled spell them.

pub(crate) struct Convention {
    pub stack_pointer: &'static str,
    link: &'static str,
    /// Each register for arguments, by its name for an integer and for a pointer. The first also takes the result.
    registers: &'static [(&'static str, &'static str)],
    /// The usual one first.
    pub masks: &'static [&'static str],
    /// Each kind of call's opcode, with a function's name and with an address.
    calls: [&'static str; 2],
    tail_calls: [&'static str; 2],
    /// What stands before a callee's name, and after the callee of a tail call.
    callee_flags: &'static str,
    tail_operands: &'static str,
    /// The `kind` of its jump tables.
    pub table_entry: &'static str,
}

pub(super) const AARCH64: Convention = Convention {
    stack_pointer: "sp",
    link: "lr",
    registers: &[("w0", "x0"), ("w1", "x1"), ("w2", "x2")],
    masks: &["csr_aarch64_aapcs", "csr_aarch64_aapcs_thisreturn"],
    calls: ["BL", "BLR"],
    tail_calls: ["TCRETURNdi", "TCRETURNri"],
    callee_flags: "",
    tail_operands: ", 0, csr_aarch64_aapcs",
    table_entry: "block-address",
};

pub(super) const RISCV: Convention = Convention {
    stack_pointer: "x2",
    link: "x1",
    registers: &[("x10", "x10"), ("x11", "x11"), ("x12", "x12")],
    masks: &["csr_ilp32d_lp64d", "csr_ilp32_lp64"],
    calls: ["PseudoCALL", "PseudoCALLIndirect"],
    tail_calls: ["PseudoTAIL", "PseudoTAILIndirect"],
    callee_flags: "target-flags(riscv-call) ",
    tail_operands: "",
    table_entry: "custom32",
};

impl Convention {
    pub(crate) fn register_count(&self) -> usize {
        self.registers.len()
    }

    pub(crate) fn integer_register(&self, position: usize) -> &'static str {
        let (integer, _) = self.registers[position];
        integer
    }

    pub(crate) fn pointer_register(&self, position: usize) -> &'static str {
        let (_, pointer) = self.registers[position];
        pointer
    }

    /// What opens the frame of a call that has so many bytes of arguments on the stack, and what closes it.
    pub(crate) fn frame(&self, bytes: u32) -> [String; 2] {
        let pointer = self.stack_pointer;
        ["DOWN", "UP"].map(|way| format!("ADJCALLSTACK{way} {bytes}, 0, implicit-def ${pointer}, implicit ${pointer}"))
    }

    /// `callee` is a register, or a name with its `@` or `&`.
    pub(crate) fn call(&self, callee: &str, arguments: &[&str], result: Option<&str>) -> String {
        let head = self.head(self.calls, callee);
        let result = result.map(|name| format!(", implicit-def ${name}"));
        let (mask, link) = (self.masks[0], self.link);
        format!("{head}, {mask}, implicit-def ${link}{}{}", self.uses(arguments), result.unwrap_or_default())
    }

    pub(crate) fn tail_call(&self, callee: &str, arguments: &[&str]) -> String {
        format!("{}{}{}", self.head(self.tail_calls, callee), self.tail_operands, self.uses(arguments))
    }

    fn head(&self, [direct, indirect]: [&str; 2], callee: &str) -> String {
        if callee.starts_with(['@', '&']) {
            format!("{direct} {}{callee}", self.callee_flags)
        } else {
            format!("{indirect} {callee}")
        }
    }

    fn uses(&self, arguments: &[&str]) -> String {
        [self.stack_pointer].iter().chain(arguments).map(|name| format!(", implicit ${name}")).collect()
    }
}
