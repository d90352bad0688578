//! Why `llc` did no work.

use crate::diagnostics::{self, Place};

/// `llc` cannot work at all as it was set up, whatever the function.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{message}", line.map_or(String::new(), |line| format!("line {line}: ")))]
pub struct Error {
    message: String,
    line: Option<u32>,
    is_out_of_time: bool,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Error {
        Error { message: message.into(), line: None, is_out_of_time: false }
    }

    /// For a run on the user's own text, so that a line which `llc` names is a line of their file.
    pub(crate) fn in_input(message: String, stderr: &str) -> Error {
        match diagnostics::place(stderr) {
            Some(Place::Line(line)) => Error { line: line.try_into().ok(), ..Error::new(message) },
            _ => Error::new(message),
        }
    }

    pub(crate) fn out_of_time() -> Error {
        Error { is_out_of_time: true, ..Error::new("the time ran out while llc was at work") }
    }

    /// What went wrong, without the line.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The line of the IR that `llc` refused, counted from 1.
    pub fn line(&self) -> Option<u32> {
        self.line
    }

    /// Whether the moment of [`Llc::with_deadline`](crate::Llc::with_deadline) has come.
    pub fn is_out_of_time(&self) -> bool {
        self.is_out_of_time
    }
}
