//! The `RUN` lines of LLVM's tests, read as data. No shell ever sees them.
//!
//! Only commands that run `llc` count. From those we take the target, the passes and the options that steer lowering, and
//! drop whatever only names an output or asks for something other than MIR. A command with any other part that cannot be
//! passed on is not understood, since it would be another command without that part.

use mirtv_ir::{Name, Target, ir_target};

use super::script;
use super::shell::{commands, program};
use crate::args::{self, RANGE_OPTIONS, name};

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
    /// Those of the `FileCheck` that it is piped to, if there is one.
    pub prefixes: Vec<String>,
}

/// A `RUN` line that may run `llc`, in a way that cannot be repeated.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NotUnderstood {
    pub line: u32,
    pub why: String,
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

    /// The value of an option among [`RunLine::args`], such as `stop-after`.
    #[doc(hidden)]
    pub fn option(&self, option: &str) -> Option<&str> {
        args::value(&self.args, option)
    }

    /// What it asks of `llc`, in one spelling. That names the command wherever it stands in its file.
    #[doc(hidden)]
    pub fn options(&self) -> String {
        let passes = (!self.passes.is_empty()).then(|| self.passes.join(","));
        let Target { triple, cpu, features, .. } = &self.target;
        let stated = [
            ("mtriple", triple.as_deref()),
            ("mcpu", cpu.as_deref()),
            ("mattr", features.as_deref()),
            ("run-pass", passes.as_deref()),
        ];
        let stated = stated.into_iter().filter_map(|(option, value)| Some(format!("-{option}={}", value?)));
        let mut args = self.args.clone();
        // Patches add and remove this one in bulk, and it changes no code.
        args.retain(|arg| name(arg) != "verify-machineinstrs");
        args.sort_by(|a, b| name(a).cmp(name(b)));
        Vec::from_iter(stated.chain(args)).join(" ")
    }
}

/// Options that we set ourselves, that a release build lacks, or that load code.
const DROPPED: [&str; 13] = [
    "o",
    "x",
    "filetype",
    "global-isel-abort",
    "pass-remarks-missed",
    "simplify-mir",
    "debug",
    "debug-only",
    "debug-pass",
    "stats",
    "load",
    "load-pass-plugin",
    "load-plugin",
];
/// How the names of options end that read or write a file.
const FILE_ENDINGS: [&str; 6] = ["-output", "-file", "-filename", "-dir", "-directory", "-path"];

/// The commands of a test that run `llc` on it and are understood, in order, for an `llc` without assertions.
pub fn run_lines(text: &str) -> Vec<RunLine> {
    read_run_lines(text, false).into_iter().flatten().collect()
}

/// Every command of a test that runs `llc`, or may.
pub fn read_run_lines(text: &str, has_assertions: bool) -> Vec<Result<RunLine, NotUnderstood>> {
    let mut found = Vec::new();
    for script::Line { number: line, written, expanded } in script::lines(text, has_assertions) {
        let not_understood = |why| NotUnderstood { line, why };
        let commands = match expanded.and_then(|script| commands(&script).ok_or("a quote is left open".into())) {
            Ok(commands) => commands,
            Err(why) => {
                let may_run_llc = written.contains("llc") || written.contains("%{");
                if may_run_llc {
                    found.push(Err(not_understood(why)));
                }
                continue;
            }
        };
        for (at, words) in commands.iter().enumerate() {
            match program(words) {
                Some(("llc" | "%llc_dwarf", args)) => {
                    let prefixes = commands.get(at + 1).map_or(Vec::new(), |next| prefixes(next));
                    let run = read_llc_command(args, text).map_err(not_understood);
                    found.push(run.map(|run| RunLine { line, prefixes, ..run }));
                }
                Some((word, _)) if word.starts_with("%{") || word == "%if" => {
                    found.push(Err(not_understood(format!("{word} is not defined"))));
                }
                Some((word, _)) if words.iter().any(|word| word.trim_start_matches(['(', '%']) == "llc") => {
                    found.push(Err(not_understood(format!("it runs llc by way of `{word}`"))));
                }
                _ => {}
            }
        }
    }
    found
}

