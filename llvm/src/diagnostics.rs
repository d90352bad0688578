//! What `llc` writes on standard error: why it stopped, and in which function.

const FALLBACK: &str = "used fallback path for ";
/// The reason of a verdict, where `llc` drops a function without a word.
pub(crate) const MISSING: &str = "the function is missing from llc's output";

/// Where `llc` says that it stopped.
#[derive(Debug, PartialEq)]
pub(crate) enum Place<'a> {
    Function(&'a str),
    /// A line of its input, counted from 1.
    Line(usize),
}

/// The place of a fatal error, if the message names one.
pub(crate) fn place(stderr: &str) -> Option<Place<'_>> {
    stderr.lines().find_map(|line| {
        if let Some(name) = line.strip_prefix("- function:") {
            Some(Place::Function(name.trim()))
        } else if let Some((_, name)) = line.split_once("' on function '@") {
            Some(Place::Function(name.strip_suffix('\'')?.trim_matches('"')))
        } else {
            let (_, rest) = line.split_once("<stdin>:").filter(|_| line.contains("error:"))?;
            rest.split(':').next()?.parse().ok().map(Place::Line)
        }
    })
}

/// The one line that says best why `llc` stopped, with the pass that was running.
pub(crate) fn summary(stderr: &str) -> Option<String> {
    const MARKS: [&str; 6] =
        ["*** Bad machine code", "Assertion", "UNREACHABLE", "LLVM ERROR", "error:", "Unknown command line"];
    let cause = MARKS.iter().find_map(|mark| stderr.lines().find(|line| line.contains(mark))).map(without_place);
    let pass = stderr.lines().rev().find_map(running_pass);
    match (cause, pass) {
        (Some(cause), Some(pass)) => Some(format!("{cause} (in {pass})")),
        (None, Some(pass)) => Some(format!("in {pass}")),
        (Some(cause), None) => Some(cause.to_owned()),
        (None, None) => stderr.lines().map(str::trim).find(|line| !line.is_empty()).map(str::to_owned),
    }
}

/// The pass that a line of a stack dump names, if it was at work on a function.
fn running_pass(line: &str) -> Option<&str> {
    let (_, rest) = line.split_once("Running pass '")?;
    rest.split_once("' on function").map(|(pass, _)| pass)
}

/// Why GlobalISel gave up on `function`, as the reason of a verdict.
pub(crate) fn gave_up(stderr: &str, function: &str) -> String {
    format!("llc gave up: {}", remark(stderr, function).unwrap_or("failedISel: true"))
}

pub(crate) fn unreadable(error: &mirtv_ir::Error) -> String {
    format!("llc's output cannot be read: {error}")
}

/// Whether SelectionDAG took over `function`. Its MIR need not show that.
pub(crate) fn fell_back(stderr: &str, function: &str) -> bool {
    stderr.contains(&format!("{FALLBACK}{function}\n"))
}

/// Whether an allocation failed: one of LLVM's, of the C++ library's, or of the loader's.
pub(crate) fn lacks_memory(stderr: &str) -> bool {
    ["out of memory", "std::bad_alloc", "failed to map segment"].iter().any(|mark| stderr.contains(mark))
}

/// What `-pass-remarks-missed` says of `function`.
fn remark<'a>(stderr: &'a str, function: &str) -> Option<&'a str> {
    let ending = format!(" (in function: {function})");
    // With debug information a remark names a place in the source instead, and comes just before the warning.
    let before_warning = || {
        let (before, _) = stderr.split_once(&format!("\nwarning: Instruction selection {FALLBACK}{function}\n"))?;
        before.lines().next_back().filter(|line| line.starts_with("remark: "))
    };
    let line = stderr.lines().find_map(|line| line.strip_suffix(&ending)).or_else(before_warning)?;
    Some(line.strip_prefix("remark: ").and_then(|rest| rest.split_once(": ")).map_or(line, |(_, text)| text))
}

/// `llc` only warns of a CPU that it does not know, and goes on with another.
pub(crate) fn ignores_cpu(stderr: &str, cpu: &str) -> bool {
    stderr.contains(&format!("'{cpu}' is not a recognized processor"))
}

/// Lines of `llc`'s input mean nothing to a user, who never sees that text.
fn without_place(line: &str) -> &str {
    let text = line.split_once("<stdin>:").and_then(|(_, rest)| rest.split_once(": ")).map_or(line, |(_, text)| text);
    text.rsplit_once("error: ").map_or(text, |(_, text)| text).trim_matches([' ', '*'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crash_names_its_function_and_pass() {
        let stderr = "Stack dump:\n1.\tRunning pass 'Function Pass Manager' on module '<stdin>'.\n\
                      2.\tRunning pass 'Legalizer' on function '@\"a b\"'\n";
        assert_eq!(place(stderr), Some(Place::Function("a b")));
        assert_eq!(summary(stderr).unwrap(), "in Legalizer");
    }

    #[test]
    fn a_syntax_error_names_its_line() {
        let stderr = "error: <stdin>:12:5: unknown register name 'x'\n";
        assert_eq!(place(stderr), Some(Place::Line(12)));
        assert_eq!(summary(stderr).unwrap(), "unknown register name 'x'");
    }

    #[test]
    fn a_remark_belongs_to_one_function() {
        let stderr = "remark: <unknown>:0:0: cannot select: G_FOO (in function: ff)\n";
        assert_eq!(remark(stderr, "ff"), Some("cannot select: G_FOO"));
        assert_eq!((remark(stderr, "f"), place(stderr)), (None, None));
        let stderr = "remark: a.c:1:2: cannot select: G_FOO\nwarning: Instruction selection used fallback path for g\n";
        assert_eq!((remark(stderr, "g"), remark(stderr, "f")), (Some("cannot select: G_FOO"), None));
    }
}
