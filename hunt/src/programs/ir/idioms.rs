//! The table of shapes that combines and patterns match, read from `idioms.txt`.
//!
//! A tree is `(word:TYPE operands…)`. A word is an instruction, an intrinsic, a predicate, or one of [`GROUPS`]. Operands
//! that the word does not take are ignored. Trees that are written alike are one value.
//!
//! | Notation | Means |
//! |---|---|
//! | `a\|b` | Either, chosen anew at each place |
//! | `a/b` | The first throughout the tree, or the second throughout |
//! | `x`, `y`, `z`, `u`, `c`, `d`, `e` | Any value: an argument, an earlier result, or another tree |
//! | Another leaf | A constant; see `constants.rs` |
//! | `:TYPE` | The type of the operands, by a letter of `types.rs`, where it is not that of the result |

use std::iter::Peekable;
use std::sync::LazyLock;

use mirtv_frontend::syntax::Type;

/// Words that stand for one of several. A near miss also swaps a word for another of its group.
pub(super) const GROUPS: &[(&str, &str)] = &[
    ("logic", "and|or|xor"),
    ("binary", "add|sub|and|or|xor"),
    ("shift", "shl|lshr|ashr"),
    ("divide", "udiv|sdiv|urem|srem"),
    ("extend", "zext|sext"),
    ("minmax", "umin|umax|smin|smax"),
    ("saturate", "uadd.sat|sadd.sat|usub.sat|ssub.sat"),
    ("count", "ctlz|cttz|ctpop"),
    ("funnel", "fshl|fshr"),
    ("overflow", "uadd.with.overflow|sadd.with.overflow|usub.with.overflow|ssub.with.overflow"),
    ("icmp", "eq|ne|ult|ule|ugt|uge|slt|sle|sgt|sge"),
    ("fcmp", "f.oeq|f.one|f.olt|f.ole|f.ogt|f.oge|f.ord|f.ueq|f.une|f.ult|f.ule|f.ugt|f.uge|f.uno"),
    ("fbinary", "fadd|fsub|fmul"),
    ("fminmax", "minnum|maxnum|minimum|maximum|minimumnum|maximumnum"),
    ("round", "floor|ceil|rint|roundeven|llvm.trunc|llvm.round"),
    ("to.float", "sitofp|uitofp"),
    ("to.integer", "fptosi|fptoui"),
    (
        "reduce",
        "vector.reduce.add|vector.reduce.and|vector.reduce.or|vector.reduce.xor|vector.reduce.umin|vector.reduce.umax|\
         vector.reduce.smin|vector.reduce.smax",
    ),
];

pub(super) static IDIOMS: LazyLock<Vec<Idiom>> = LazyLock::new(|| read(include_str!("idioms.txt")));

#[derive(Debug)]
pub(super) struct Idiom {
    /// The heading of its section, which says what types it can give.
    section: &'static str,
    pub(super) weight: usize,
    pub(super) tree: Tree,
}

#[derive(Debug, PartialEq)]
pub(super) enum Tree {
    Leaf(&'static str),
    Node { words: &'static str, types: Option<&'static str>, operands: Vec<Tree> },
}

impl Idiom {
    pub(super) fn gives(&self, ty: &Type) -> bool {
        self.section.split(' ').all(|word| match word {
            "integer" => matches!(ty.element(), Type::Int(_)),
            "boolean" => *ty.element() == Type::BOOL,
            "float" => matches!(ty.element(), Type::Float(_)),
            "scalar" => ty.lanes().is_none(),
            "vector" => ty.lanes().is_some(),
            _ => true,
        })
    }

    pub(super) fn is_for_booleans(&self) -> bool {
        self.section.ends_with("boolean")
    }
}

impl Tree {
    /// The words of each instruction.
    pub(super) fn nodes(&self) -> Vec<&'static str> {
        match self {
            Tree::Leaf(_) => Vec::new(),
            Tree::Node { words, operands, .. } => operands.iter().flat_map(Tree::nodes).chain([*words]).collect(),
        }
    }

    pub(super) fn size(&self) -> usize {
        match self {
            Tree::Leaf(_) => 0,
            Tree::Node { operands, .. } => 1 + operands.iter().map(Tree::size).sum::<usize>(),
        }
    }
}

pub(super) fn is_variable(leaf: &str) -> bool {
    matches!(leaf, "x" | "y" | "z" | "u" | "c" | "d" | "e")
}

/// Each word that `words` may stand for.
pub(super) fn alternatives(words: &'static str) -> impl Iterator<Item = &'static str> {
    let members =
        |word: &'static str| GROUPS.iter().find(|(name, _)| *name == word).map_or(word, |(_, members)| *members);
    words.split(['|', '/']).flat_map(move |word| members(word).split('|'))
}

/// The words that take the same operands as `word`, and mean something near it.
pub(super) fn siblings(word: &str) -> impl Iterator<Item = &'static str> {
    let group = GROUPS.iter().find(|(_, members)| members.split('|').any(|member| member == word));
    group.into_iter().flat_map(|(_, members)| members.split('|'))
}

fn read(text: &'static str) -> Vec<Idiom> {
    let (mut idioms, mut section) = (Vec::new(), "");
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some(heading) = line.strip_prefix('[') {
            section = heading.trim_end_matches(']');
            continue;
        }
        let mut tokens = line.split_whitespace().flat_map(with_brackets_apart).peekable();
        let weight = tokens.next().and_then(|weight| weight.parse().ok()).expect("a line starts with its weight");
        idioms.push(Idiom { section, weight, tree: tree(&mut tokens) });
        assert_eq!(tokens.next(), None, "a line holds one tree: {line}");
    }
    idioms
}

/// An opening bracket stays on its word.
fn with_brackets_apart(token: &'static str) -> impl Iterator<Item = &'static str> {
    let word = token.trim_end_matches(')');
    std::iter::once(word).chain(std::iter::repeat_n(")", token.len() - word.len()))
}

fn tree(tokens: &mut Peekable<impl Iterator<Item = &'static str>>) -> Tree {
    let token = tokens.next().expect("each bracket is closed");
    let Some(head) = token.strip_prefix('(') else { return Tree::Leaf(token) };
    let (words, types) = head.split_once(':').map_or((head, None), |(words, types)| (words, Some(types)));
    let mut operands = Vec::new();
    while tokens.next_if_eq(&")").is_none() {
        operands.push(tree(tokens));
    }
    Tree::Node { words, types, operands }
}
