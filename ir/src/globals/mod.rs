//! What a module's LLVM IR declares of its global variables and functions, and its metadata.

mod aliasing;
mod content;
mod metadata;
mod signatures;
mod tokens;
mod types;

pub use content::Content;
pub use metadata::{Metadata, RangeDigest, Ranges};
use rustc_hash::FxHashMap;
pub use signatures::{Parameter, Pointee, Promises, Signature};
use tokens::Tokens;
use types::Types;

use crate::{Name, limits};

/// Words of a variable whose initializer the linker or the loader may replace.
const REPLACEABLE: &[&str] =
    &["weak", "linkonce", "common", "appending", "external", "extern_weak", "externally_initialized"];

/// The globals of a module, by the names that machine operands give them. The default knows none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Globals {
    by_name: FxHashMap<Name, Global>,
    contents: FxHashMap<Name, Content>,
    signatures: FxHashMap<Name, Signature>,
    metadata: Metadata,
    addresses: FxHashMap<Name, u64>,
}

/// A global variable, a function, or another name for one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Global {
    /// In bytes: the stated alignment, else what a data layout gives such a variable, else 1.
    pub align: u64,
    pub states_align: bool,
    /// Whether it is `extern_weak`, and so at address 0 if nothing defines it.
    pub may_be_null: bool,
    /// False for an `alias` or an `ifunc`, which name another's bytes.
    pub is_object: bool,
    pub is_thread_local: bool,
    /// Whether it is `constant`, or a function.
    pub is_constant: bool,
    /// Whether it is a `constant` whose initializer nothing can replace.
    pub has_fixed_content: bool,
    /// The bytes of a variable's type, if its layout is known. What another module defines may be larger.
    pub size: Option<u64>,
    /// That of a variable, unless it is stated by a name.
    pub address_space: Option<u32>,
}

impl Globals {
    /// Reads the declarations of a module as LLVM prints them, one a line. What it cannot read stays unknown.
    pub fn of(ir: &str) -> Globals {
        let mut reader = Reader { room: limits::ALL_CONSTANT_BYTES, ..Reader::default() };
        reader.found.metadata = Metadata::of(ir);
        ir.lines().for_each(|line| reader.survey(line.trim()));
        ir.lines().for_each(|line| _ = reader.declaration(line.trim()));
        reader.found
    }

    /// `name` lacks the `@`. It may be in quotes.
    pub fn get(&self, name: &str) -> Option<Global> {
        self.by_name.get(&global_name(name)).copied()
    }
}

/// What the other crates of this workspace read of the IR's promises.
#[doc(hidden)]
impl Globals {
    /// The bytes of a `constant` whose initializer nothing can replace.
    pub fn content(&self, name: &str) -> Option<&Content> {
        self.contents.get(&global_name(name))
    }

    /// That of a function that is defined or declared.
    pub fn signature(&self, name: &str) -> Option<&Signature> {
        self.signatures.get(&global_name(name))
    }

    /// The address of a variable whose `!absolute_symbol` allows only one.
    pub fn absolute_address(&self, name: &str) -> Option<u64> {
        self.addresses.get(&global_name(name)).copied()
    }

    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }
}

/// One spelling for each global: without the quotes that it does not need.
pub fn global_name(written: &str) -> Name {
    let is_plain = |name: &&str| {
        name.starts_with(|first: char| !first.is_ascii_digit())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-$._".contains(&byte))
    };
    written.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).filter(is_plain).unwrap_or(written).into()
}

#[derive(Default)]
struct Reader<'a> {
    found: Globals,
    types: Types<'a>,
    /// The text of each group of attributes, by its `#N`.
    groups: FxHashMap<&'a str, &'a str>,
    /// Whether another module's definition may take the place of any that is not local to this one.
    allows_interposition: bool,
    /// How many more bytes of constants may be kept.
    room: usize,
}

impl<'a> Reader<'a> {
    /// Notes what a declaration may rest on, wherever that stands.
    fn survey(&mut self, line: &'a str) {
        let mut tokens = Tokens(line);
        match line.bytes().next() {
            Some(b'%') => {
                let name = tokens.next().filter(|_| tokens.eat("=") && tokens.eat("type"));
                self.types.definitions.extend(name.map(|name| (name, tokens)));
            }
            Some(b'!') => self.allows_interposition |= line.contains("!\"SemanticInterposition\""),
            Some(b'a') => {
                let group = line.strip_prefix("attributes ").and_then(|rest| rest.split_once('='));
                self.groups.extend(group.map(|(id, text)| (id.trim(), text)));
            }
            _ if line.starts_with("target datalayout") => {
                self.types.layout = line.split('"').nth(1).filter(|layout| !layout.is_empty());
            }
            _ => {}
        }
    }

    fn declaration(&mut self, line: &'a str) -> Option<()> {
        let (before, rest) = line.split_once('@')?;
        let length = match rest.strip_prefix('"') {
            Some(quoted) => quoted.find('"')? + 2,
            None => rest.find([' ', '\t', '=', '('])?,
        };
        let (name, after) = (global_name(&rest[..length]), &rest[length..]);
        let global = if before.starts_with("define ") || before.starts_with("declare ") {
            self.function(&name, before, after)
        } else {
            self.variable(&name, after.trim_start().strip_prefix('=').filter(|_| before.is_empty())?)?
        };
        self.found.by_name.insert(name, global);
        Some(())
    }

