//! The top-level entities of a module's IR. LLVM prints one on each line, but reads them however they are broken.

use super::tokens::Tokens;

const KEYWORDS: &[&str] =
    &["define", "declare", "attributes", "target", "source_filename", "module", "uselistorder", "uselistorder_bb"];

/// A module's IR with one space in place of each run of comments and white space that is in no string.
pub(crate) struct Code(String);

impl Code {
    pub(crate) fn of(ir: &str) -> Code {
        let mut code = String::with_capacity(ir.len());
        let mut rest = ir;
        while let Some(start) =
            rest.bytes().position(|byte| matches!(byte, b'"' | b';' | b'/') || byte.is_ascii_whitespace())
        {
            code += &rest[..start];
            rest = &rest[start..];
            let (opening, closing) = match rest.as_bytes() {
                [b'"', ..] => ("\"", "\""),
                [b';', ..] => (";", "\n"),
                [b'/', b'*', ..] => ("/*", "*/"),
                _ => (&rest[..1], ""),
            };
            let inside = rest[opening.len()..].find(closing);
            let part;
            (part, rest) = rest.split_at(inside.map_or(rest.len(), |inside| opening.len() + inside + closing.len()));
            if matches!(opening, "\"" | "/") {
                code += part;
            } else if !code.ends_with(' ') {
                code.push(' ');
            }
        }
        Code(code + rest)
    }

    /// Each global, type, node of metadata and so on. A definition ends where its body opens.
    pub(crate) fn entities(&self) -> Vec<&str> {
        let mut starts = Vec::new();
        let mut tokens = Tokens(&self.0);
        while let Some(token) = tokens.next() {
            if starts_entity(token, tokens) {
                starts.push(self.0.len() - tokens.0.len() - token.len());
            }
        }
        starts.push(self.0.len());
        starts.windows(2).map(|pair| without_body(self.0[pair[0]..pair[1]].trim_end())).collect()
    }
}

fn starts_entity(first: &str, mut rest: Tokens) -> bool {
    match first.as_bytes()[0] {
        b'%' => rest.eat("=") && rest.eat("type"),
        b'@' | b'!' | b'$' => rest.eat("="),
        b'^' => true,
        // A block may have such a word as its label, and `target(…)` is a type.
        _ => KEYWORDS.contains(&first) && !matches!(rest.next(), Some(":" | "(")),
    }
}

/// A body opens at the first brace that follows the function's name and is in no parentheses.
fn without_body(entity: &str) -> &str {
    let Some(Named { after, .. }) = Named::of_definition(entity) else { return entity };
    let (mut tokens, mut depth) = (Tokens(after), 0_usize);
    for token in tokens.by_ref() {
        match token {
            "(" => depth += 1,
            ")" => depth = depth.saturating_sub(1),
            "{" if depth == 0 => break,
            _ => {}
        }
    }
    &entity[..entity.len() - tokens.0.len()]
}

/// An entity, cut at the first global that it names.
pub(crate) struct Named<'a> {
    pub before: &'a str,
    /// Without its `@`, but with any quotes.
    pub name: &'a str,
    pub after: &'a str,
}

impl<'a> Named<'a> {
    pub(crate) fn of(entity: &'a str) -> Option<Self> {
        let mut tokens = Tokens(entity);
        let name = tokens.find_map(|token| token.strip_prefix('@'))?;
        let Tokens(after) = tokens;
        Some(Named { before: &entity[..entity.len() - after.len() - name.len() - 1], name, after })
    }

    /// `None` unless it defines a function.
    pub(crate) fn of_definition(entity: &'a str) -> Option<Self> {
        Tokens(entity).expect("define")?;
        Named::of(entity)
    }
}

/// The `#N` of `attributes #N = { … }`, and the text from inside its brace.
pub(crate) fn attribute_group(entity: &str) -> Option<(&str, &str)> {
    let mut tokens = Tokens(entity);
    tokens.expect("attributes")?;
    let id = tokens.next()?;
    (tokens.eat("=") && tokens.eat("{")).then_some((id, tokens.0))
}

/// What `target PROPERTY = "…"` states, if that is the entity. It may be empty.
pub(crate) fn target_property<'a>(entity: &'a str, property: &str) -> Option<&'a str> {
    let mut tokens = Tokens(entity);
    let is_it = tokens.eat("target") && tokens.eat(property) && tokens.eat("=");
    Some(tokens.next().filter(|_| is_it)?.trim_matches('"'))
}
