//! A miscompile as text: the input, the wrong bits, and both functions with each result beside its instruction.
//! A float is shown as its bits and its number.

use std::fmt::Write;

use mirtv_hunt::finding::Line;
use mirtv_hunt::pipeline::{Floats, Numbers};
use mirtv_ir::Function;
use mirtv_proofs::{Counterexample, Difference};

use crate::output::{BAD, GOOD, VALUE, plain};

/// Values line up in one column, which an instruction longer than this does not push further out.
const WIDEST_INSTRUCTION: usize = 80;

/// The lines that follow a miscompile's heading.
pub(crate) fn miscompile(example: &Counterexample, source: &Function, target: &Function, notes: &[String]) -> String {
    let mut text = String::from("\n");
    let floats = Floats::of(source, Some(target));
    let numbers = floats.numbers(example);
    let input = |(name, value): &(String, String)| {
        format!("{} = {}", plain(name), Numbers::beside(value, numbers.input.get(name)))
    };
    let inputs = example.input.iter().map(input);
    rows(&mut text, "input", inputs.chain(example.input.is_empty().then(|| "any".to_owned())));
    let (rules, places): (Vec<_>, Vec<_>) =
        example.differences.iter().partition(|it| it.place == Difference::BEHAVIOUR);
    rows(&mut text, "violates", rules.iter().map(|rule| format!("the rule \"{BAD}{}{BAD:#}\"", rule.expected)));
    for difference in places {
        let place = plain(&difference.place);
        let expected = Numbers::beside(&difference.expected, numbers.expected.get(&difference.place));
        let got = Numbers::beside(&difference.got, numbers.got.get(&difference.place));
        rows(&mut text, "expected", [format!("{place} = {GOOD}{}{GOOD:#}", plain(&expected))]);
        rows(&mut text, "got", [format!("{place} = {BAD}{}{BAD:#}", plain(&got))]);
        rows(
            &mut text,
            "wrong bits",
            difference.wrong_bits.iter().map(|mask| format!("{0:1$}{mask}", "", place.len() + 3)),
        );
    }
    rows(&mut text, "note", notes.iter().map(|note| plain(note)));
    text += "\n  before:\n";
    text += &listing(source, &floats.source_trace(&example.source_trace), None);
    text += "\n  after:\n";
    text + &listing(target, &floats.target_trace(&example.target_trace), example.first_wrong)
}

/// Rows under one label.
fn rows(text: &mut String, mut label: &str, rows: impl IntoIterator<Item = String>) {
    for row in rows {
        let _ = writeln!(text, "  {:<12}{row}", std::mem::take(&mut label));
    }
}

/// A function's instructions. `trace` holds the results of each, in the order of [`Function::insts`].
pub(crate) fn listing(function: &Function, trace: &[Vec<String>], first_wrong: Option<usize>) -> String {
    let lines = function.display_insts();
    let width = lines.iter().map(String::len).filter(|width| *width <= WIDEST_INSTRUCTION).max().unwrap_or(0);
    let mut lines = lines.iter().enumerate();
    let mut text = String::new();
    for block in &function.blocks {
        if function.blocks.len() > 1 {
            let _ = writeln!(text, "   bb.{}:", block.id.0);
        }
        for (index, line) in lines.by_ref().take(block.insts.len()) {
            let _ = match trace.get(index).filter(|values| !values.is_empty()) {
                Some(values) => write!(text, "    {:width$}  {VALUE}; {}{VALUE:#}", plain(line), values.join(", ")),
                None => write!(text, "    {}", plain(line)),
            };
            text.extend((first_wrong == Some(index)).then(|| format!("{BAD}{}{BAD:#}", Line::FIRST_WRONG)));
            text.push('\n');
        }
    }
    text
}