    fn function(&mut self, name: &Name, before: &'a str, after: &'a str) -> Global {
        let mut signature = Signature::read(&mut self.types, Tokens(before), Tokens(after));
        if let Some(signature) = signature.as_mut().filter(|_| before.starts_with("define ")) {
            let groups = plain_words(after).into_iter().filter_map(|word| self.groups.get(word).copied());
            signature.attributes = Vec::from_iter(groups.chain([after])).join(" ");
            let sizes = self.found.metadata.attached(after, "!reqd_work_group_size");
            signature.required_group = sizes.and_then(|sizes| <[u64; 3]>::try_from(sizes).ok());
        }
        self.found.signatures.extend(signature.map(|signature| (name.clone(), signature)));
        let may_be_null = before.split_whitespace().any(|word| word == "extern_weak");
        Global {
            align: 1,
            states_align: false,
            may_be_null,
            is_object: true,
            is_thread_local: false,
            is_constant: true,
            has_fixed_content: false,
            size: None,
            address_space: None,
        }
    }

    /// `text` is what follows the `=`.
    fn variable(&mut self, name: &Name, text: &'a str) -> Option<Global> {
        let words = plain_words(text);
        let at = words.iter().position(|word| matches!(*word, "global" | "constant" | "alias" | "ifunc"))?;
        let (prefix, kind) = (&words[..at], words[at]);
        let stated = words.windows(2).find(|pair| pair[0] == "align").and_then(|pair| pair[1].parse::<u64>().ok());
        let (is_object, mut tokens) = (matches!(kind, "global" | "constant"), Tokens(text));
        let ty = tokens.find(|&token| token == kind && is_object).and_then(|_| self.types.read(&mut tokens));
        if let Some(ty) = ty.as_ref().filter(|ty| kind == "constant" && ty.size <= self.room as u64)
            && self.is_definitive(prefix)
            && let Some(content) = Content::read(&mut self.types, ty, tokens.item())
        {
            self.room -= ty.size as usize;
            self.found.contents.insert(name.clone(), content);
        }
        if let Some(&[start, end]) = self.found.metadata.attached(text, "!absolute_symbol").as_deref() {
            self.found.addresses.extend((start.checked_add(1) == Some(end)).then(|| (name.clone(), start)));
        }
        // Only the module that surely defines a variable chooses its alignment.
        let is_weak =
            |word: &&str| REPLACEABLE.contains(word) || word.ends_with("_odr") || *word == "available_externally";
        let is_own = !prefix.iter().any(is_weak) && address_space(Tokens(text), kind) == Some(0);
        let of_type = ty.as_ref().filter(|_| self.types.layout.is_some());
        let of_type = of_type.map(|ty| if is_own { self.types.preferred_align(ty) } else { ty.align });
        Some(Global {
            align: stated.or(of_type).filter(|align| align.is_power_of_two()).unwrap_or(1),
            states_align: stated.is_some(),
            may_be_null: prefix.contains(&"extern_weak"),
            is_object,
            is_constant: kind == "constant",
            has_fixed_content: kind == "constant" && self.is_definitive(prefix),
            is_thread_local: prefix.iter().any(|word| word.starts_with("thread_local")),
            size: ty.map(|ty| ty.size),
            address_space: address_space(Tokens(text), kind),
        })
    }

    /// LLVM's `hasDefinitiveInitializer`, from the words before `constant`.
    fn is_definitive(&self, prefix: &[&str]) -> bool {
        let has_any = |wanted: &[&str]| prefix.iter().any(|word| wanted.contains(word));
        !has_any(REPLACEABLE) && (!self.allows_interposition || has_any(&["dso_local", "private", "internal"]))
    }
}

/// What stands before the word `kind`.
fn address_space(tokens: Tokens, kind: &str) -> Option<u32> {
    let mut stated = tokens.take_while(|&token| token != kind).skip_while(|&token| token != "addrspace");
    stated.nth(2).map_or(Some(0), |number| number.parse().ok())
}

/// The words of a line that are in no string and no comment.
fn plain_words(line: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for outside in line.split('"').step_by(2) {
        let (code, comment) = outside.split_once(';').map_or((outside, false), |(code, _)| (code, true));
        words.extend(code.split([' ', '\t', ',']).filter(|word| !word.is_empty()));
        if comment {
            break;
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn declarations_are_read_and_strings_and_comments_are_not() {
        let globals = Globals::of(
            "@a = global [2 x i32] zeroinitializer, align 8 ; align 64\n\
             @\"b c\" = private constant [9 x i8] c\", align 4\", section \"x\"\n\
             @weak = extern_weak global i32\n\
             @other = hidden alias i32, ptr @a\n\
             declare extern_weak void @f(ptr align 16)\n\
             store i32 0, ptr @unknown, align 4",
        );
        let facts = |name| globals.get(name).map(|global| (global.align, global.may_be_null, global.is_object));
        assert_eq!(facts("a"), Some((8, false, true)));
        assert_eq!(facts("\"b c\""), Some((1, false, true)));
        assert_eq!(facts("weak"), Some((1, true, true)));
        assert_eq!(facts("other"), Some((1, false, false)));
        assert_eq!(facts("f"), Some((1, true, true)));
        assert_eq!(facts("unknown"), None);
    }
}
