//! Whether the metadata of two accesses says that they do not overlap, as LLVM's `TypeBasedAA` and `ScopedNoAliasAA` read it.
//!
//! Each answer is `None` where a node is missing, or has another form than the one that Clang emits.

use super::metadata::{Item, Metadata, number};
use crate::{MemOperand, limits};

/// A `!tbaa` tag: an access of the type `access`, at `offset` in an object of the type `base`.
#[derive(Clone, Copy)]
struct Tag {
    base: u32,
    access: u32,
    offset: u64,
}

/// A member of a list of `!alias.scope` or `!noalias`.
#[derive(PartialEq)]
struct Scope {
    node: u32,
    domain: u32,
}

impl Metadata {
    pub fn are_apart_by_type(&self, a: &MemOperand, b: &MemOperand) -> Option<bool> {
        let (Some(a), Some(b)) = (a.metadata_named("!tbaa"), b.metadata_named("!tbaa")) else { return Some(false) };
        if a == b {
            return Some(false);
        }
        let (a, b) = (self.tag(a)?, self.tag(b)?);
        let (ours, theirs) = (self.ancestors(a.access)?, self.ancestors(b.access)?);
        // Types with different roots belong to unrelated systems.
        let Some(&common) = ours.iter().find(|ty| theirs.contains(ty)) else { return Some(false) };
        for (outer, inner) in [(a, b), (b, a)] {
            if outer.base == outer.access && outer.access == common {
                return Some(false);
            }
            if let Some(offset) = self.offset_in(outer, inner.base)? {
                return Some(offset != inner.offset && inner.base != outer.access && inner.base != inner.access);
            }
        }
        Some(true)
    }

    pub fn are_apart_by_scope(&self, a: &MemOperand, b: &MemOperand) -> Option<bool> {
        Some(self.excludes(a, b)? || self.excludes(b, a)?)
    }

    /// Whether, in some domain, `inside` has scopes and `outside` lists them all as `!noalias`.
    fn excludes(&self, outside: &MemOperand, inside: &MemOperand) -> Option<bool> {
        let Some(excluded) = outside.metadata_named("!noalias") else { return Some(false) };
        let Some(scopes) = inside.metadata_named("!alias.scope") else { return Some(false) };
        let (excluded, scopes) = (self.scopes(excluded)?, self.scopes(scopes)?);
        let excludes_all_of = |domain| {
            let mut in_domain = scopes.iter().filter(|scope| scope.domain == domain);
            in_domain.all(|scope| excluded.contains(scope))
        };
        Some(scopes.iter().any(|scope| excludes_all_of(scope.domain)))
    }

    fn scopes(&self, list: &str) -> Option<Vec<Scope>> {
        let scope = |item: &Item| match (item, self.node(reference(item)?)?) {
            (&Item::Node(node), &[_, Item::Node(domain), ..]) => Some(Scope { node, domain }),
            _ => None,
        };
        self.node(number(list)?).filter(|items| items.len() <= limits::SCOPES)?.iter().map(scope).collect()
    }

    fn tag(&self, tag: &str) -> Option<Tag> {
        let [base, access, offset, ..] = self.node(number(tag)?)? else { return None };
        Some(Tag { base: reference(base)?, access: reference(access)?, offset: self::offset(offset)? })
    }

    /// What follows a type's name: each field and its offset, or a scalar's parent, or nothing for the root.
    fn parts(&self, ty: u32) -> Option<&[Item]> {
        match self.node(ty)? {
            [Item::Other, parts @ ..] => Some(parts),
            _ => None,
        }
    }

    /// A scalar type, then its parents up to the root.
    fn ancestors(&self, ty: u32) -> Option<Vec<u32>> {
        let mut chain = vec![ty];
        while let Some(parent) = self.parts(*chain.last()?)?.first() {
            if chain.len() >= limits::IR_DEPTH {
                return None;
            }
            chain.push(reference(parent)?);
        }
        Some(chain)
    }

    /// The offset of an access in a `wanted`, if the way down from its base type passes through one.
    fn offset_in(&self, tag: Tag, wanted: u32) -> Option<Option<u64>> {
        let (mut ty, mut at) = (tag.base, tag.offset);
        for _ in 0..limits::IR_DEPTH {
            if ty == wanted {
                return Some(Some(at));
            }
            let mut holder = None;
            for field in self.parts(ty)?.chunks(2) {
                let start = field.get(1).map_or(Some(0), offset)?;
                if start <= at {
                    holder = Some((reference(&field[0])?, at - start));
                }
            }
            let Some(inner) = holder else { return Some(None) };
            (ty, at) = inner;
        }
        None
    }
}

fn reference(item: &Item) -> Option<u32> {
    if let Item::Node(number) = *item { Some(number) } else { None }
}

fn offset(item: &Item) -> Option<u64> {
    if let Item::Integer { value, .. } = item { value.try_into().ok() } else { None }
}
