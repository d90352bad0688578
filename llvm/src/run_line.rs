//! The `RUN` lines of LLVM's tests, read as data. No shell ever sees them.
//!
//! Only commands that run `llc` on the test file itself are kept. From those we take the target, the passes and the
//! options that steer lowering, and drop whatever names a file or asks for something other than MIR.

use mirtv_ir::Target;

/// One `llc` command of a test.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RunLine {
    /// Where it starts in the file, counted from 1.
    pub line: u32,
    pub target: Target,
    /// Those of `-run-pass`.
    pub passes: Vec<String>,
    /// The other arguments that are safe to pass on.
    pub args: Vec<String>,
}

impl RunLine {
    /// Whether `llc` ends with MIR, and not with assembly.
    pub fn prints_mir(&self) -> bool {
        !self.passes.is_empty()
            || self.args.iter().any(|arg| matches!(name(arg), "stop-after" | "stop-before" | "passes"))
    }

    /// The same command with other passes.
    pub fn with_passes(mut self, passes: Vec<String>) -> RunLine {
        self.args.retain(|arg| !RANGE_OPTIONS.contains(&name(arg)));
        RunLine { passes, ..self }
    }
}

const RANGE_OPTIONS: [&str; 5] = ["start-after", "start-before", "stop-after", "stop-before", "passes"];
/// Options that we set ourselves, that a release build lacks, or that load code.
const DROPPED: [&str; 12] = [
    "o",
    "x",
    "filetype",
    "global-isel-abort",
    "pass-remarks-missed",
    "simplify-mir",
    "debug",
    "debug-only",
    "stats",
    "load",
    "load-pass-plugin",
    "load-plugin",
];
/// How the names of options end that read or write a file.
const FILE_ENDINGS: [&str; 6] = ["-output", "-file", "-filename", "-dir", "-directory", "-path"];

/// The commands of a test that run `llc` on it, in order.
pub fn run_lines(text: &str) -> Vec<RunLine> {
    let mut found = Vec::new();
    for (line, script) in scripts(text) {
        found.extend(commands(&script).iter().filter_map(|command| read(line, command)));
    }
    found
}

/// The text after each `RUN:`, with continued lines joined.
fn scripts(text: &str) -> Vec<(u32, String)> {
    let mut scripts: Vec<(u32, String)> = Vec::new();
    let mut is_open = false;
    for (line, number) in text.lines().zip(1..) {
        let Some((_, rest)) = line.split_once("RUN:") else { continue };
        let rest = rest.trim();
        let content = rest.strip_suffix('\\').unwrap_or(rest);
        match scripts.last_mut() {
            Some((_, script)) if is_open => script.extend([" ", content]),
            _ => scripts.push((number, content.to_owned())),
        }
        is_open = content.len() < rest.len();
    }
    scripts
}

/// Splits at pipes and at `&&`, `||` and `;`, and sets each redirection off as a word that starts with `<` or `>`.
fn commands(script: &str) -> Vec<Vec<String>> {
    let mut commands = Vec::new();
    let mut text = String::new();
    let mut quote = None;
    let mut letters = script.chars().peekable();
    while let Some(letter) = letters.next() {
        match (quote, letter) {
            (None | Some('"'), '\\') => text.extend([letter].into_iter().chain(letters.next())),
            (Some(open), _) => {
                text.push(letter);
                quote = quote.filter(|_| letter != open);
            }
            (None, '\'' | '"') => {
                text.push(letter);
                quote = Some(letter);
            }
            (None, '|' | '&' | ';') => commands.push(std::mem::take(&mut text)),
            (None, '<' | '>') => {
                if text.ends_with(" 1") || text.ends_with(" 2") {
                    text.pop();
                }
                while letters.next_if(|next| matches!(next, '>' | '&') || next.is_whitespace()).is_some() {}
                text.extend([' ', letter]);
            }
            (None, _) => text.push(letter),
        }
    }
    commands.iter().chain([&text]).filter_map(|command| shlex::split(command)).collect()
}

