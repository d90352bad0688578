//! What came of one `llc` command on one file, and what that covers.

use mirtv_ir::{Function, Target};
use mirtv_llvm::RunLine;

use super::{Checked, Outcome};

/// One `llc` command and what came of it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Run {
    /// The line of its `RUN:`, or 0 in a file that has none.
    pub line: u32,
    /// The options of that line, which name it wherever it stands.
    pub options: Option<String>,
    /// What that line states of the target.
    pub target: Target,
    pub scope: Scope,
    /// Each function as `llc` was given it, sinks included. An error is about the file as a whole.
    pub functions: Result<Vec<(Function, Checked)>, Refusal>,
}

/// Why no function of a command could be tried.
#[derive(Debug)]
pub enum Refusal {
    /// We cannot read the file.
    Syntax(mirtv_ir::Error),
    /// `llc` does not take the file's IR or the command's arguments.
    Llc(String),
}

/// The passes that verdicts are about. The default is none.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Scope {
    /// Whether the functions came as LLVM IR, so that `llc`'s passes on IR are trusted. So is its translator, but for a function
    /// whose [origin](Checked::origin) is the IR itself.
    pub is_translated: bool,
    /// The first and the last pass. Where a `RUN` line only bounds them, words such as `the pass after X`.
    pub passes: Option<(String, String)>,
}

impl Scope {
    #[doc(hidden)]
    pub fn of(passes: &[String]) -> Scope {
        Scope { is_translated: false, passes: passes.first().cloned().zip(passes.last().cloned()) }
    }

    /// That of a command on MIR.
    pub(super) fn of_command(run: &RunLine) -> Scope {
        if let Some(list) = run.option("passes") {
            return Scope::of(&Vec::from_iter(list.split(',').map(str::to_owned)));
        }
        let named = |option: &str| run.option(option).map(str::to_owned);
        let first = named("start-before")
            .or_else(|| Some(format!("the pass after {}", run.option("start-after")?)))
            .unwrap_or("llc's first pass".into());
        let last = named("stop-after").or_else(|| Some(format!("the pass before {}", run.option("stop-before")?)));
        match last {
            Some(last) if run.passes.is_empty() => Scope { is_translated: false, passes: Some((first, last)) },
            _ => Scope::of(&run.passes),
        }
    }
}

impl Run {
    pub(super) fn of(command: &RunLine, scope: Scope, functions: Result<Vec<(Function, Checked)>, Refusal>) -> Run {
        Run {
            line: command.line,
            options: (command.line != 0).then(|| command.options()),
            target: command.target.clone(),
            scope,
            functions,
        }
    }

    /// A `RUN` line that cannot be repeated stands as one function with no name.
    pub(super) fn not_understood(line: u32, why: &str) -> Run {
        let functions =
            unsupported([String::new()], &Target::default(), &format!("the RUN line is not understood: {why}"));
        Run { line, options: None, target: Target::default(), scope: Scope::default(), functions: Ok(functions) }
    }
}

/// Functions that are known only by name, each `unsupported` for one reason.
pub(super) fn unsupported(
    names: impl IntoIterator<Item = String>,
    target: &Target,
    why: &str,
) -> Vec<(Function, Checked)> {
    let checked = Checked::new(Outcome::unsupported(why), None);
    names.into_iter().map(|name| (Function::new(name, target.clone()), checked.clone())).collect()
}
