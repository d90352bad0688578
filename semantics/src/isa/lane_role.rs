//! What an instruction has to do with the other lanes of its wave, as far as its text shows.

use mirtv_ir::{Block, Inst};

#[derive(Clone, Copy)]
pub(crate) enum LaneRole {
    /// Lanes that agree on its operands agree on its results.
    Plain,
    /// Each lane gets something of its own, as its number.
    Own,
    /// All lanes get one value, which may come from any of them.
    Gathers,
    /// A vector instruction or a branch with a lane mask as this operand, or as this result. Inactive lanes get 0 there.
    Masks { operand: Option<usize>, result: Option<usize> },
    /// Applies this to each bit of its one or two operands.
    Logic(fn(bool, bool) -> bool),
    /// Gives its only operand.
    Move,
    /// Gives one of its two operands, the same for all lanes.
    Select,
    /// Makes the lanes that take one way out of its block wait there.
    Suspends { kind: Suspension, operand: usize },
    /// Adds the active lanes of a condition to a mask.
    Breaks { condition: usize, mask: usize },
    /// Wakes the lanes of a mask.
    Resumes { mask: usize },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Suspension {
    /// The lanes without the operand's bit wait, and the last result is their mask.
    If,
    /// The same, once the lanes of the operand have been woken where the block starts.
    Else,
    /// The lanes with the operand's bit wait.
    Loop,
}

impl LaneRole {
    /// The operand whose lanes it wakes.
    pub(crate) fn woken(self) -> Option<usize> {
        match self {
            LaneRole::Resumes { mask: operand } | LaneRole::Suspends { kind: Suspension::Else, operand } => {
                Some(operand)
            }
            _ => None,
        }
    }

    /// Whether it wakes them where its block starts. In generic code no instruction runs without its lanes, and
    /// `SILowerControlFlow` leaves a waker where it stands only if it ends a region whose mask the block writes.
    pub(crate) fn wakes_at_start(self, inst: &Inst, block: &Block) -> bool {
        let Some(mask) = self.woken().and_then(|index| inst.operands.get(index)?.vreg()) else { return false };
        let writes_mask = |other: &Inst| other.writes().any(|def| def.vreg() == Some(mask));
        inst.opcode.is_generic() || matches!(self, LaneRole::Suspends { .. }) || !block.insts.iter().any(writes_mask)
    }

    /// Whether it reads only each lane's own bit of an operand.
    pub(crate) fn takes_mask(self, index: usize) -> bool {
        match self {
            LaneRole::Masks { operand, .. } => operand == Some(index),
            LaneRole::Suspends { operand, .. } | LaneRole::Resumes { mask: operand } => operand == index,
            LaneRole::Breaks { condition, mask } => index == condition || index == mask,
            _ => false,
        }
    }
}
