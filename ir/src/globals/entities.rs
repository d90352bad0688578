//! The top-level entities of a module's IR, each as one line. LLVM prints them so, but people break long ones.

use std::borrow::Cow;

use super::tokens::Tokens;

const KEYWORDS: &[&str] =
    &["define", "declare", "attributes", "target", "source_filename", "module", "uselistorder", "uselistorder_bb"];

/// Each global, type, node of metadata and so on. A definition ends with the line on which its body opens.
///
/// `ir` must be [`without_block_comments`].
pub(super) fn entities(ir: &str) -> Vec<Cow<'_, str>> {
    let mut entities: Vec<Cow<str>> = Vec::new();
    let mut end = End::Reached;
    for line in ir.lines().map(str::trim) {
        if starts_entity(line) {
            entities.push(line.into());
            end = if Tokens(line).eat("define") { End::Body { is_named: false, depth: 0 } } else { End::NextEntity };
        } else if end == End::Reached || line.is_empty() || line.starts_with(';') {
            continue;
        } else if let Some(last) = entities.last_mut()
            && join(last, line).is_none()
        {
            end = End::Reached;
        }
        end = end.after(line);
    }
    entities
}

/// Adds `line` to an entity, without the comments of either. `None` if they cannot be joined.
fn join(entity: &mut Cow<str>, line: &str) -> Option<()> {
    let more = code_of(line)?;
    if let Cow::Borrowed(first_line) = *entity {
        *entity = code_of(first_line)?.into();
    }
    entity.to_mut().extend([" ", more]);
    Some(())
}

/// Where the entity at hand ends.
#[derive(Clone, Copy, PartialEq)]
enum End {
    Reached,
    NextEntity,
    /// At the first brace that follows the function's name and is in no parentheses, of which `depth` are open.
    Body {
        is_named: bool,
        depth: usize,
    },
}

impl End {
    fn after(self, line: &str) -> End {
        let End::Body { mut is_named, mut depth } = self else { return self };
        for token in Tokens(line) {
            match token {
                "(" => depth += 1,
                ")" => depth = depth.saturating_sub(1),
                "{" if is_named && depth == 0 => return End::Reached,
                _ => is_named |= token.starts_with('@'),
            }
        }
        End::Body { is_named, depth }
    }
}

fn starts_entity(line: &str) -> bool {
    let mut tokens = Tokens(line);
    let Some(first) = tokens.next() else { return false };
    match first.as_bytes()[0] {
        b'%' => tokens.eat("=") && tokens.eat("type"),
        // A name alone may have its `=` on the next line, and what follows must not be taken for part of the last entity.
        b'@' => matches!(tokens.next(), Some("=") | None),
        b'!' | b'$' => tokens.eat("="),
        b'^' => true,
        // A block may have such a word as its label, and `target(…)` is a type.
        _ => KEYWORDS.contains(&first) && !matches!(tokens.next(), Some(":" | "(")),
    }
}

/// A line without its comment. `None` if it ends inside a string, whose bytes a joining of lines would change.
fn code_of(line: &str) -> Option<&str> {
    let mut tokens = Tokens(line);
    tokens.by_ref().for_each(drop);
    let Tokens(rest) = tokens;
    matches!(rest.trim_start().chars().next(), None | Some(';')).then(|| &line[..line.len() - rest.len()])
}

/// With a space in place of each `/* … */`, or a line break if it has one.
pub(super) fn without_block_comments(ir: &str) -> Cow<'_, str> {
    if !ir.contains("/*") {
        return ir.into();
    }
    let mut code = String::with_capacity(ir.len());
    let mut rest = ir;
    while let Some(start) = rest.find(['"', ';', '/']) {
        code += &rest[..start];
        rest = &rest[start..];
        let (opening, closing) = match rest.as_bytes() {
            [b'"', ..] => ("\"", "\""),
            [b';', ..] => (";", "\n"),
            [b'/', b'*', ..] => ("/*", "*/"),
            _ => ("/", ""),
        };
        let inside = rest[opening.len()..].find(closing);
        let (part, after) = rest.split_at(inside.map_or(rest.len(), |inside| opening.len() + inside + closing.len()));
        code += match opening {
            "/*" if part.contains('\n') => "\n",
            "/*" => " ",
            _ => part,
        };
        rest = after;
    }
    Cow::Owned(code + rest)
}
