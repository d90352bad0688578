//! The parts that HTML reports share. A page needs no other file and runs no script, and all text in it is escaped.

use std::collections::BTreeMap;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::pipeline::Numbers;

pub fn whole(body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "mirtv report" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body { h1 { "mirtv report" } (body) }
        }
    };
    page.into_string()
}

/// A row of a counterexample's table, as the next three are.
pub fn input(name: &str, bits: &str, numbers: &Numbers) -> Markup {
    value("input", name, html! { (bits) }, &numbers.input)
}

pub fn broken_rule(rule: &str) -> Markup {
    html! { tr { th { "violates" } td colspan="3" { "the rule " mark { (rule) } } } }
}

pub fn wrong_place(place: &str, [expected, got]: [&String; 2], wrong_bits: Option<&str>, numbers: &Numbers) -> Markup {
    let marked_expected = with_wrong_digits(expected, wrong_bits).unwrap_or_else(|| html! { (expected) });
    let marked_got = with_wrong_digits(got, wrong_bits).unwrap_or_else(|| html! { mark { (got) } });
    html! {
        (value("expected", place, marked_expected, &numbers.expected))
        (value("got", place, marked_got, &numbers.got))
    }
}

pub fn remark(label: &str, text: &str) -> Markup {
    html! { tr { th { (label) } td colspan="3" { (text) } } }
}

/// One of the two functions. Its rows come from [`instruction`].
pub fn listing(heading: &str, rows: Markup) -> Markup {
    html! { div { h4 { (heading) } table.code.listing { (rows) } } }
}

pub fn instruction(text: &str, values: &str, is_first_wrong: bool) -> Markup {
    html! {
        tr.bad[is_first_wrong] { td { (text) } td.values { (values) @if is_first_wrong { br; "first goes wrong here" } } }
    }
}

/// An input's or a place's bits, and their number if `numbers` has it.
fn value(label: &str, name: &str, bits: Markup, numbers: &BTreeMap<String, String>) -> Markup {
    html! {
        tr { th { (label) } td { (name) } td.number { (bits) } @if let Some(number) = numbers.get(name) { td.number { (number) } } }
    }
}

/// `value` with the digits that hold a wrong bit marked, if both are hexadecimal numbers.
fn with_wrong_digits(value: &str, wrong_bits: Option<&str>) -> Option<Markup> {
    let (digits, mask) = (value.strip_prefix("0x")?, wrong_bits?.strip_prefix("0x")?);
    // Rust's formatting takes no greater width.
    let width = digits.len().max(mask.len()).min(u16::MAX.into());
    let (digits, mask) = (format!("{digits:0>width$}"), format!("{mask:0>width$}"));
    Some(html! {
        "0x" @for (digit, wrong) in digits.chars().zip(mask.chars()) { @if wrong == '0' { (digit) } @else { mark { (digit) } } }
    })
}
