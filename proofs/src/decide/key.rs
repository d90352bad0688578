//! The key of a lemma in the cache: a hash of an encoding that is fixed here, byte by byte.
//!
//! Keys are stored. So no code below may change or be used again, and a new primitive takes a new one.

use mirtv_semantics::{Bits, Prim, Variable};
use xxhash_rust::xxh3::Xxh3Default;

use super::lemma::Detached;
use crate::terms::graph::Head;

/// Change this when a primitive's meaning does, or when a way of deciding lemmas turns out to have been wrong. All that
/// was stored is then a miss.
const REVISION: &str = "0.1.0";

pub(crate) fn of(Detached { graph, lemma, order }: &Detached) -> u128 {
    let mut key = Encoder(Xxh3Default::new());
    key.0.update(REVISION.as_bytes());
    key.0.update(&[0xff]);
    for node in order.iter().map(|&term| &graph[term]) {
        key.head(&node.head);
        key.short(node.width);
        key.long(node.args.len() as u64);
        node.args.iter().for_each(|arg| key.short(arg.0));
    }
    key.long(lemma.conditions.len() as u64);
    for &(term, value) in &lemma.conditions {
        key.short(term.0);
        key.0.update(&[value.into()]);
    }
    key.short(lemma.left.0);
    key.short(lemma.right.0);
    key.long(lemma.mask.is_some().into());
    lemma.mask.into_iter().for_each(|mask| key.short(mask.0));
    key.0.digest128()
}

struct Encoder(Xxh3Default);

impl Encoder {
    fn short(&mut self, number: u32) {
        self.0.update(&number.to_le_bytes());
    }

    fn long(&mut self, number: u64) {
        self.0.update(&number.to_le_bytes());
    }

    fn head(&mut self, head: &Head) {
        match *head {
            Head::Constant(ref bits) => {
                self.long(0);
                self.constant(bits);
            }
            Head::Variable(Variable::Arbitrary(number)) => [1, 1, number].into_iter().for_each(|it| self.long(it)),
            Head::Variable(Variable::Choice { key, hint }) => {
                [1, 2, key].into_iter().for_each(|it| self.long(it));
                self.short(hint);
            }
            Head::Variable(_) | Head::Call(_) => unreachable!("a detached lemma's leaves are numbered variables"),
            Head::Prim(prim) => {
                self.long(3);
                self.prim(prim);
            }
        }
    }

    fn constant(&mut self, bits: &Bits) {
        self.short(bits.width());
        match bits.to_u128().filter(|_| bits.width() <= 128) {
            Some(value) => {
                self.long(0);
                self.0.update(&value.to_le_bytes());
            }
            None => {
                let digits = bits.unsigned().to_u64_digits();
                [1, digits.len() as u64].into_iter().chain(digits).for_each(|it| self.long(it));
            }
        }
    }

    fn prim(&mut self, prim: Prim) {
        self.long(match prim {
            Prim::Not => 0,
            Prim::And => 1,
            Prim::Or => 2,
            Prim::Xor => 3,
            Prim::Add => 4,
            Prim::Sub => 5,
            Prim::Mul => 6,
            Prim::UDiv => 7,
            Prim::URem => 8,
            Prim::SDiv => 9,
            Prim::SRem => 10,
            Prim::Shl => 11,
            Prim::LShr => 12,
            Prim::AShr => 13,
            Prim::Eq => 14,
            Prim::Ult => 15,
            Prim::Slt => 16,
            Prim::Ite => 17,
            Prim::Extract { .. } => 18,
            Prim::Concat => 19,
            Prim::Repeat(_) => 20,
            Prim::Float(_) => 21,
        });
        match prim {
            Prim::Extract { low, width } => [low, width].into_iter().for_each(|it| self.short(it)),
            Prim::Repeat(width) => self.short(width),
            Prim::Float(prim) => self.0.update(format!("{prim};").as_bytes()),
            _ => {}
        }
    }
}