/// The prefixes of a `FileCheck` command that takes its checks from the test itself.
fn prefixes(words: &[String]) -> Vec<String> {
    let [program, args @ ..] = words else { return Vec::new() };
    if program != "FileCheck" || !args.iter().any(|arg| arg == "%s") {
        return Vec::new();
    }
    let mut prefixes = Vec::new();
    for (at, arg) in args.iter().enumerate().filter(|(_, arg)| matches!(name(arg), "check-prefix" | "check-prefixes")) {
        let list = arg.split_once('=').map(|(_, list)| list).or(args.get(at + 1).map(String::as_str));
        prefixes.extend(list.into_iter().flat_map(|list| list.split(',')).map(str::to_owned));
    }
    if prefixes.is_empty() { vec!["CHECK".to_owned()] } else { prefixes }
}

/// `words` are the arguments of `llc`, and `text` is the test.
fn read_llc_command(words: &[String], text: &str) -> Result<RunLine, String> {
    let mut words = words.iter().map(String::as_str).peekable();
    let mut run = RunLine::default();
    let (mut reads_test, mut arch) = (false, None);
    while let Some(word) = words.next() {
        if matches!(word, "%s" | "<%s") {
            reads_test = true;
            continue;
        }
        if word.starts_with('>') || word.bytes().all(|byte| byte == b'-') {
            continue;
        }
        if word.starts_with("%{") {
            return Err(format!("{word} is not defined"));
        }
        if !word.starts_with('-') {
            return Err(format!("llc reads {}, and not the test alone", word.trim_start_matches('<')));
        }
        let option = name(word);
        // No test has a second input, so a bare word is the value of the option before it.
        let is_value =
            |next: &&str| !next.starts_with(['-', '<', '>', '@']) && !next.starts_with("%{") && *next != "%s";
        let value = match word.split_once('=') {
            Some((_, value)) => Some(value),
            None if option == "mattr" => words.next(),
            None => words.next_if(is_value),
        };
        if DROPPED.contains(&option) || FILE_ENDINGS.iter().any(|ending| option.ends_with(ending)) {
            continue;
        }
        if let Some(why) = args::why_not_modelled(word) {
            return Err(why);
        }
        let arg = match value {
            Some(value) => format!("-{option}={value}"),
            None => format!("-{option}"),
        };
        if arg.contains(['%', '/']) {
            return Err(format!("{arg} holds a path, or a substitution that is not defined"));
        }
        match (option, value) {
            ("mtriple", Some(triple)) => run.target.triple = Some(triple.into()),
            ("march", Some(name)) => arch = Some(name),
            ("mcpu", Some(cpu)) => run.target.cpu = Some(cpu.into()),
            ("mattr", Some(more)) => {
                let all = run.target.features.as_deref().into_iter().chain([more]);
                run.target.features = Some(all.collect::<Vec<_>>().join(",").into());
            }
            ("run-pass", Some(list)) => run.passes.extend(list.split(',').map(str::to_owned)),
            _ => run.args.push(arg),
        }
    }
    if let Some(arch) = arch {
        run.target.triple = Some(with_arch(run.target.triple.or_else(|| ir_target(text).triple), arch));
    }
    if reads_test { Ok(run) } else { Err("llc reads another command's output, and not the test".into()) }
}

