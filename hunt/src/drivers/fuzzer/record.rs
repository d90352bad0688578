//! What a fuzz target tells the process that watches it: lines on standard error, among libFuzzer's own.
//!
//! Each program's records are written before the next program starts, so the watcher's figures are whole however the
//! target ends.

use std::io::{self, Write};
use std::sync::LazyLock;
use std::{env, mem};

use mirtv_ir::{Function, Inst, Op};
use mirtv_passes::Fired;
use rustc_hash::FxHashSet;

/// Set for a target whose standard error a watcher reads.
pub(super) const WATCHED: &str = "MIRTV_WATCHED";
const MARK: &str = "mirtv-record\t";

/// One line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Record<'a> {
    /// A rule that the passes have.
    Rule(&'a str),
    /// A rule that fired for the first time.
    Fired(&'a str),
    /// The opcodes of the program in hand, each once, with spaces between them.
    Opcodes(&'a str),
    /// The verdict on the program in hand.
    Verdict(&'a str),
    /// The line of progress of a target that keeps its own totals.
    Totals(&'a str),
}

impl Record<'_> {
    pub(super) fn parse(line: &str) -> Option<Record<'_>> {
        match line.strip_prefix(MARK)?.trim_end_matches('\n').split_once('\t')? {
            ("rule", name) => Some(Record::Rule(name)),
            ("fired", name) => Some(Record::Fired(name)),
            ("opcodes", names) => Some(Record::Opcodes(names)),
            ("verdict", name) => Some(Record::Verdict(name)),
            ("totals", text) => Some(Record::Totals(text)),
            _ => None,
        }
    }

    fn append_to(self, lines: &mut String) {
        let (kind, text) = match self {
            Record::Rule(name) => ("rule", name),
            Record::Fired(name) => ("fired", name),
            Record::Opcodes(names) => ("opcodes", names),
            Record::Verdict(name) => ("verdict", name),
            Record::Totals(text) => ("totals", text),
        };
        lines.extend([MARK, kind, "\t", text, "\n"]);
    }

    pub(crate) fn send(self) {
        let mut line = String::new();
        self.append_to(&mut line);
        send(&line);
    }
}

pub(crate) fn is_watched() -> bool {
    static IS_WATCHED: LazyLock<bool> = LazyLock::new(|| env::var_os(WATCHED).is_some());
    *IS_WATCHED
}

/// In one system call, which `eprint!` does not promise.
pub(super) fn send(lines: &str) {
    // Only a watcher that is gone makes this fail, and SIGPIPE then ends the target.
    io::stderr().write_all(lines.as_bytes()).ok();
}

/// Collects the records of the program in hand.
pub(super) struct Recorder {
    lines: String,
    unfired: FxHashSet<&'static str>,
}

impl Recorder {
    pub(super) fn new(rules: impl IntoIterator<Item = &'static str>) -> Recorder {
        let mut recorder = Recorder { lines: String::new(), unfired: rules.into_iter().collect() };
        for rule in &recorder.unfired {
            Record::Rule(rule).append_to(&mut recorder.lines);
        }
        recorder
    }

    pub(super) fn lowered(&mut self, source: &Function, fired: &[Vec<Fired>]) {
        for fired in fired.iter().flatten() {
            if self.unfired.remove(fired.rule) {
                Record::Fired(fired.rule).append_to(&mut self.lines);
            }
        }
        // Nearly every program has copies and constants, so they tell nothing about why one is unknown.
        let mut ops: Vec<Op> = source.insts().filter_map(Inst::op).collect();
        ops.retain(|op| !matches!(op, Op::Copy | Op::Constant));
        ops.sort_unstable();
        ops.dedup();
        let names: Vec<&str> = ops.into_iter().map(Op::name).collect();
        Record::Opcodes(&names.join(" ")).append_to(&mut self.lines);
    }

    /// Ends the program in hand, and gives its lines.
    pub(super) fn finish(&mut self, verdict: &str) -> String {
        Record::Verdict(verdict).append_to(&mut self.lines);
        mem::take(&mut self.lines)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_reads_back_as_it_was_written() {
        let records = [
            Record::Rule("narrow add"),
            Record::Fired("narrow add"),
            Record::Opcodes("G_ADD G_MUL"),
            Record::Opcodes(""),
            Record::Verdict("proved"),
            Record::Totals("3 programs (100.0% proved)"),
        ];
        for record in records {
            let mut line = String::new();
            record.append_to(&mut line);
            assert_eq!(Record::parse(&line), Some(record));
        }
        assert_eq!(Record::parse("verdict\tproved\n"), None);
    }
}
