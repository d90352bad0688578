//! How a finding spells `llc`'s command line and its selectors.

use mirtv_ir::Target;

use crate::pipeline::{Selector, Verify};

/// `llc` and its options, each quoted for a shell.
pub(crate) fn command(verify: &Verify) -> String {
    command_for(&verify.target, verify.llc_with_selector().args().to_vec())
}

/// `llc`, the options that select `target`, and `args`.
pub(super) fn command_for(target: &Target, args: impl IntoIterator<Item = String>) -> String {
    let options = [("mtriple", Some(target.triple())), ("mcpu", target.cpu()), ("mattr", target.features.as_deref())];
    let options = options.into_iter().filter_map(|(name, value)| Some(format!("-{name}={}", value?)));
    options.chain(args).fold("llc".to_owned(), |command, word| format!("{command} {}", quoted(&word)))
}

pub(super) fn quoted(word: &str) -> String {
    let word = word.replace(char::is_control, " ");
    let is_plain = word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-=,+._".contains(&byte));
    if is_plain { word } else { shlex::try_quote(&word).unwrap_or_default().into_owned() }
}

/// As `--isel` takes it.
pub(crate) fn selector_word(selector: Selector) -> &'static str {
    if selector == Selector::Dag { "dag" } else { "global" }
}

pub(super) fn selector_name(is_dag: bool) -> &'static str {
    if is_dag { "SelectionDAG" } else { "GlobalISel" }
}
