//! A test's script as `lit` reads it: `RUN` lines with their continuations joined, their `%if`s resolved, and the
//! substitutions of `DEFINE` and `REDEFINE` made.

/// No real line comes near this, and a few definitions that each use the last one twice would fill any memory.
const LONGEST_LINE: usize = 1 << 16;
const DEEPEST_NESTING: u32 = 32;
/// Stands for `%%` while substitutions are made.
const PERCENT: &str = "\0";

/// One `RUN` line.
pub(super) struct Line {
    /// Where it starts, counted from 1.
    pub number: u32,
    /// As it was written.
    pub written: String,
    /// As a shell would get it, but for `%s` and the other substitutions of LLVM's suite. Or why that is not known.
    pub expanded: Result<String, String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Keyword {
    Run,
    Define,
    Redefine,
    End,
}

/// A line that starts with a keyword, and those that continue it.
struct Directive {
    keyword: Keyword,
    /// Of the first line.
    number: u32,
    body: String,
}

/// `has_assertions` is the value of the feature `asserts`.
pub(super) fn lines(text: &str, has_assertions: bool) -> Vec<Line> {
    // The latest definition comes first, so that it may use earlier ones.
    let mut substitutions: Vec<(String, String)> = Vec::new();
    // A definition that lit would refuse spoils every line after it.
    let mut fault: Option<String> = None;
    let mut lines = Vec::new();
    for Directive { keyword, number, body } in directives(text) {
        if keyword == Keyword::Run {
            let expanded = match &fault {
                Some(why) => Err(why.clone()),
                None => expand(&body, &substitutions, has_assertions),
            };
            lines.push(Line { number, written: body, expanded });
        } else if let Err(why) = define(&mut substitutions, keyword, &body) {
            fault.get_or_insert(format!("line {number} {why}"));
        }
    }
    lines
}

fn directives(text: &str) -> Vec<Directive> {
    const KEYWORDS: [(&str, Keyword); 4] = [
        ("RUN:", Keyword::Run),
        ("DEFINE:", Keyword::Define),
        ("REDEFINE:", Keyword::Redefine),
        ("END.", Keyword::End),
    ];
    let mut directives: Vec<Directive> = Vec::new();
    let mut is_continued = false;
    for (line, number) in text.lines().zip(1..) {
        let found = KEYWORDS.iter().filter_map(|&(word, keyword)| Some((line.find(word)?, word, keyword)));
        let Some((at, word, keyword)) = found.min_by_key(|&(at, ..)| at) else { continue };
        let rest = line[at + word.len()..].trim();
        match keyword {
            Keyword::End if rest.is_empty() => break,
            Keyword::End => continue,
            _ => {}
        }
        let content = rest.strip_suffix('\\').map_or(rest, str::trim_end);
        match directives.last_mut() {
            Some(last) if is_continued && last.keyword == keyword => last.body.extend([" ", content]),
            _ => directives.push(Directive { keyword, number, body: content.to_owned() }),
        }
        is_continued = content.len() < rest.len();
    }
    directives
}

fn define(substitutions: &mut Vec<(String, String)>, keyword: Keyword, body: &str) -> Result<(), String> {
    let parts = body.split_once('=').map(|(name, value)| (name.trim(), value.trim()));
    let (name, value) = parts.filter(|(name, _)| is_name(name)).ok_or("is not of the form `%{name} = value`")?;
    let value = value.replace("%%", PERCENT);
    match (keyword, substitutions.iter_mut().find(|(known, _)| known == name)) {
        (Keyword::Define, None) => substitutions.insert(0, (name.to_owned(), value)),
        (Keyword::Define, Some(_)) => return Err(format!("defines {name} again")),
        (_, Some((_, old))) => *old = value,
        (_, None) => return Err(format!("redefines {name}, which is not defined")),
    }
    Ok(())
}

fn is_name(word: &str) -> bool {
    word.strip_prefix("%{").and_then(|rest| rest.strip_suffix('}')).is_some_and(|name| {
        name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_:".contains(&byte))
    })
}

/// As in `lit`, conditions come first, and then each substitution is made once.
fn expand(written: &str, substitutions: &[(String, String)], has_assertions: bool) -> Result<String, String> {
    let too_long = || format!("it is longer than {LONGEST_LINE} bytes");
    if written.len() > LONGEST_LINE {
        return Err(too_long());
    }
    let escaped = written.replace("%%", PERCENT);
    let mut line = Cursor { rest: &escaped, has_assertions }.text(0)?;
    for (name, value) in substitutions {
        if line.len() + line.matches(name).count() * value.len() > LONGEST_LINE {
            return Err(too_long());
        }
        line = line.replace(name, value);
    }
    Ok(line.replace(PERCENT, "%"))
}

/// Reads `%if CONDITION %{ … %} %else %{ … %}`.
struct Cursor<'a> {
    rest: &'a str,
    has_assertions: bool,
}

