//! A miscompile as text: the input, the wrong bits, and both functions with each result beside its instruction.
//! A float is shown as its bits and its number. Of a large function, only the path and an [`excerpt`] are shown.

use std::fmt::Write;

use mirtv_hunt::finding::Line;
use mirtv_hunt::pipeline::{Confirmation, Floats, Numbers};
use mirtv_ir::{BlockId, Function};
use mirtv_proofs::{Counterexample, Difference};

use crate::output::{BAD, GOOD, VALUE, plain};
use crate::{excerpt, path};

/// Values line up in one column, which an instruction longer than this does not push further out.
const WIDEST_INSTRUCTION: usize = 80;
/// A pair is large from so many instructions on. One of the source's may expand to hundreds.
const LARGE_SOURCE: usize = 150;
const LARGE_TARGET: usize = 1000;
/// How many inputs and wrong places are shown of a large pair.
const MOST_INPUTS: usize = 24;
const MOST_PLACES: usize = 6;

/// The lines that follow a miscompile's heading.
pub(crate) fn miscompile(
    example: &Counterexample,
    source: &Function,
    target: &Function,
    notes: &[String],
    confirmation: Option<&Confirmation>,
) -> String {
    let mut text = String::from("\n");
    let floats = Floats::of(source, Some(target));
    let numbers = floats.numbers(example);
    let input = |(name, value): &(String, String)| {
        format!("{} = {}", plain(name), Numbers::beside(value, numbers.input.get(name)))
    };
    let is_large = source.insts().count() >= LARGE_SOURCE || target.insts().count() >= LARGE_TARGET;
    let [most_inputs, most_places] = if is_large { [MOST_INPUTS, MOST_PLACES] } else { [usize::MAX; 2] };
    let inputs = example.input.iter().take(most_inputs).map(input).chain(rest(example.input.len(), most_inputs));
    rows(&mut text, "input", inputs.chain(example.input.is_empty().then(|| "any".to_owned())));
    let (rules, places): (Vec<_>, Vec<_>) =
        example.differences.iter().partition(|it| it.place == Difference::BEHAVIOUR);
    rows(&mut text, "violates", rules.iter().map(|rule| format!("the rule \"{BAD}{}{BAD:#}\"", rule.expected)));
    for difference in places.iter().take(most_places) {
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
    rows(&mut text, "also wrong", rest(places.len(), most_places));
    rows(&mut text, "note", notes.iter().map(|note| plain(note)));
    for (label, lines) in confirmation.into_iter().flat_map(crate::confirmation::rows) {
        rows(&mut text, label, lines);
    }
    let traces = [floats.source_trace(&example.source_trace), floats.target_trace(&example.target_trace)];
    let [before, after] = if is_large {
        let lines = excerpt::choose(example, source, target);
        [
            part_of(source, &example.source_path, &lines[0], &traces[0], None),
            part_of(target, &example.target_path, &lines[1], &traces[1], example.first_wrong),
        ]
    } else {
        [listing(source, &traces[0], None), listing(target, &traces[1], example.first_wrong)]
    };
    format!("{text}\n  before:\n{before}\n  after:\n{after}")
}

/// The row that stands for what is not shown, if anything.
fn rest(count: usize, shown: usize) -> Option<String> {
    (count > shown).then(|| format!("… and {} more, which --json lists", count - shown))
}

/// The path through a function, and some of its lines.
fn part_of(
    function: &Function,
    path: &[BlockId],
    lines: &excerpt::Lines,
    trace: &[Vec<String>],
    first_wrong: Option<usize>,
) -> String {
    let mut text = String::new();
    rows(&mut text, " path", path::lines(path).into_iter().filter(|_| function.blocks.len() > 1));
    rows(&mut text, " shown", [format!("{} of {} instructions", lines.len(), function.insts().count())]);
    text + &listing_of(function, |line| lines.contains(&line), trace, first_wrong)
}

/// Rows under one label.
fn rows(text: &mut String, mut label: &str, rows: impl IntoIterator<Item = String>) {
    for row in rows {
        let _ = writeln!(text, "  {:<12}{row}", std::mem::take(&mut label));
    }
}

/// A function's instructions. `trace` holds the results of each, in the order of [`Function::insts`].
pub(crate) fn listing(function: &Function, trace: &[Vec<String>], first_wrong: Option<usize>) -> String {
    listing_of(function, |_| true, trace, first_wrong)
}

/// A block is left out if all its lines are, and `…` stands for those that are left out between two of one block.
fn listing_of(
    function: &Function,
    is_shown: impl Fn(usize) -> bool,
    trace: &[Vec<String>],
    first_wrong: Option<usize>,
) -> String {
    let lines = function.display_insts();
    let is_whole = (0..lines.len()).all(&is_shown);
    let widths = lines.iter().enumerate().filter(|(index, _)| is_shown(*index)).map(|(_, line)| line.len());
    let width = widths.filter(|width| *width <= WIDEST_INSTRUCTION).max().unwrap_or(0);
    let mut lines = lines.iter().enumerate();
    let mut text = String::new();
    for block in &function.blocks {
        let shown: Vec<_> = lines.by_ref().take(block.insts.len()).filter(|(index, _)| is_shown(*index)).collect();
        if function.blocks.len() > 1 && (is_whole || !shown.is_empty()) {
            let _ = writeln!(text, "   bb.{}:", block.id.0);
        }
        for (place, &(index, line)) in shown.iter().enumerate() {
            text.extend((place > 0 && !is_shown(index - 1)).then_some("    …\n"));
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
