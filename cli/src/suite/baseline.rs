//! An earlier run's `--json` output, and how each function differs from it.
//!
//! A function is the same if its file, its name and the options of its `RUN` line are. So a patch may move lines, and the
//! two runs may be in different checkouts.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use mirtv_hunt::pipeline::lit::Run;
use mirtv_hunt::pipeline::{Checked, Outcome};
use mirtv_ir::{Function, Target};
use serde::Deserialize;

use crate::input::Source;
use crate::text::plain;

/// The kinds of miscompile, the mildest first.
const KINDS: [&str; 3] = ["poison", "ub", "value"];

/// What the earlier run said of one function.
#[derive(Debug, Deserialize)]
pub(super) struct Entry {
    pub file: String,
    pub function: String,
    pub verdict: String,
    pub kind: Option<String>,
    pub proved_through: Option<String>,
    #[serde(default)]
    pub line: u32,
    run: Option<String>,
    triple: Option<String>,
    cpu: Option<String>,
}

/// The entries that no function of this run has taken yet.
pub(super) struct Baseline {
    /// By the path that the file has in this run.
    files: HashMap<PathBuf, Vec<Entry>>,
    /// Those of files that this run does not have.
    pub elsewhere: usize,
}

/// How a function differs from the baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Change {
    Worse,
    /// A proof that became `unknown`, or one in part that was lost, as one near the time limit may on any run.
    Undecided,
    Better,
    /// Neither better nor worse, such as one way of being undecided for another.
    Other,
    New,
}

impl Baseline {
    /// `paths` are the files of this run.
    pub(super) fn read(path: &Path, paths: &[PathBuf]) -> Result<Baseline> {
        let mut by_file = HashMap::<PathBuf, Vec<Entry>>::new();
        for entry in entries(&Source::read(path)?)? {
            by_file.entry(entry.file.clone().into()).or_default().push(entry);
        }
        let (old_paths, new_paths) = (Namesakes::of(by_file.keys()), Namesakes::of(paths));
        let partner = |path: &PathBuf| old_paths.closest(path).filter(|old| new_paths.closest(old) == Some(path));
        let files = paths.iter().filter_map(|path| Some((path.clone(), by_file.remove(partner(path)?)?))).collect();
        Ok(Baseline { files, elsewhere: by_file.values().map(Vec::len).sum() })
    }

    /// The entries of a file of this run, for its `runs` to take from.
    pub(super) fn file(&mut self, path: &Path, runs: &[Run]) -> FileBaseline {
        let mut entries = self.files.remove(path).unwrap_or_default();
        // Options that no line has any more tell nothing. The line may have been edited.
        for entry in &mut entries {
            entry.run.take_if(|options| runs.iter().all(|run| run.options.as_ref() != Some(options)));
        }
        let mut by_function = HashMap::<String, Vec<(usize, Entry)>>::new();
        for (position, entry) in entries.into_iter().enumerate() {
            by_function.entry(entry.function.clone()).or_default().push((position, entry));
        }
        FileBaseline { by_function }
    }
}

/// One file's entries, each with its position among them.
pub(super) struct FileBaseline {
    by_function: HashMap<String, Vec<(usize, Entry)>>,
}

impl FileBaseline {
    /// Takes the entry of a function under a command.
    pub(super) fn take(&mut self, run: &Run, source: &Function) -> Option<Entry> {
        let entries = self.by_function.get_mut(&source.name)?;
        // The lower, the better it fits.
        let misfit = |entry: &Entry| {
            let (is_same_run, is_same_target) = (entry.is_of(run), entry.is_for(&source.target));
            // A command that failed as a whole may have been recorded with no target.
            let is_same_failure = source.name.is_empty() && entry.line == run.line;
            let is_alike = is_same_run || entry.run.is_none() && (is_same_target || is_same_failure);
            is_alike.then_some((!is_same_run, !is_same_target, entry.line != run.line))
        };
        let (_, at) = entries.iter().enumerate().filter_map(|(at, (_, entry))| Some((misfit(entry)?, at))).min()?;
        let (_, entry) = entries.remove(at);
        Some(entry)
    }

    /// Takes the functions of a command that now fails as a whole.
    pub(super) fn take_all(&mut self, run: &Run) -> Vec<Entry> {
        let is_lost = |(_, entry): &mut (usize, Entry)| {
            !entry.function.is_empty() && (entry.is_of(run) || entry.run.is_none() && entry.line == run.line)
        };
        in_order(self.by_function.values_mut().flat_map(|entries| entries.extract_if(.., is_lost)).collect())
    }

    /// What no function has taken.
    pub(super) fn rest(self) -> Vec<Entry> {
        in_order(self.by_function.into_values().flatten().collect())
    }
}

fn in_order(mut entries: Vec<(usize, Entry)>) -> Vec<Entry> {
    entries.sort_by_key(|(position, _)| *position);
    entries.into_iter().map(|(_, entry)| entry).collect()
}

impl Entry {
    fn is_of(&self, run: &Run) -> bool {
        self.run == run.options && (self.run.is_some() || self.line == run.line)
    }

