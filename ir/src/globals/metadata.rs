//! The numbered metadata nodes of a module that are plain lists, and the ranges among them.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use num_bigint::BigInt;

use super::content::integer;
use super::entities::Code;
use super::tokens::Tokens;
use crate::{MemOperand, limits};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Metadata {
    nodes: BTreeMap<u32, Vec<Item>>,
    digest: RangeDigest,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Item {
    Node(u32),
    Integer { bits: u32, value: BigInt },
    Other,
}

/// The values that an integer may have.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Ranges {
    pub bits: u32,
    /// Each runs from its first value up to its second, which it leaves out, and may wrap around. None is empty.
    pub intervals: Vec<(BigInt, BigInt)>,
}

/// Tells whether two modules mean the same by each `!range !N`. The default is that of a module with no ranges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RangeDigest(u64);

impl Metadata {
    pub(crate) fn of(ir: &str) -> Metadata {
        Metadata::of_entities(&Code::of(ir).entities())
    }

    pub(super) fn of_entities(entities: &[&str]) -> Metadata {
        let nodes: BTreeMap<u32, Vec<Item>> = entities.iter().copied().filter_map(node).collect();
        let mut digest = RangeDigest::default();
        for numbered in nodes.iter().filter_map(|(number, items)| Some((number, Ranges::of_items(items)?))) {
            let mut hasher = DefaultHasher::new();
            (digest.0, numbered).hash(&mut hasher);
            digest.0 = hasher.finish();
        }
        Metadata { nodes, digest }
    }

    pub fn digest(&self) -> RangeDigest {
        self.digest
    }

    /// What a memory operand's `!range` says, if it has one and this module defines that.
    pub fn ranges(&self, operand: &MemOperand) -> Option<Ranges> {
        Ranges::of_items(self.node(number(operand.metadata_named("!range")?)?)?)
    }

    /// The numbers of the node that a line of IR attaches as `kind`.
    pub(super) fn attached(&self, line: &str, kind: &str) -> Option<Vec<u64>> {
        self.numbers(Tokens(line).skip_while(|&token| token != kind).nth(1)?)
    }

    /// Those of a node such as `!7`, if it holds nothing else.
    pub fn numbers(&self, reference: &str) -> Option<Vec<u64>> {
        let value = |item: &Item| if let Item::Integer { value, .. } = item { u64::try_from(value).ok() } else { None };
        self.node(number(reference)?)?.iter().map(value).collect()
    }

    pub(super) fn node(&self, number: u32) -> Option<&[Item]> {
        self.nodes.get(&number).map(Vec::as_slice)
    }
}

/// The `N` of `!N`.
pub(super) fn number(reference: &str) -> Option<u32> {
    reference.strip_prefix('!')?.parse().ok()
}

/// Reads a line such as `!7 = !{i32 0, !3}`.
fn node(line: &str) -> Option<(u32, Vec<Item>)> {
    let mut tokens = Tokens(Some(line.trim_start()).filter(|line| line.starts_with('!'))?);
    let number = number(tokens.next()?).filter(|_| tokens.eat("="))?;
    tokens.eat("distinct");
    tokens.expect("!")?;
    tokens.expect("{")?;
    let items = tokens.items("}")?.into_iter().map(|tokens| item(tokens).unwrap_or(Item::Other));
    Some((number, items.collect()))
}

fn item(mut tokens: Tokens) -> Option<Item> {
    let first = tokens.next()?;
    let Some(bits) = first.strip_prefix('i') else { return number(first).map(Item::Node) };
    let bits = bits.parse().ok().filter(|bits| (1..=limits::TYPE_BITS).contains(bits))?;
    Some(Item::Integer { bits, value: integer(tokens.next()?)? })
}

impl Ranges {
    /// From the arguments of `range(i32 0, 64)`.
    pub(super) fn of_attribute(arguments: &[Tokens]) -> Option<Ranges> {
        let &[low, high] = arguments else { return None };
        let low @ Item::Integer { bits, .. } = item(low)? else { return None };
        Ranges::of_items(&[low, Item::Integer { bits, value: integer(high.peek()?)? }])
    }

    fn of_items(items: &[Item]) -> Option<Ranges> {
        let &Item::Integer { bits, .. } = items.first()? else { return None };
        let bound = |item: &Item| match item {
            Item::Integer { bits: stated, value } if *stated == bits => Some(value & ((BigInt::from(1) << bits) - 1)),
            _ => None,
        };
        let interval = |pair: &[Item]| {
            let [low, high] = pair else { return None };
            let (low, high) = (bound(low)?, bound(high)?);
            (low != high).then_some((low, high))
        };
        Some(Ranges { bits, intervals: items.chunks(2).map(interval).collect::<Option<_>>()? })
    }
}
