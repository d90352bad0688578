//! `llc`'s arguments, one to a word: `-name`, or `-name=value`.

/// The options that say which part of the pipeline runs.
pub(crate) const RANGE_OPTIONS: [&str; 5] = ["start-after", "start-before", "stop-after", "stop-before", "passes"];

/// An option's name, without dashes or value.
pub(crate) fn name(arg: &str) -> &str {
    arg.trim_start_matches('-').split('=').next().unwrap_or("")
}

/// The value that `option` has where it comes last.
pub(crate) fn value<'a>(args: &'a [String], option: &str) -> Option<&'a str> {
    let last = args.iter().rfind(|arg| name(arg) == option)?;
    last.split_once('=').map(|(_, value)| value)
}

/// Whether `arg` gives a flag one of LLVM's spellings of false.
pub(crate) fn turns_off(arg: &str) -> bool {
    matches!(arg.split_once('='), Some((_, "0" | "false" | "False" | "FALSE")))
}

/// Why code that is compiled with this option cannot be judged, if it is for another machine than the checker's.
pub(crate) fn why_not_modelled(arg: &str) -> Option<String> {
    (name(arg) == "aarch64-use-tbi")
        .then(|| format!("under {arg} the hardware ignores part of an address, which is not modelled"))
}
