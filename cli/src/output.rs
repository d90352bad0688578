//! Standard output and standard error: colour where it is wanted, and a quiet end when the reader has gone.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::sync::{Mutex, PoisonError};

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;

use crate::results::Status;
use crate::runtime;

pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const OPEN: Style = AnsiColor::Yellow.on_default();
pub(crate) const VALUE: Style = AnsiColor::Cyan.on_default();

/// Writes to standard output. Styles are dropped unless it is a terminal and `NO_COLOR` is unset.
pub(crate) fn print(text: impl Display) {
    match anstream::stdout().write_all(text.to_string().as_bytes()) {
        Ok(()) => {}
        // What a shell reports for SIGPIPE. The run was cut short, so no verdict's status is true.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => runtime::exit(141),
        Err(cause) => {
            error(&anyhow::Error::new(cause).context("cannot write to standard output"));
            runtime::exit(Status::Error as i32)
        }
    }
}

pub(crate) fn println(text: impl Display) {
    print(format_args!("{text}\n"));
}

/// Writes a line to standard error.
pub(crate) fn note(text: impl Display) {
    let _ = anstream::stderr().write_all(format!("{text}\n").as_bytes());
}

pub(crate) fn warn(text: impl Display) {
    note(format_args!("{OPEN}warning{OPEN:#}: {text}"));
}

pub(crate) fn error(error: &anyhow::Error) {
    note(format_args!("{BAD}error{BAD:#}: {error:#}"));
}

/// A bar on standard error, which stays hidden unless that is a terminal. Print inside its `suspend`.
pub(crate) fn progress(length: usize, unit: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {prefix}, {elapsed} {msg}");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(length as u64).with_style(style).with_prefix(unit)
}

/// Text from a user's file, made harmless to a terminal.
pub(crate) fn plain(text: &str) -> String {
    text.chars()
        .map(|letter| if letter.is_control() { letter.escape_default().collect() } else { letter.to_string() })
        .collect()
}

/// Such as `1 function` or `2 functions`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Does `work` on all threads, and gives each result to `emit` as soon as those before it have been given.
pub(crate) fn in_order<'a, T: Sync, U: Send>(
    items: &'a [T],
    work: impl Fn(&'a T) -> U + Sync,
    emit: impl FnMut(&'a T, U) + Send,
) {
    let state = Mutex::new((0, BTreeMap::new(), emit));
    items.iter().enumerate().par_bridge().for_each(|(index, item)| {
        let result = work(item);
        let (next, waiting, emit) = &mut *state.lock().unwrap_or_else(PoisonError::into_inner);
        waiting.insert(index, result);
        while let Some(result) = waiting.remove(next) {
            emit(&items[*next], result);
            *next += 1;
        }
    });
}
