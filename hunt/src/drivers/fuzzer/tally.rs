//! Adds up a fuzz target's records, and words the line of progress and the summary.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::mem;
use std::time::Duration;

use super::record::Record;
use crate::Counts;

const WIDTH: usize = 100;
const LABEL_WIDTH: usize = 14;
const MAX_OPCODES: usize = 16;

#[derive(Default)]
pub(super) struct Tally {
    verdicts: Counts,
    /// Whether each rule has fired.
    rules: BTreeMap<String, bool>,
    opcodes: BTreeMap<String, OpcodeCounts>,
    opcodes_in_hand: String,
    own_totals: Option<String>,
}

/// The programs that hold one opcode.
#[derive(Default)]
struct OpcodeCounts {
    all: u64,
    unknown: u64,
}

impl Tally {
    pub(super) fn add(&mut self, record: Record) {
        match record {
            Record::Rule(name) => {
                self.rules.insert(name.into(), false);
            }
            Record::Fired(name) => {
                self.rules.insert(name.into(), true);
            }
            Record::Opcodes(names) => self.opcodes_in_hand = names.into(),
            Record::Verdict(verdict) => {
                self.verdicts.add(verdict, 1);
                for opcode in mem::take(&mut self.opcodes_in_hand).split_whitespace() {
                    let programs = self.opcodes.entry(opcode.into()).or_default();
                    programs.all += 1;
                    programs.unknown += u64::from(verdict == "unknown");
                }
            }
            Record::Totals(text) => self.own_totals = Some(text.into()),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.verdicts.total() == 0 && self.own_totals.is_none()
    }

    /// Scripts read this line.
    pub(super) fn progress(&self, elapsed: Duration) -> String {
        if let Some(totals) = &self.own_totals {
            return format!("mirtv: {totals}");
        }
        let programs = self.verdicts.total();
        let rate = programs as f64 / elapsed.as_secs_f64();
        format!("mirtv: {programs} programs, {rate:.0} a second: {}", self.verdicts)
    }

    /// The rows under the last line of progress. Those with nothing to say are left out.
    pub(super) fn summary(&self) -> String {
        let verdicts: Vec<_> = self.verdicts.iter().map(|(name, count)| format!("{count} {name}")).collect();
        [row("verdicts", &verdicts), self.rule_rows(), row("unknown with", &self.unknown_opcodes())].concat()
    }

    fn rule_rows(&self) -> String {
        let unfired: Vec<_> = self.rules.iter().filter(|(_, fired)| !**fired).map(|(name, _)| name.clone()).collect();
        match self.rules.len() - unfired.len() {
            // This target lowers nothing.
            0 => String::new(),
            fired => row("rules", &[format!("{fired} of {} fired", self.rules.len())]) + &row("never fired", &unfired),
        }
    }

    fn unknown_opcodes(&self) -> Vec<String> {
        let mut opcodes: Vec<_> = self.opcodes.iter().filter(|(_, programs)| programs.unknown > 0).collect();
        opcodes.sort_by_key(|(_, programs)| (Reverse(programs.unknown), programs.all));
        let shown = opcodes.iter().take(MAX_OPCODES);
        let mut items: Vec<_> = shown.map(|(name, it)| format!("{name} {} of {}", it.unknown, it.all)).collect();
        if opcodes.len() > MAX_OPCODES {
            items.push(format!("and {} more", opcodes.len() - MAX_OPCODES));
        }
        items
    }
}

/// A label and its items, on as many lines as they need.
fn row(label: &str, items: &[String]) -> String {
    let Some((first, others)) = items.split_first() else { return String::new() };
    let mut full_lines = String::new();
    let mut line = format!("  {label:LABEL_WIDTH$}{first}");
    for item in others {
        if line.len() + ", ,".len() + item.len() > WIDTH {
            full_lines += &format!("{line},\n");
            line = format!("  {:LABEL_WIDTH$}{item}", "");
        } else {
            line += &format!(", {item}");
        }
    }
    format!("{full_lines}{line}\n")
}

#[cfg(test)]
mod tests {
    use super::Record::{Fired, Opcodes, Rule, Totals, Verdict};
    use super::*;

    fn tally(records: &[Record]) -> Tally {
        let mut tally = Tally::default();
        records.iter().for_each(|record| tally.add(*record));
        tally
    }

    #[test]
    fn the_summary_has_verdicts_rules_and_the_opcodes_of_unknowns() {
        let rules = [Rule("widen"), Rule("narrow"), Rule("lower"), Fired("narrow")];
        let unknown = [Opcodes("G_ADD G_MUL"), Verdict("unknown"), Opcodes("G_MUL"), Verdict("unknown")];
        let proved = [Opcodes("G_ADD G_OR"), Verdict("proved"), Opcodes("G_ADD"), Verdict("proved")];
        let tally = tally(&[rules, unknown, proved].concat());
        let progress = tally.progress(Duration::from_secs(2));
        assert_eq!(progress, "mirtv: 4 programs, 2 a second: 50.0% proved, 50.0% unknown");
        let expected = [
            "  verdicts      2 proved, 2 unknown",
            "  rules         1 of 3 fired",
            "  never fired   lower, widen",
            "  unknown with  G_MUL 2 of 2, G_ADD 1 of 3",
        ];
        assert_eq!(tally.summary().lines().collect::<Vec<_>>(), expected);
    }

    #[test]
    fn a_target_that_lowers_nothing_lists_no_rules() {
        assert_eq!(tally(&[Rule("widen"), Verdict("valid")]).summary(), "  verdicts      1 valid\n");
    }

    #[test]
    fn a_target_may_word_its_own_progress() {
        let tally = tally(&[Totals("1 program"), Totals("2 programs")]);
        assert_eq!(tally.progress(Duration::from_secs(1)), "mirtv: 2 programs");
        assert_eq!(tally.summary(), "");
    }

    #[test]
    fn a_long_row_wraps_and_loses_nothing() {
        let items: Vec<_> = (0..50).map(|index| format!("rule{index}")).collect();
        let text = row("label", &items);
        assert!(text.lines().count() > 1 && text.lines().all(|line| line.len() <= WIDTH), "{text}");
        assert_eq!(text.split_whitespace().skip(1).collect::<Vec<_>>().join(" "), items.join(", "));
    }
}