fn read(line: u32, words: &[String]) -> Option<RunLine> {
    // `%if condition %{ command %}` is taken as its command.
    let start = words.iter().position(|word| word == "%{").map_or(0, |brace| brace + 1);
    let words = words[start..].iter().map(String::as_str).take_while(|word| *word != "%}");
    let mut words =
        words.skip_while(|word| matches!(*word, "not" | "--crash" | "env") || word.contains('=')).peekable();
    words.next().filter(|program| matches!(*program, "llc" | "%llc_dwarf"))?;
    let mut run = RunLine { line, ..RunLine::default() };
    let (mut reads_test, mut arch) = (false, None);
    while let Some(word) = words.next() {
        reads_test |= matches!(word, "%s" | "<%s");
        if !word.starts_with('-') || name(word).is_empty() {
            continue;
        }
        // No test has a second input, so a bare word is the value of the option before it.
        let is_value = |next: &&str| !next.starts_with(['-', '<', '>']) && *next != "%s";
        let value = match word.split_once('=') {
            Some((_, value)) => Some(value),
            None if name(word) == "mattr" => words.next(),
            None => words.next_if(is_value),
        };
        match (name(word), value) {
            ("mtriple", Some(triple)) => run.target.triple = Some(triple.into()),
            ("march", Some(name)) => arch = Some(name.replace("x86-64", "x86_64")),
            ("mcpu", Some(cpu)) => run.target.cpu = Some(cpu.into()),
            ("mattr", Some(more)) => {
                let all = run.target.features.as_deref().into_iter().chain([more]);
                run.target.features = Some(all.collect::<Vec<_>>().join(",").into());
            }
            ("run-pass", Some(list)) => run.passes.extend(list.split(',').map(str::to_owned)),
            (name, _) if DROPPED.contains(&name) || FILE_ENDINGS.iter().any(|ending| name.ends_with(ending)) => {}
            (name, value) => {
                let arg = value.map_or(format!("-{name}"), |value| format!("-{name}={value}"));
                run.args.extend(Some(arg).filter(|arg| !arg.contains(['%', '/'])));
            }
        }
    }
    run.target.triple = run.target.triple.or(arch.map(Into::into));
    reads_test.then_some(run)
}

/// An option's name, without dashes or value.
pub(crate) fn name(arg: &str) -> &str {
    arg.trim_start_matches('-').split('=').next().unwrap_or("")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn only(text: &str) -> RunLine {
        let [run] = run_lines(text).try_into().unwrap();
        run
    }

    #[test]
    fn continuations_pipes_and_redirections() {
        let run = only(
            "# note\r\n# RUN: not --crash llc -mtriple amdgcn --mcpu=fiji -mattr=+a -O0 \\\r\n\
             #RUN: -run-pass=\"a,b\" -run-pass c -mattr -b -o - 2>&1 <%s|FileCheck %s -DX=1\r\n",
        );
        assert_eq!(run.target, Target { features: Some("+a,-b".into()), ..Target::amdgpu("fiji") });
        assert_eq!((run.line, run.passes.join(" "), run.args.join(" ")), (2, "a b c".into(), "-O0".into()));
    }

    #[test]
    fn only_llc_on_the_test_itself_counts() {
        let text = "# RUN: FileCheck %s < %t\n# RUN: sed s/a/b/ %s | llc -run-pass=a\n# RUN: llc %t -run-pass=b\n\
                    # RUN: rm -f %t && %if x %{ llc %s -run-pass=c %} ; llc -run-pass=d %s >%t 2> %t.err";
        assert_eq!(run_lines(text).iter().map(|run| run.passes.join("")).collect::<Vec<_>>(), ["c", "d"]);
    }

    #[test]
    fn nothing_that_names_a_file_is_passed_on() {
        let run = only(
            "; RUN: llc %s @args -load evil.so -o out -info-output-file=x -pass-remarks-output %t -foo=../x \
             -debug-only=isel -stop-after localizer '-rule=$(a);b<c>'",
        );
        assert_eq!(run.args, ["-stop-after=localizer", "-rule=$(a);b<c>"]);
        assert!(run.prints_mir());
        assert_eq!(run.with_passes(vec!["a".into()]).args, ["-rule=$(a);b<c>"]);
    }

    #[test]
    fn an_open_quote_is_no_command() {
        assert_eq!(run_lines("# RUN: llc %s '-run-pass=a \\"), []);
    }
}
