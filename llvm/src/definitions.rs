//! The functions that a module of LLVM IR defines, and the module with some set aside or their targets dropped.

use mirtv_ir::defined_name;

/// The linkages of functions that `llc` need not keep.
const DISCARDABLE: [&str; 5] = ["private", "internal", "linkonce", "linkonce_odr", "available_externally"];

/// A function for which `llc` makes code.
#[derive(Clone)]
pub(crate) struct Definition {
    pub name: String,
    /// Its first line's position in the text.
    line: usize,
}

/// How a function is kept from `llc`'s passes. Either way it becomes `available_externally`, which no machine pass sees.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Aside {
    /// Passes on IR still see its body, so the other functions are compiled as before.
    WithBody,
    /// For a fault in a pass on IR.
    Emptied,
}

impl Aside {
    /// Those that suit a module, the best first. An emptied body must not be inlined.
    pub(crate) fn ways(text: &str) -> Vec<Aside> {
        if text.contains("alwaysinline") { vec![Aside::WithBody] } else { vec![Aside::WithBody, Aside::Emptied] }
    }
}

/// The names of the functions that no pass may drop.
pub(crate) fn exported(text: &str) -> Vec<String> {
    let may_be_dropped = |line: &str| line.split_whitespace().nth(1).is_some_and(|word| DISCARDABLE.contains(&word));
    text.lines().filter(|line| !may_be_dropped(line)).filter_map(defined_name).collect()
}

/// `text` must be as LLVM prints it.
pub(crate) fn definitions(text: &str) -> Vec<Definition> {
    let lines = text.lines().enumerate().filter(|(_, line)| !line.starts_with("define available_externally "));
    lines.filter_map(|(at, line)| Some(Definition { name: defined_name(line)?, line: at })).collect()
}

/// Whether two printed modules differ only in that the second has some functions set aside with their bodies.
pub(crate) fn is_same_but_aside(whole: &str, narrowed: &str) -> bool {
    let is_same = |(ours, theirs): (&str, &str)| {
        ours == theirs
            || theirs.starts_with("define available_externally ") && defined_name(ours) == defined_name(theirs)
    };
    whole.lines().count() == narrowed.lines().count() && whole.lines().zip(narrowed.lines()).all(is_same)
}

/// `text` with each of `all` set aside, but for those in `kept`, which are in the same order.
pub(crate) fn only(text: &str, all: &[Definition], kept: &[Definition], aside: Aside) -> String {
    let has = |list: &[Definition], line| list.binary_search_by_key(&line, |it| it.line).is_ok();
    let mut result = String::with_capacity(text.len());
    let mut lines = text.lines().enumerate();
    while let Some((at, line)) = lines.next() {
        if !has(all, at) || has(kept, at) {
            result.extend([line, "\n"]);
            continue;
        }
        result += &available_externally(line);
        if aside == Aside::Emptied {
            lines.find(|(_, line)| *line == "}");
            result += "  unreachable\n}\n";
        }
    }
    result
}

/// The first line of a definition with that linkage, which may be in no comdat.
pub(crate) fn available_externally(line: &str) -> String {
    const LOCAL: [&str; 2] = ["private", "internal"];
    const SHARED: [&str; 4] = ["linkonce", "linkonce_odr", "weak", "weak_odr"];
    let mut words = line.split(' ').skip(1).peekable();
    let linkage = words.next_if(|word| LOCAL.contains(word) || SHARED.contains(word));
    let is_local = linkage.is_some_and(|word| LOCAL.contains(&word));
    let rest: Vec<&str> = words.filter(|word| *word != "comdat" && !word.starts_with("comdat($")).collect();
    format!("define available_externally {}{}\n", if is_local { "dso_local " } else { "" }, rest.join(" "))
}

/// A function's attribute would overrule `-mcpu`. Under another name it means nothing.
pub(crate) fn without_cpu_attributes(ir: &str) -> String {
    ir.replace("\"target-cpu\"=", "\"cpu\"=")
}

/// The same for its features too.
pub(crate) fn without_target_attributes(ir: &str) -> String {
    without_cpu_attributes(ir).replace("\"target-features\"=", "\"features\"=")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_is_set_aside_whatever_its_linkage() {
        let text = "define internal void @a() {\n  ret void\n}\n\
                    define linkonce_odr hidden i32 @\"b c\"() #0 comdat align 2 {\n  ret void\n}\n\
                    define available_externally void @c() {\n}\ndefine weak void @d() {\n}\n";
        let all = definitions(text);
        assert_eq!(Vec::from_iter(all.iter().map(|it| it.name.as_str())), ["a", "b c", "d"]);
        assert_eq!(exported(text), ["d"]);
        let expected = "define available_externally dso_local void @a() {\n  ret void\n}\n\
                        define available_externally hidden i32 @\"b c\"() #0 align 2 {\n  ret void\n}\n\
                        define available_externally void @c() {\n}\ndefine weak void @d() {\n}\n";
        assert_eq!(only(text, &all, &all[2..], Aside::WithBody), expected);
        assert!(is_same_but_aside(text, expected));
        assert!(!is_same_but_aside(text, &expected.replace("ret void", "unreachable")));
        assert_eq!(only(text, &all, &all[2..], Aside::Emptied), expected.replace("ret void", "unreachable"));
    }
}
