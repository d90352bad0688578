//! What explains a miscompile: the input, the wrong bits, and both functions with each result beside its instruction.
//! A float is shown as its bits and its number. Of a large function, only the path and an [`excerpt`] are shown.

use maud::{Markup, html};
use mirtv_hunt::page;
use mirtv_hunt::pipeline::{Checked, Floats, Numbers};
use mirtv_ir::Function;
use mirtv_proofs::{Counterexample, Difference};

use super::listing::Listing;
use super::{confirmation, excerpt};
use crate::text::{self, BAD, Fact, GOOD, plain, without_styles};

/// A pair is large from so many instructions on. One of the source's may expand to hundreds.
const LARGE_SOURCE: usize = 150;
const LARGE_TARGET: usize = 1000;
const LABEL_WIDTH: usize = 12;

pub(crate) struct Explanation<'a> {
    example: &'a Counterexample,
    numbers: Numbers,
    inputs: Shown<&'a (String, String)>,
    /// The places that hold a wrong value.
    places: Shown<&'a Difference>,
    /// What else is known of the way to the miscompile, and of running it.
    remarks: Vec<Fact>,
    before: Listing,
    after: Listing,
}

/// The first items of a list.
struct Shown<T> {
    items: Vec<T>,
    left_out: usize,
}

impl<T> Shown<T> {
    fn new(mut all: impl Iterator<Item = T>, most: usize) -> Shown<T> {
        Shown { items: all.by_ref().take(most).collect(), left_out: all.count() }
    }

    /// The line that stands for what is left out, if anything.
    fn rest(&self) -> Option<String> {
        (self.left_out > 0).then(|| format!("… and {} more, which --json lists", self.left_out))
    }
}

impl<'a> Explanation<'a> {
    pub(super) fn new(example: &'a Counterexample, source: &Function, target: &Function, checked: &Checked) -> Self {
        let floats = Floats::of(source, Some(target));
        let source_trace = floats.source_trace(&example.source_trace);
        let target_trace = floats.target_trace(&example.target_trace);
        let is_large = source.insts().count() >= LARGE_SOURCE || target.insts().count() >= LARGE_TARGET;
        let (before, after) = if is_large {
            let [source_lines, target_lines] = excerpt::choose(example, source, target);
            (
                Listing::part(source, &example.source_path, &source_lines, &source_trace, None),
                Listing::part(target, &example.target_path, &target_lines, &target_trace, example.first_wrong),
            )
        } else {
            (Listing::whole(source, &source_trace, None), Listing::whole(target, &target_trace, example.first_wrong))
        };
        let most = |of_large| if is_large { of_large } else { usize::MAX };
        let places = example.differences.iter().filter(|difference| difference.place != Difference::BEHAVIOUR);
        Explanation {
            example,
            numbers: floats.numbers(example),
            inputs: Shown::new(example.input.iter(), most(excerpt::MOST_INPUTS)),
            places: Shown::new(places, most(excerpt::MOST_PLACES)),
            remarks: remarks(checked),
            before,
            after,
        }
    }

    /// The lines that follow a miscompile's heading, each after a line break.
    pub(super) fn text(&self) -> String {
        let input = |(name, value): &&(String, String)| {
            format!("{} = {}", plain(name), Numbers::beside(value, self.numbers.input.get(name)))
        };
        let rule = |rule| format!("the rule \"{BAD}{rule}{BAD:#}\"");
        let mut facts = vec![
            Fact::new("input", self.inputs.items.iter().map(input).chain(self.other_inputs())),
            Fact::new("violates", self.broken_rules().map(rule)),
        ];
        facts.extend(self.places.items.iter().flat_map(|difference| self.wrong_place(difference)));
        facts.push(Fact::new("also wrong", self.places.rest()));
        let [facts, remarks] = [&facts, &self.remarks].map(|facts| text::table(facts, LABEL_WIDTH));
        let [before, after] = [&self.before, &self.after].map(Listing::text);
        format!("{facts}{remarks}\n\n  before:{before}\n\n  after:{after}\n")
    }

    fn wrong_place(&self, difference: &Difference) -> [Fact; 3] {
        let place = plain(&difference.place);
        let expected = plain(&Numbers::beside(&difference.expected, self.numbers.expected.get(&difference.place)));
        let got = plain(&Numbers::beside(&difference.got, self.numbers.got.get(&difference.place)));
        let under_value = " ".repeat(place.len() + " = ".len());
        [
            Fact::new("expected", [format!("{place} = {GOOD}{expected}{GOOD:#}")]),
            Fact::new("got", [format!("{place} = {BAD}{got}{BAD:#}")]),
            Fact::new("wrong bits", difference.wrong_bits.iter().map(|mask| format!("{under_value}{mask}"))),
        ]
    }

    pub(crate) fn html(&self) -> Markup {
        html! {
            table.code {
                @for (name, value) in &self.inputs.items { (page::input(name, value, &self.numbers)) }
                @if let Some(rest) = self.other_inputs() { (page::remark("input", &rest)) }
                @for rule in self.broken_rules() { (page::broken_rule(rule)) }
                @for Difference { place, expected, got, wrong_bits, .. } in &self.places.items {
                    (page::wrong_place(place, [expected, got], wrong_bits.as_deref(), &self.numbers))
                }
                @if let Some(rest) = self.places.rest() { (page::remark("also wrong", &rest)) }
            }
            table.code {
                @for fact in &self.remarks { @for line in &fact.lines { (page::remark(fact.label, &without_styles(line))) } }
            }
            div.sides { (self.before.html("Before")) (self.after.html("After")) }
        }
    }

    fn other_inputs(&self) -> Option<String> {
        if self.example.input.is_empty() { Some("any".to_owned()) } else { self.inputs.rest() }
    }

    fn broken_rules(&self) -> impl Iterator<Item = &'a str> {
        let rules = self.example.differences.iter().filter(|difference| difference.place == Difference::BEHAVIOUR);
        rules.map(|rule| rule.expected.as_str())
    }
}

fn remarks(checked: &Checked) -> Vec<Fact> {
    let mut notes = Vec::new();
    if let Some(pass) = checked.blame.as_ref().and_then(|blame| blame.already_wrong_after.as_ref()) {
        notes.push(format!("the output of {} is already wrong in a milder way", plain(pass)));
    }
    if let Some(pass) = &checked.through {
        notes.push(format!("this is the output of {}; later passes cannot be checked", plain(pass)));
    }
    let mut facts = vec![Fact::new("note", notes)];
    facts.extend(checked.confirmation.iter().flat_map(confirmation::facts));
    facts
}
