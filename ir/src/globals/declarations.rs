//! Reading the entities that declare or define variables and functions.

use rustc_hash::FxHashMap;

use super::entities::{Code, Named, attribute_group, target_property};
use super::tokens::Tokens;
use super::types::{SizedType, TypeReader};
use super::{Content, Global, Globals, Metadata, Signature};
use crate::{Name, global_name, limits};

/// Words of a variable whose initializer the linker or the loader may replace.
const REPLACEABLE: &[&str] =
    &["weak", "linkonce", "common", "appending", "external", "extern_weak", "externally_initialized"];

impl Globals {
    /// Reads the declarations of a module. What it cannot read stays unknown.
    pub fn of(ir: &str) -> Globals {
        let code = Code::of(ir);
        let entities = code.entities();
        let mut reader = DeclarationReader { room: limits::ALL_CONSTANT_BYTES, ..DeclarationReader::default() };
        reader.found.metadata = Metadata::of_entities(&entities);
        for entity in &entities {
            reader.survey(entity);
        }
        for entity in &entities {
            reader.declaration(entity);
        }
        reader.found
    }
}

#[derive(Default)]
struct DeclarationReader<'a> {
    found: Globals,
    types: TypeReader<'a>,
    /// The text of each group of attributes, by its `#N`.
    groups: FxHashMap<&'a str, Name>,
    /// Whether another module's definition may take the place of any that is not local to this one.
    allows_interposition: bool,
    /// How many more bytes of constants may be kept.
    room: usize,
}

impl<'a> DeclarationReader<'a> {
    /// Notes what a declaration may rest on, wherever that stands.
    fn survey(&mut self, entity: &'a str) {
        let mut tokens = Tokens(entity);
        if let Some(name) = tokens.next().filter(|name| name.starts_with('%'))
            && tokens.eat("=")
            && tokens.eat("type")
        {
            self.types.definitions.insert(name, tokens);
        } else if entity.starts_with('!') {
            self.allows_interposition |= entity.contains("!\"SemanticInterposition\"");
        } else if let Some((id, text)) = attribute_group(entity) {
            self.groups.insert(id, text.into());
        } else if let Some(layout) = target_property(entity, "datalayout") {
            self.types.layout = Some(layout).filter(|layout| !layout.is_empty());
        }
    }

    /// `None` for an entity that declares no global.
    fn declaration(&mut self, entity: &'a str) -> Option<()> {
        let Named { before, name, after } = Named::of(entity)?;
        let name = global_name(name);
        let global = if matches!(Tokens(before).peek(), Some("define" | "declare")) {
            self.function(&name, before, after)
        } else if before.is_empty() {
            self.variable(&name, after.trim_start().strip_prefix('=')?)?
        } else {
            return None;
        };
        self.found.by_name.insert(name, global);
        Some(())
    }

    /// `before` and `after` are the texts on either side of the name.
    fn function(&mut self, name: &Name, before: &'a str, after: &'a str) -> Global {
        let mut signature = Signature::read(&mut self.types, Tokens(before), Tokens(after));
        if let Some(signature) = signature.as_mut().filter(|_| Tokens(before).eat("define")) {
            let groups = Tokens(after).filter_map(|word| self.groups.get(word).cloned());
            signature.attributes = groups.chain([after.into()]).collect();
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
        let words: Vec<&str> = Tokens(text).filter(|token| token.starts_with(char::is_alphanumeric)).collect();
        let at = words.iter().position(|word| matches!(*word, "global" | "constant" | "alias" | "ifunc"))?;
        let (prefix, kind) = (&words[..at], words[at]);
        let is_object = matches!(kind, "global" | "constant");
        let has_fixed_content = kind == "constant" && self.is_definitive(prefix);
        let address_space = address_space(Tokens(text), kind);

        let mut tokens = Tokens(text);
        let has_type = is_object && tokens.any(|token| token == kind);
        let ty = if has_type { self.types.read(&mut tokens) } else { None };
        if has_fixed_content
            && let Some(ty) = &ty
            && ty.size <= self.room as u64
            && let Some(content) = Content::read(&mut self.types, ty, tokens.item())
        {
            self.room -= ty.size as usize;
            self.found.contents.insert(name.clone(), content);
        }
        if let Some(&[start, end]) = self.found.metadata.attached(text, "!absolute_symbol").as_deref()
            && start.checked_add(1) == Some(end)
        {
            self.found.addresses.insert(name.clone(), start);
        }

        let stated_align =
            words.windows(2).find(|pair| pair[0] == "align").and_then(|pair| pair[1].parse::<u64>().ok());
        let align = stated_align.or_else(|| self.implied_align(ty.as_deref()?, prefix, address_space));
        Some(Global {
            align: align.filter(|align| align.is_power_of_two()).unwrap_or(1),
            states_align: stated_align.is_some(),
            may_be_null: prefix.contains(&"extern_weak"),
            is_object,
            is_constant: kind == "constant",
            has_fixed_content,
            is_thread_local: prefix.iter().any(|word| word.starts_with("thread_local")),
            size: ty.map(|ty| ty.size),
            address_space,
        })
    }

    /// That of a variable which states none. `None` without a data layout.
    fn implied_align(&self, ty: &SizedType, prefix: &[&str], address_space: Option<u32>) -> Option<u64> {
        self.types.layout?;
        // Only the module that surely defines a variable chooses its alignment.
        let is_weak =
            |word: &&str| REPLACEABLE.contains(word) || word.ends_with("_odr") || *word == "available_externally";
        let is_own = !prefix.iter().any(is_weak) && address_space == Some(0);
        Some(if is_own { self.types.preferred_align(ty) } else { ty.align })
    }

    /// LLVM's `hasDefinitiveInitializer`, from the words before `constant`.
    fn is_definitive(&self, prefix: &[&str]) -> bool {
        let has_any = |wanted: &[&str]| prefix.iter().any(|word| wanted.contains(word));
        !has_any(REPLACEABLE) && (!self.allows_interposition || has_any(&["dso_local", "private", "internal"]))
    }
}

/// The `N` of an `addrspace(N)` before the word `kind`, or 0 if there is none.
fn address_space(tokens: Tokens, kind: &str) -> Option<u32> {
    let mut stated = tokens.take_while(|&token| token != kind).skip_while(|&token| token != "addrspace");
    stated.nth(2).map_or(Some(0), |number| number.parse().ok())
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
