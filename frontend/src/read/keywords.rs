//! The words that start an instruction.

use mirtv_ir::Op;

use crate::syntax::{BINARY, CASTS, LISTED};

/// Beside those of the tables.
const KEYWORDS: &[&str] = &[
    "icmp",
    "fcmp",
    "extractvalue",
    "insertvalue",
    "alloca",
    "load",
    "store",
    "atomicrmw",
    "cmpxchg",
    "fence",
    "getelementptr",
    "phi",
    "call",
    "ret",
    "br",
    "switch",
    "unreachable",
];
pub(super) const CALL_MARKERS: &[&str] = &["tail", "musttail", "notail"];
/// Valid instructions that have no form here.
pub(super) const UNREAD: &[&str] = &[
    "invoke",
    "callbr",
    "indirectbr",
    "resume",
    "landingpad",
    "catchswitch",
    "catchpad",
    "catchret",
    "cleanuppad",
    "cleanupret",
    "va_arg",
    "ptrtoaddr",
    "uselistorder",
];

/// Whether an instruction may start with it.
pub(super) fn is_keyword(word: &str) -> bool {
    [BINARY, CASTS, LISTED].into_iter().any(|table| find(table, word).is_some())
        || [KEYWORDS, CALL_MARKERS, UNREAD].into_iter().any(|words| words.contains(&word))
}

pub(super) fn find(table: &[(&str, Op)], keyword: &str) -> Option<Op> {
    table.iter().find(|(listed, _)| *listed == keyword).map(|&(_, op)| op)
}
