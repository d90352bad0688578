//! Standard output and standard error: colour where it is wanted, and a quiet end when the reader has gone.

use std::fmt::Display;
use std::io::{ErrorKind, Write};

use indicatif::{ProgressBar, ProgressStyle};

use crate::exit::{self, Status};
use crate::text::{BAD, OPEN};

/// Writes to standard output. Styles are dropped unless it is a terminal and `NO_COLOR` is unset.
pub(crate) fn print(text: impl Display) {
    match anstream::stdout().write_all(text.to_string().as_bytes()) {
        Ok(()) => {}
        Err(error) if error.kind() == ErrorKind::BrokenPipe => exit::now(Status::ReaderGone),
        Err(cause) => {
            error(&anyhow::Error::new(cause).context("cannot write to standard output"));
            exit::now(Status::Error)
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