    fn is_for(&self, target: &Target) -> bool {
        self.triple.as_deref().is_none_or(|triple| triple == target.triple())
            && self.cpu.as_deref() == target.cpu.as_deref()
    }

    /// A function that stands for this entry's, where nothing else is known of it.
    pub(super) fn stand_in(&self) -> Function {
        let [triple, cpu] = [&self.triple, &self.cpu].map(|text| text.as_deref().map(Into::into));
        Function::new(&self.function, Target { triple, cpu, ..Target::default() })
    }

    /// Such as `miscompile (poison)`.
    pub(super) fn state(&self) -> String {
        match (&self.kind, &self.proved_through) {
            (Some(kind), _) => plain(&format!("{} ({kind})", self.verdict)),
            (_, Some(pass)) => plain(&format!("{}, proved through {pass}", self.verdict)),
            _ => plain(&self.verdict),
        }
    }
}

impl Change {
    /// `None` if the function is as it was.
    pub(super) fn between(old: Option<&Entry>, new: &Checked) -> Option<Change> {
        let severity = |kind: Option<&str>| KINDS.iter().position(|it| Some(*it) == kind);
        let now = severity(new.outcome.counterexample().map(|example| example.kind.to_string()).as_deref());
        let Some(old) = old else { return Some(if now.is_some() { Change::Worse } else { Change::New }) };
        let before = severity(old.kind.as_deref().filter(|_| old.verdict == "miscompile"));
        Some(match (old.verdict.as_str(), new.outcome.name()) {
            _ if now > before => Change::Worse,
            ("miscompile", "miscompile") if now < before => Change::Better,
            (before, now) if before == now && old.proved_through == new.proved_through => return None,
            ("proved", "unknown") => Change::Undecided,
            ("proved", _) => Change::Worse,
            (_, "proved") => Change::Better,
            // Where selected code is not modelled, a proof in part is the best that there is.
            (_, "failed" | "vacuous") if old.proved_through.is_some() => Change::Worse,
            _ if old.proved_through.is_some() && new.proved_through.is_none() && now == before => Change::Undecided,
            _ => Change::Other,
        })
    }

    /// The word in text and JSON.
    pub(super) fn name(self) -> &'static str {
        match self {
            Change::Worse => "worse",
            Change::Undecided => "undecided",
            Change::Better => "better",
            Change::Other => "other",
            Change::New => "new",
        }
    }
}

/// One object a line, with the comments, blank lines and `version 1` that a list of `--known` may have too.
fn entries(file: &Source) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for (text, line) in file.text.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..) {
        if text.contains('\r') {
            return Err(file.error(line, 0, "a line ends in a carriage return alone; save the file with LF or CRLF"));
        }
        if text.is_empty() || text.starts_with('#') || text == "version 1" {
            continue;
        }
        let error =
            |why: &str| file.error(line, 0, &format!("{why}; a baseline is the output of lit or verify with --json"));
        let entry: Entry =
            serde_json::from_str(text).map_err(|why| error(&format!("no function's verdict ({why})")))?;
        let has_kind = entry.verdict != "miscompile" || entry.kind.as_deref().is_some_and(|kind| KINDS.contains(&kind));
        if !Outcome::NAMES.contains(&entry.verdict.as_str()) || !has_kind {
            return Err(error("an unknown verdict or kind"));
        }
        entries.push(entry);
    }
    ensure!(!entries.is_empty(), "{}: the baseline lists no function; record one with --json", plain(&file.name));
    Ok(entries)
}

/// Paths by their file's name.
struct Namesakes(HashMap<Option<OsString>, Vec<PathBuf>>);

impl Namesakes {
    fn of<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Namesakes {
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for path in paths {
            by_name.entry(path.file_name().map(OsString::from)).or_default().push(path.clone());
        }
        Namesakes(by_name)
    }

    /// The one that has the name of `path`, and ends in more of its folders than any other does.
    fn closest(&self, path: &Path) -> Option<&PathBuf> {
        let likeness = |other: &PathBuf| {
            let shared = path.iter().rev().zip(other.iter().rev()).take_while(|(a, b)| a == b).count();
            (shared, other == path)
        };
        let namesakes = self.0.get(&path.file_name().map(OsString::from))?;
        let best = namesakes.iter().max_by_key(|other| likeness(other))?;
        namesakes.iter().all(|other| other == best || likeness(other) < likeness(best)).then_some(best)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_found_in_another_checkout_unless_two_fit_alike() {
        let others = ["old/X86/a.mir", "old/AMDGPU/a.mir", "a.mir", "old/b.mir"].map(PathBuf::from);
        let others = Namesakes::of(&others);
        let found = |path: &str| others.closest(Path::new(path)).and_then(|it| it.to_str());
        assert_eq!(found("/new/AMDGPU/a.mir"), Some("old/AMDGPU/a.mir"));
        assert_eq!([found("a.mir"), found("./b.mir")], [Some("a.mir"), Some("old/b.mir")]);
        assert_eq!([found("new/RISCV/a.mir"), found("c.mir")], [None, None]);
    }
}
