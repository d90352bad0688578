//! Why functions were not decided: the commonest reasons, each with a place where it arose.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use maud::{Markup, html};

use crate::text::{plain, shortened};

const MOST_ROWS: usize = 10;

/// Each verdict, and what a user can do about it.
const NEXT_STEPS: [(&str, &str); 3] = [
    ("unknown", "a longer --timeout may decide these"),
    ("unsupported", "docs/opcodes.md lists what is modelled; stopping at an earlier pass may check more"),
    ("failed", "the compiler gave no output for these, so run it on one to see its whole message"),
];

#[derive(Default)]
pub(crate) struct Reasons {
    /// By verdict, then by gist.
    rows: BTreeMap<(String, String), Row>,
}

struct Row {
    count: usize,
    /// The first of them, in full.
    example: String,
}

impl Reasons {
    /// `place` names the function, if the user can find it by that.
    pub(crate) fn add(&mut self, verdict: &str, reason: Option<&str>, place: Option<&str>) {
        let Some(reason) = reason else { return };
        let example = || match place {
            Some(place) => plain(&format!("{} [{place}]", shortened(reason))),
            None => plain(&shortened(reason)),
        };
        self.rows
            .entry((verdict.to_owned(), gist(reason)))
            .or_insert_with(|| Row { count: 0, example: example() })
            .count += 1;
    }

    /// A table for each verdict that occurs, each after a line break.
    pub(crate) fn text(&self) -> String {
        let mut text = String::new();
        for (verdict, next_step) in NEXT_STEPS {
            let rows = self.commonest_first(verdict);
            if rows.is_empty() {
                continue;
            }
            let rest: usize = rows.iter().skip(MOST_ROWS).map(|row| row.count).sum();
            text += &format!("\ncommonest {verdict}:");
            text.extend(rows.iter().take(MOST_ROWS).map(|row| format!("\n{:7}  {}", row.count, row.example)));
            text.extend((rest > 0).then(|| format!("\n{rest:7}  for other reasons")));
            text += &format!("\n   next: {next_step}");
        }
        text
    }

    /// The same tables, with every row.
    pub(crate) fn html(&self) -> Markup {
        html! {
            @for (verdict, next_step) in NEXT_STEPS {
                @let rows = self.commonest_first(verdict);
                @if !rows.is_empty() {
                    @let (commonest, rest) = rows.split_at(rows.len().min(MOST_ROWS));
                    h3 { span.kind.open { (verdict) } }
                    (table(commonest))
                    @if !rest.is_empty() { details { summary { "Rarer reasons: " (rest.len()) } (table(rest)) } }
                    p { "Next: " (next_step) "." }
                }
            }
        }
    }

    fn commonest_first(&self, verdict: &str) -> Vec<&Row> {
        let mut rows = Vec::from_iter(self.rows.iter().filter(|((of, _), _)| of == verdict).map(|(_, row)| row));
        rows.sort_by_key(|row| Reverse(row.count));
        rows
    }
}

fn table(rows: &[&Row]) -> Markup {
    html! { table.code.listing { @for row in rows { tr { td.count { (row.count) } td { (row.example) } } } } }
}

/// A reason without its registers, types and numbers, so that one cause reads the same in every function.
fn gist(reason: &str) -> String {
    let is_particular =
        |word: &&str| word.contains(['%', '$', '<', '>']) || word.starts_with(|it: char| it.is_ascii_digit());
    let is_word = |word: &&str| word.len() > 1 && !is_particular(word);
    Vec::from_iter(reason.split(" :: ").take(1).flat_map(str::split_whitespace).filter(is_word)).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_cause_is_one_row_with_its_first_place() {
        let mut reasons = Reasons::default();
        reasons.add("failed", Some("unable: %1:_(s8) = G_MUL %0, 3"), Some("a.mir: f"));
        reasons.add("failed", Some("unable: %1:_(s8) = G_ADD %0, 3"), Some("a.mir: g"));
        reasons.add("failed", Some("unable: %7:_(<2 x s8>) = G_ADD %5, 4"), Some("a.mir: h"));
        let rows = "\ncommonest failed:\n      2  unable: %1:_(s8) = G_ADD %0, 3 [a.mir: g]\n      1  unable: %1:_(s8) = G_MUL";
        assert!(reasons.text().starts_with(rows), "{}", reasons.text());
    }
}
