//! Whether a function of `llc`'s assembly stays within itself.
//!
//! This reads the last form of the code, since any pass may add a call of the runtime library.

const CALLS: [&str; 7] = ["bl", "blr", "call", "callq", "tail", "jal", "jalr"];
/// AArch64's calls that authenticate their pointer.
const SIGNED_CALL: &str = "blra";
const SYSTEM_CALLS: [&str; 7] = ["svc", "hvc", "smc", "ecall", "syscall", "sysenter", "int"];

/// Why `function` may run other code than its own, or ask something of the system.
pub(super) fn way_out(assembly: &str, function: &str) -> Option<String> {
    let is_label = |line: &str| line.split_once(':').is_some_and(|(label, _)| label.trim_matches('"') == function);
    let mut lines = assembly.lines().skip_while(|line| !is_label(line)).peekable();
    if lines.peek().is_none() {
        return Some("it has no symbol in the compiled code".into());
    }
    lines.take_while(|line| !line.starts_with(".Lfunc_end")).find_map(way_out_of_line)
}

fn way_out_of_line(line: &str) -> Option<String> {
    let mut words = line.split_whitespace();
    let (opcode, operand) = (words.next()?, words.next().unwrap_or(""));
    // A local label, or X86's jump through a table.
    let stays = operand.starts_with(".L") || operand.starts_with('*');
    let is_jump = opcode == "b" || opcode.starts_with('j') && opcode != "jr";
    if matches!(opcode, "#APP" | "//APP") {
        Some("it has inline assembly".into())
    } else if SYSTEM_CALLS.contains(&opcode) {
        Some("it makes a system call".into())
    } else if CALLS.contains(&opcode) || opcode.starts_with(SIGNED_CALL) || is_jump && !stays {
        Some(format!("it makes a call: {opcode} {operand}"))
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(line: &str) -> Option<String> {
        way_out(&format!("e:\n\tbl\tx\n.Lfunc_end0:\nf:  # @f\n\t{line}\n.Lfunc_end1:\ng:\n\tsvc\t#0\n"), "f")
    }

    #[test]
    fn calls_of_each_kind_are_ways_out() {
        for line in ["bl\tmemcpy", "blr\tx8", "blraaz\tx8", "b\tg", "tail\tg", "callq\t*%rax", "jne\tg@PLT"] {
            assert_eq!(of(line), Some(format!("it makes a call: {}", line.replace('\t', " "))));
        }
        assert_eq!(of("ecall").unwrap(), "it makes a system call");
        assert_eq!(of("//APP").unwrap(), "it has inline assembly");
    }

    #[test]
    fn jumps_inside_and_other_functions_are_not() {
        for line in ["b\t.LBB1_2", "jne\t.LBB1_2", "jmpq\t*.LJTI1_0(,%rax,8)", "jr\ta0", "blt\ta0, a1, .LBB1_2", "ret"]
        {
            assert_eq!(of(line), None, "{line}");
        }
        assert!(way_out("ff:\n\tret\n", "f").is_some());
    }
}
