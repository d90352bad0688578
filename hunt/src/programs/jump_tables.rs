//! Edits to a function's jump tables, which it keeps as the text of one of its keys.

use mirtv_ir::{BlockId, Function};

pub(crate) const KEY: &str = "jumpTable";

/// Replaces each entry, in the order of the text.
pub(crate) fn rename_blocks(function: &mut Function, mut rename: impl FnMut(BlockId) -> BlockId) {
    let Some((_, text)) = function.other_keys.iter_mut().find(|(key, _)| key == KEY) else { return };
    let mut pieces = text.split("%bb.");
    let mut renamed = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches(|letter: char| letter.is_ascii_digit());
        let old = BlockId(piece[..piece.len() - rest.len()].parse().unwrap_or_default());
        renamed += &format!("%bb.{}{rest}", rename(old).0);
    }
    *text = renamed;
}
