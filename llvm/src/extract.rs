//! The part of a module of LLVM IR that one machine function needs.
//!
//! The module must be as LLVM prints it. Nothing here is trusted: a caller sees whether `llc` still takes the result.

use mirtv_ir::{Function, defined_name};
use rustc_hash::FxHashMap;

use crate::definitions::available_externally;

/// `ir` with only what `function` refers to. Other functions become declarations, and its own body is emptied unless
/// the machine code names a value or a block of it.
pub fn extract(ir: &str, function: &Function) -> String {
    let code = function.to_string();
    let is_named =
        |object: &mirtv_ir::StackObject| object.other.iter().any(|(key, name)| key == "name" && name != "''");
    let needs_body = code.contains("%ir.") || code.contains("%ir-block.") || function.stack.iter().any(is_named);
    let entities = entities(ir, &function.name, needs_body);
    let positions: FxHashMap<&str, usize> =
        entities.iter().enumerate().filter_map(|(at, entity)| Some((entity.symbol()?, at))).collect();
    let mut is_kept: Vec<bool> = entities.iter().map(|entity| entity.is_root).collect();
    let roots = entities.iter().filter(|entity| entity.is_root).map(|entity| entity.text.as_str());
    let mut pending: Vec<&str> = roots.chain([code.as_str()]).collect();
    while let Some(text) = pending.pop() {
        for &at in symbols(text).filter_map(|symbol| positions.get(symbol)) {
            if !std::mem::replace(&mut is_kept[at], true) {
                pending.push(&entities[at].text);
            }
        }
    }
    let kept = entities.iter().zip(is_kept).filter(|(_, is_kept)| *is_kept);
    Vec::from_iter(kept.map(|(entity, _)| entity.text.as_str())).join("\n")
}

/// A function, a global, a type, a group of attributes, a node of metadata, or a line about the target.
struct Entity {
    text: String,
    /// Whether it stays though nothing names it.
    is_root: bool,
}

impl Entity {
    /// What others call it.
    fn symbol(&self) -> Option<&str> {
        let is_function = self.text.starts_with("declare ") || self.text.starts_with("define ");
        symbols(&self.text).find(|symbol| !is_function || symbol.starts_with('@'))
    }
}

fn entities(ir: &str, own_name: &str, needs_body: bool) -> Vec<Entity> {
    let mut found = Vec::new();
    let mut lines = ir.lines().filter(|line| !line.is_empty() && !line.starts_with(';'));
    while let Some(line) = lines.next() {
        let Some(name) = defined_name(line) else {
            let is_root = line.starts_with("target ") || line.starts_with("!llvm.module.flags ");
            found.push(Entity { text: line.to_owned(), is_root });
            continue;
        };
        let body = lines.by_ref().take_while(|line| *line != "}");
        let body = if line.ends_with('{') { Vec::from_iter(body).join("\n") + "\n}" } else { String::new() };
        let text = match (name == own_name, needs_body) {
            (true, true) => format!("{line}\n{body}"),
            (true, false) => format!("{} {{\n  unreachable\n}}", signature(line)),
            (false, _) => signature(&available_externally(line)).replacen("define available_externally", "declare", 1),
        };
        found.push(Entity { text, is_root: name == own_name });
    }
    found
}

/// The first line of a definition, without what only a body needs.
fn signature(line: &str) -> &str {
    let head = line.rsplit_once(" {").map_or(line, |(head, _)| head);
    [" personality ", " !"].into_iter().fold(head, |head, word| head.split(word).next().unwrap_or(head))
}

/// Each `@global`, `%type`, `#attributes`, `!metadata` and `$comdat`, and words that only look like one.
fn symbols(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices(['@', '%', '#', '!', '$']).filter_map(|(start, _)| {
        let rest = &text[start + 1..];
        let length = match rest.strip_prefix('"') {
            Some(quoted) => quoted.find('"')? + 2,
            None => rest.find(|it: char| !it.is_ascii_alphanumeric() && !"-$._".contains(it)).unwrap_or(rest.len()),
        };
        (length > 0).then(|| &text[start..=start + length])
    })
}

#[cfg(test)]
mod tests {
    use mirtv_ir::{Target, parse};

    use super::*;

    const IR: &str = "target triple = \"aarch64\"\n%pair = type { i32, i32 }\n%other = type { i8 }\n\
                      @table = global ptr @callee\n@pair = global %pair zeroinitializer\n@unused = global %other undef\n\
                      define internal void @callee() #1 !prof !1 {\n  store i8 0, ptr @unused\n  ret void\n}\n\
                      define void @f(ptr %p) #0 {\n  store i32 0, ptr @pair, !tbaa !0\n  ret void\n}\n\
                      attributes #0 = { nounwind }\nattributes #1 = { cold }\nattributes #2 = { hot }\n!0 = !{}\n!1 = !{}";

    fn extracted(base: &str) -> String {
        let text =
            format!("name: f\nbody: |\n  %0:_(p0) = G_GLOBAL_VALUE @table\n  G_STORE %0, %0 :: (store (p0){base})");
        extract(IR, &parse(&text, &Target::default()).unwrap().functions[0])
    }

    #[test]
    fn only_what_the_machine_code_leads_to_is_kept() {
        let expected = "target triple = \"aarch64\"\n@table = global ptr @callee\ndeclare dso_local void @callee() #1\n\
                        define void @f(ptr %p) #0 {\n  unreachable\n}\nattributes #0 = { nounwind }\nattributes #1 = { cold }";
        assert_eq!(extracted(""), expected);
    }

    #[test]
    fn a_body_that_is_referred_to_stays_with_all_that_it_names() {
        let ir = extracted(" into %ir.p");
        assert!(["store i32 0", "@pair =", "%pair =", "!0 ="].iter().all(|words| ir.contains(words)), "{ir}");
        assert!(!["@unused", "%other", "!1"].iter().any(|words| ir.contains(words)), "{ir}");
    }
}
