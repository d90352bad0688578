//! What the declaration of a function promises of its parameters and its result. A call may promise more.

use super::metadata::Ranges;
use super::tokens::Tokens;
use super::types::TypeReader;
use crate::Name;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Signature {
    pub result: Promises,
    pub parameters: Vec<Parameter>,
    pub is_variadic: bool,
    /// Whether it names a calling convention that may preserve other registers than C's.
    pub has_own_convention: bool,
    /// Of a definition: the texts of its groups of attributes, which many share, and of its own line.
    pub(super) attributes: Vec<Name>,
    pub(super) required_group: Option<[u64; 3]>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// What follows the `%`, as it follows `%ir.` in a memory operand. A declaration has none.
    pub name: Option<Name>,
    pub promises: Promises,
}

/// The attributes of one value.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Promises {
    /// The width of its type, if that is an integer.
    pub bits: Option<u32>,
    pub signext: bool,
    pub zeroext: bool,
    pub noundef: bool,
    pub nonnull: bool,
    pub noalias: bool,
    pub range: Option<Ranges>,
    /// In bytes, as is `dereferenceable`.
    pub align: Option<u64>,
    pub dereferenceable: Option<u64>,
    pub byval: Option<Pointee>,
    pub sret: Option<Pointee>,
}

/// What a `byval` or `sret` pointer points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pointee {
    /// In bytes, if the type's layout is known.
    pub size: Option<u64>,
}

impl Signature {
    /// From the text before and after a function's name. `None` unless the parameters are closed.
    pub(super) fn read<'a>(types: &mut TypeReader<'a>, before: Tokens<'a>, mut after: Tokens<'a>) -> Option<Signature> {
        after.expect("(")?;
        let mut items = after.items(")")?;
        let is_variadic = items.pop_if(|last| last.peek() == Some("...")).is_some();
        let parameter = |item: Tokens<'a>| Parameter {
            // A type's name stands first, and a value's last.
            name: item.skip(1).last().and_then(|token| token.strip_prefix('%')).map(Name::from),
            promises: Promises::read(types, item),
        };
        let parameters = items.into_iter().map(parameter).collect();
        let is_convention = |word: &str| word.ends_with("cc") || word.starts_with("cc") || word.ends_with("_pcs");
        let has_own_convention = before.filter(|word| !matches!(*word, "ccc" | "fastcc")).any(is_convention);
        let result = Promises::read(types, before);
        Some(Signature { result, parameters, is_variadic, has_own_convention, ..Signature::default() })
    }

    /// The value of a definition's string attribute, which is empty if it has none.
    #[doc(hidden)]
    pub fn attribute(&self, key: &str) -> Option<&str> {
        let quoted = format!("\"{key}\"");
        let (_, rest) = self.attributes.iter().rev().find_map(|text| text.rsplit_once(&quoted))?;
        let mut rest = Tokens(rest);
        Some(if rest.eat("=") { rest.next()?.trim_matches('"') } else { "" })
    }

    /// The sizes of `!reqd_work_group_size`.
    #[doc(hidden)]
    pub fn required_group(&self) -> Option<[u32; 3]> {
        self.required_group.map(|sizes| sizes.map(|size| u32::try_from(size).unwrap_or(u32::MAX)))
    }
}

impl Promises {
    /// Passes over the type, and over attributes that it does not know.
    fn read<'a>(types: &mut TypeReader<'a>, mut tokens: Tokens<'a>) -> Promises {
        let mut found = Promises::default();
        while let Some(word) = tokens.next() {
            let arguments = if tokens.eat("(") { tokens.items(")").unwrap_or_default() } else { Vec::new() };
            let mut first = arguments.first().copied().unwrap_or(Tokens(""));
            let mut pointee = || Some(Pointee { size: types.read(&mut first.clone()).map(|ty| ty.size) });
            match word {
                "signext" => found.signext = true,
                "zeroext" => found.zeroext = true,
                "noundef" => found.noundef = true,
                "nonnull" => found.nonnull = true,
                "noalias" => found.noalias = true,
                "byval" => found.byval = pointee(),
                "sret" => found.sret = pointee(),
                "range" => found.range = Ranges::of_attribute(&arguments),
                "dereferenceable" => found.dereferenceable = first.number(),
                "align" => {
                    let stated = if arguments.is_empty() { tokens.number::<u64>() } else { first.number() };
                    found.align = stated.filter(|align| align.is_power_of_two());
                }
                _ => found.bits = found.bits.or(word.strip_prefix('i').and_then(|bits| bits.parse().ok())),
            }
        }
        found
    }
}
