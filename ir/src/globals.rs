//! What a module's LLVM IR declares of its global variables and functions.

use rustc_hash::FxHashMap;

use crate::Name;

/// The globals of a module, by the names that machine operands give them. The default knows none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Globals {
    by_name: FxHashMap<Name, Global>,
}

/// A global variable, a function, or another name for one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Global {
    /// The stated alignment in bytes, else 1.
    pub align: u64,
    /// Whether it is `extern_weak`, and so at address 0 if nothing defines it.
    pub may_be_null: bool,
    /// False for an `alias` or an `ifunc`, which name another's bytes.
    pub is_object: bool,
    pub is_thread_local: bool,
    /// Whether it is `constant`, or a function.
    pub is_constant: bool,
}

impl Globals {
    /// Reads the declarations of a module as LLVM prints them, one a line. What it cannot read stays unknown.
    pub fn of(ir: &str) -> Globals {
        Globals { by_name: ir.lines().filter_map(|line| declaration(line.trim())).collect() }
    }

    /// `name` lacks the `@`. It may be in quotes.
    pub fn get(&self, name: &str) -> Option<Global> {
        self.by_name.get(&global_name(name)).copied()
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

fn declaration(line: &str) -> Option<(Name, Global)> {
    let (before, rest) = line.split_once('@')?;
    let length = match rest.strip_prefix('"') {
        Some(quoted) => quoted.find('"')? + 2,
        None => rest.find([' ', '\t', '=', '('])?,
    };
    let (name, after) = rest.split_at(length);
    if before.starts_with("define ") || before.starts_with("declare ") {
        let may_be_null = before.split_whitespace().any(|word| word == "extern_weak");
        return Some((
            global_name(name),
            Global { align: 1, may_be_null, is_object: true, is_thread_local: false, is_constant: true },
        ));
    }
    let words = plain_words(after.trim_start().strip_prefix('=').filter(|_| before.is_empty())?);
    let kind = words.iter().position(|word| matches!(*word, "global" | "constant" | "alias" | "ifunc"))?;
    let stated = words.windows(2).find(|pair| pair[0] == "align").and_then(|pair| pair[1].parse::<u64>().ok());
    let global = Global {
        align: stated.filter(|align| align.is_power_of_two()).unwrap_or(1),
        may_be_null: words[..kind].contains(&"extern_weak"),
        is_object: matches!(words[kind], "global" | "constant"),
        is_constant: words[kind] == "constant",
        is_thread_local: words[..kind].iter().any(|word| word.starts_with("thread_local")),
    };
    Some((global_name(name), global))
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
