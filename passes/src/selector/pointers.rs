//! Selection of the `G_PTR_ADD`s that no access has folded, as sums of words.

use mirtv_ir::VReg;

use super::emit::result_bank;
use super::{moves, scalar, vector};
use crate::Builder;
use crate::builder::Direction;
use crate::cpu::Bank;

pub(super) fn add(b: &Builder) -> VReg {
    let bank = result_bank(b);
    let [base, offset] = b.args().map(|x| moves::split(b, x, bank));
    let add_words = if bank == Bank::Sgpr { scalar::add_words } else { vector::add_words };
    let mut sum = Vec::new();
    let mut carry = None;
    for (x, y) in base.into_iter().zip(offset) {
        let [word, carry_out] = add_words(b, Direction::Add, x, y, carry);
        sum.push(word);
        carry = Some(carry_out);
    }
    moves::join(b, &sum, bank)
}
