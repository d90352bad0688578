//! What one or more campaigns have found.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use mirtv_ir::Type;

use super::folder::{Folder, Run};
use crate::triage::finding::Finding;
use crate::{Counts, Error, Types};

/// Findings and verdicts, with each cause listed once.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// The compiler, passes and target of each campaign.
    pub subjects: BTreeSet<String>,
    pub counts: Counts,
    /// Wrong values first.
    pub entries: Vec<Entry>,
    /// For each opcode and type, the verdicts of the programs that held them.
    pub(super) coverage: BTreeMap<String, BTreeMap<String, Counts>>,
}

/// One cause in a [`Report`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Entry {
    pub finding: Finding,
    /// The file that holds [`Finding::reproducer`].
    pub reproducer: PathBuf,
    /// How many programs were put down to this cause.
    pub hits: u64,
}

impl Report {
    /// Merges the folders of campaigns. A run that is in several of them counts once.
    pub fn read(folders: &[impl AsRef<Path>]) -> Result<Report, Error> {
        let mut report = Report::default();
        let mut runs = BTreeMap::<_, Run>::new();
        for path in folders {
            let folder = Folder::open(path.as_ref())?;
            report.add_findings(&folder, |_| true)?;
            for (name, run) in folder.runs()? {
                let known = runs.entry((folder.subject.clone(), name)).or_default();
                if run.position > known.position {
                    *known = run;
                }
            }
        }
        runs.values().for_each(|run| report.add_run(run));
        Ok(report)
    }

    pub(super) fn of_run(folder: &Folder, run: &Run) -> Result<Report, Error> {
        let mut report = Report::default();
        report.add_findings(folder, |finding| run.seen.hits.contains_key(&finding.id))?;
        report.add_run(run);
        Ok(report)
    }

    /// Of two findings of one cause, the shorter is kept.
    fn add_findings(&mut self, folder: &Folder, keep: impl Fn(&Finding) -> bool) -> Result<(), Error> {
        self.subjects.insert(folder.subject.clone());
        let entry = |(home, finding): (PathBuf, Finding)| Entry {
            reproducer: home.join(finding.reproducer_name()),
            finding,
            hits: 0,
        };
        self.entries.extend(folder.findings()?.into_iter().filter(|(_, finding)| keep(finding)).map(entry));
        self.entries.sort_by(|a, b| {
            (a.finding.rank(), a.finding.source.len()).cmp(&(b.finding.rank(), b.finding.source.len()))
        });
        self.entries.dedup_by(|a, b| a.finding.id == b.finding.id);
        Ok(())
    }

    fn add_run(&mut self, run: &Run) {
        self.counts.merge(&run.counts);
        for entry in &mut self.entries {
            entry.hits = entry.hits.saturating_add(run.seen.hits.get(&entry.finding.id).copied().unwrap_or(0));
        }
        for (opcode, types) in &run.coverage {
            let row = self.coverage.entry(opcode.clone()).or_default();
            types.iter().for_each(|(ty, counts)| row.entry(ty.clone()).or_default().merge(counts));
        }
    }
}

/// The columns of the map of opcodes by types. Types off the grid share the last.
pub(super) static COLUMNS: LazyLock<Vec<String>> =
    LazyLock::new(|| Types::All.grid().iter().map(Type::to_string).chain(["other".to_owned()]).collect());

pub(super) fn column_named(ty: &str) -> &str {
    if COLUMNS.iter().any(|column| column == ty) { ty } else { "other" }
}