/// `-march` replaces the first word of the triple. It names a back end, which a triple may spell otherwise.
fn with_arch(triple: Option<Name>, march: &str) -> Name {
    let arch = match march {
        "x86" => "i386",
        "x86-64" => "x86_64",
        "arm64" => "aarch64",
        "arm64_32" => "aarch64_32",
        "ppc32" => "powerpc",
        "ppc32le" => "powerpcle",
        "ppc64" => "powerpc64",
        "ppc64le" => "powerpc64le",
        same => same,
    };
    match triple.as_deref().and_then(|triple| triple.split_once('-')) {
        Some((_, rest)) => format!("{arch}-{rest}").into(),
        None => arch.into(),
    }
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
                    # RUN: rm -f %t && %if true %{ llc %s -run-pass=c %} ; llc -run-pass=d %s >%t 2> %t.err";
        assert_eq!(run_lines(text).iter().map(|run| run.passes.join("")).collect::<Vec<_>>(), ["c", "d"]);
        assert_eq!(
            Vec::from_iter(read_run_lines(text, false).into_iter().filter_map(|it| Some(it.err()?.line))),
            [2, 3]
        );
    }

    #[test]
    fn nothing_that_names_a_file_is_passed_on() {
        let run = only(
            "; RUN: llc %s -load evil.so -o out -info-output-file=x -pass-remarks-output %t \
             -debug-only=isel -stop-after localizer '-rule=$(a);b<c>'",
        );
        assert_eq!(run.args, ["-stop-after=localizer", "-rule=$(a);b<c>"]);
        assert!(run.prints_mir());
        assert_eq!(run.with_passes(vec!["a".into()]).args, ["-rule=$(a);b<c>"]);
    }

    #[test]
    fn a_command_that_would_lose_a_part_is_not_understood() {
        for (part, words) in [
            ("'-run-pass=a \\", "quote"),
            ("-O0 @args", "@args"),
            ("-aarch64-use-tbi", "not modelled"),
            ("-foo=../x", "-foo=../x"),
            ("-O0 %{cpu}", "%{cpu} is not defined"),
            ("-mcpu=%{cpu}", "-mcpu=%{cpu}"),
            ("%if zlib %{ -O0 %}", "zlib"),
        ] {
            let [Err(refusal)] = &read_run_lines(&format!("# RUN: llc %s {part}"), false)[..] else { panic!("{part}") };
            assert!(refusal.why.contains(words), "{}", refusal.why);
        }
    }

    #[test]
    fn llc_behind_another_word_is_not_passed_over() {
        for command in ["%llc %s", "(llc %s)", "timeout 5 llc %s"] {
            assert!(matches!(read_run_lines(&format!("# RUN: {command}"), false)[..], [Err(_)]), "{command}");
        }
    }

    #[test]
    fn march_replaces_the_architecture_of_any_triple() {
        for (text, triple) in [
            ("; RUN: llc %s -march=x86 -mtriple=x86_64-linux-gnu", "i386-linux-gnu"),
            ("; RUN: llc %s -march aarch64_be\ntarget triple = \"aarch64-none-elf\"", "aarch64_be-none-elf"),
            ("; RUN: llc %s -march=x86-64", "x86_64"),
        ] {
            assert_eq!(only(text).target.triple(), triple);
        }
    }

    #[test]
    fn the_prefixes_are_those_of_the_next_command() {
        let prefixes = |rest: &str| only(&format!("# RUN: llc %s -o - {rest}")).prefixes;
        assert_eq!(prefixes("| FileCheck -check-prefix A --check-prefixes=B,C %s"), ["A", "B", "C"]);
        assert_eq!(prefixes("2>&1 | FileCheck %s"), ["CHECK"]);
        assert!(prefixes("| sed s/a/b/ | FileCheck %s").is_empty() && prefixes("| FileCheck other").is_empty());
    }

    #[test]
    fn options_are_spelled_one_way() {
        let [a, b] =
            ["-O0 -b --mcpu x -verify-machineinstrs", "-b -mcpu=x -O0"].map(|it| only(&format!("RUN: llc %s {it}")));
        assert_eq!([a.options(), b.options()], ["-mcpu=x -O0 -b"; 2]);
    }
}
