//! A solver of the user's choice: a program that reads SMT-LIB on standard input.

use std::io;
use std::process::Command;

use mirtv_process::Limits;

use super::Answer;
use crate::budget::Budget;
use crate::decide::smt::{Script, literal};
use crate::terms::graph::Graph;
use crate::terms::point::Point;

/// Its exit status does not count, as `get-value` after `unsat` is an error to most solvers.
pub(super) fn ask(
    program: &str,
    args: &[String],
    graph: &Graph,
    script: &Script,
    budget: Budget,
) -> io::Result<Answer> {
    let query = script.text(true);
    let limits = Limits { stderr_bytes: 0, ..Limits::of_time(budget.time_left()) };
    let output = mirtv_process::run(Command::new(program).args(args), query.as_bytes(), limits)?;
    if output.status.is_none() {
        return Ok(Answer::Unknown);
    }
    let reply = io::read_to_string(&output.stdout[..])?;
    read_answer(&reply, graph, script)
        .ok_or_else(|| io::Error::other(format!("cannot read its answer `{}`", reply.lines().next().unwrap_or(""))))
}

fn read_answer(reply: &str, graph: &Graph, script: &Script) -> Option<Answer> {
    let is_separator = |letter: char| letter.is_whitespace() || "()".contains(letter);
    let mut words = reply.split(is_separator).filter(|word| !word.is_empty());
    match words.next()? {
        "unsat" => Some(Answer::Never),
        "unknown" | "timeout" => Some(Answer::Unknown),
        "sat" => {
            // The values come in the order in which they were asked for.
            let mut literals = words.filter(|word| word.starts_with('#') || word.starts_with("bv"));
            let mut point = Point::default();
            for &leaf in &script.leaves {
                point.values.insert(leaf, literal(literals.next()?, graph[leaf].width)?);
            }
            Some(Answer::At(point))
        }
        _ => None,
    }
}