impl Cursor<'_> {
    /// Up to the end, or inside a branch up to its `%}`.
    fn text(&mut self, depth: u32) -> Result<String, String> {
        let mut text = String::new();
        loop {
            let close = self.rest.find("%}").filter(|_| depth > 0);
            let end = self.rest.find("%if ").into_iter().chain(close).min().unwrap_or(self.rest.len());
            text += &self.rest[..end];
            self.rest = &self.rest[end..];
            if !self.take("%if ") {
                return Ok(text);
            }
            let holds = self.any_of(depth)?;
            let then = self.branch(depth)?;
            let otherwise = if self.take("%else") { self.branch(depth)? } else { String::new() };
            text += if holds { &then } else { &otherwise };
        }
    }

    fn branch(&mut self, depth: u32) -> Result<String, String> {
        self.expect("%{")?;
        let text = self.text(deeper(depth)?)?;
        self.expect("%}").map(|()| text)
    }

    fn any_of(&mut self, depth: u32) -> Result<bool, String> {
        let mut holds = self.all_of(depth)?;
        while self.take("||") {
            holds |= self.all_of(depth)?;
        }
        Ok(holds)
    }

    fn all_of(&mut self, depth: u32) -> Result<bool, String> {
        let mut holds = self.term(depth)?;
        while self.take("&&") {
            holds &= self.term(depth)?;
        }
        Ok(holds)
    }

    fn term(&mut self, depth: u32) -> Result<bool, String> {
        if self.take("!") {
            return Ok(!self.term(deeper(depth)?)?);
        }
        if self.take("(") {
            let holds = self.any_of(deeper(depth)?)?;
            return self.expect(")").map(|()| holds);
        }
        let rest = self.rest.trim_start();
        let (feature, rest) = rest.split_at(rest.find([' ', '\t', '%', ')', '&', '|']).unwrap_or(rest.len()));
        self.rest = rest;
        match feature {
            "asserts" => Ok(self.has_assertions),
            "true" | "system-linux" => Ok(true),
            // An llc that lacks the target says so when it is run.
            _ if feature.ends_with("-registered-target") => Ok(true),
            _ if feature.starts_with("system-") || feature == "false" => Ok(false),
            _ => Err(format!("only the test suite's configuration knows the feature `{feature}`")),
        }
    }

    /// Passes over `word` and the space before it, if that comes next.
    fn take(&mut self, word: &str) -> bool {
        let Some(rest) = self.rest.trim_start().strip_prefix(word) else { return false };
        self.rest = rest;
        true
    }

    fn expect(&mut self, word: &str) -> Result<(), String> {
        if self.take(word) { Ok(()) } else { Err(format!("an `%if` lacks its `{word}`")) }
    }
}

fn deeper(depth: u32) -> Result<u32, String> {
    if depth < DEEPEST_NESTING { Ok(depth + 1) } else { Err(format!("an `%if` is over {DEEPEST_NESTING} levels deep")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expanded(text: &str) -> Vec<Result<String, String>> {
        let tidy = |line: String| Vec::from_iter(line.split_whitespace()).join(" ");
        lines(text, false).into_iter().map(|line| line.expanded.map(tidy)).collect()
    }

    #[test]
    fn a_definition_may_use_earlier_ones_as_they_are_when_it_is_used() {
        let text = "# DEFINE: %{cpu} = a\n# DEFINE: %{run} = llc \\\n# DEFINE: %{cpu} %%{cpu}\n# RUN: %{run}\n\
                    # REDEFINE: %{cpu} = b=c\n# RUN: %{run}\n# END.\n# RUN: late";
        assert_eq!(expanded(text), [Ok("llc a %{cpu}".into()), Ok("llc b=c %{cpu}".into())]);
    }

    #[test]
    fn a_condition_chooses_its_branch() {
        let text = "RUN: a %if asserts %{ b %} c %if !(asserts || system-windows) && true %{ \
                    %if asserts %{d%} %else %{e%} %} %else %{ f %} g";
        assert_eq!(expanded(text), [Ok("a c e g".into())]);
        assert_eq!(lines("RUN: %if asserts %{b%} %else %{c%}", true)[0].expanded, Ok("b".into()));
    }

    #[test]
    fn what_lit_refuses_or_alone_knows_is_named() {
        let doubling = String::from_iter((1..40).map(|n| format!("DEFINE: %{{a{n}}} = %{{a{0}}} %{{a{0}}}\n", n - 1)));
        for (text, words) in [
            ("RUN: %if zlib %{ a %}", "`zlib`"),
            ("RUN: %if true %{ a", "`%}`"),
            ("DEFINE: cpu = a\nRUN: a", "line 1 is not"),
            ("REDEFINE: %{a} = a\nRUN: a", "not defined"),
            ("DEFINE: %{a} = a\nDEFINE: %{a} = a\nRUN: a", "line 2 defines"),
            (&format!("{doubling}RUN: %{{a39}}"), "longer than"),
            (&format!("RUN: %if {}", "(".repeat(5000)), "deep"),
        ] {
            let [Err(why)] = &expanded(text)[..] else { panic!("{text}") };
            assert!(why.contains(words), "{why}");
        }
    }
}
