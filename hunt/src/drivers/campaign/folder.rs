//! A campaign's folder.
//!
//! ```text
//! campaign.json        the format's version, and the compiler, passes and target
//! runs/NAME.json       the position, verdicts and triage of one seed and shard
//! findings/ID/         finding.json, reproducer.mir or .ll, issue.md and the other files of one finding
//! ```
//!
//! Each file, and each finding's folder, is written under a name that starts with a dot, flushed, and then renamed.
//! So it is whole or absent whatever stops the program, and several runs can share a folder without locks.
//! `campaign.json` is never replaced: of the campaigns that start together, the first to rename it owns the folder.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::hash::Hasher;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::triage::finding::Finding;
use crate::triage::seen::Seen;
use crate::{Counts, Error};

const HEADER: &str = "campaign.json";
const LLVM_IR: &str = "llvm-ir";
const FINDING: &str = "finding.json";

/// The formats, by their version. A release that knows only the first would look for a `reproducer.mir` in the second.
#[derive(Clone, Copy)]
pub(super) enum Format {
    Mir = 1,
    Ir = 2,
}

/// What tells one run from another.
pub(super) struct Identity {
    pub(super) format: Format,
    /// The compiler, passes and target, in words. All runs of a folder share it.
    pub(super) subject: String,
    pub(super) seed: u64,
    pub(super) shard: (u64, u64),
    /// A hash of all else that decides which programs the run sees.
    pub(super) programs: u64,
}

/// For [`Identity::programs`]. It is part of the name of a run's file.
pub(super) fn digest(texts: impl IntoIterator<Item = String>) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    texts.into_iter().for_each(|text| hasher.write(text.as_bytes()));
    hasher.finish()
}

pub(super) struct Folder {
    path: PathBuf,
    /// The compiler, passes and target, in words.
    pub(super) subject: String,
}

#[derive(Serialize, Deserialize)]
struct Header {
    version: u64,
    #[serde(default)]
    subject: String,
    /// From version 2 on, what the programs are written in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    language: Option<String>,
}

/// How far one seed and shard have come.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Run {
    pub(super) position: u64,
    pub(super) counts: Counts,
    /// The verdicts of the programs that held an opcode on a type.
    pub(super) coverage: BTreeMap<String, BTreeMap<String, Counts>>,
    pub(super) seen: Seen,
}

impl Folder {
    /// Makes the folder, or opens it if it is of the same compiler, passes and target.
    pub(super) fn create(path: &Path, identity: &Identity) -> Result<Folder, Error> {
        Folder::claim(path, identity.format, &identity.subject)
    }

    /// The folder, if there is one and it is of the same compiler, passes and target.
    pub(super) fn existing(path: &Path, identity: &Identity) -> Option<Folder> {
        Folder::open(path).ok().filter(|folder| folder.subject == identity.subject)
    }

    fn claim(path: &Path, format: Format, subject: &str) -> Result<Folder, Error> {
        if !path.join(HEADER).exists() {
            fs::create_dir_all(path).map_err(at(path))?;
            let language = matches!(format, Format::Ir).then(|| LLVM_IR.to_owned());
            write_first_json(
                &path.join(HEADER),
                &Header { version: format as u64, subject: subject.to_owned(), language },
            )?;
        }
        let folder = Folder::open(path)?;
        if folder.subject != subject {
            let (path, other) = (path.display(), &folder.subject);
            return Err(Error::Usage(format!(
                "{path} holds a campaign on `{other}`, not `{subject}`; use another folder"
            )));
        }
        for inner in ["runs", "findings"].map(|name| path.join(name)) {
            fs::create_dir_all(&inner).map_err(at(&inner))?;
        }
        Ok(folder)
    }

    pub(super) fn open(path: &Path) -> Result<Folder, Error> {
        let no_campaign = || Error::Usage(format!("{} is no campaign's folder: it has no {HEADER}", path.display()));
        let Header { version, subject, language } = read_json(&path.join(HEADER))?.ok_or_else(no_campaign)?;
        if !matches!((version, language.as_deref()), (1, _) | (2, Some(LLVM_IR))) {
            let path = path.display();
            return Err(Error::Usage(format!(
                "{path} is of format {version}, and this program reads format 1, and format 2 for LLVM IR"
            )));
        }
        Ok(Folder { path: path.to_owned(), subject })
    }

    fn run_path(&self, Identity { seed, shard: (index, shards), programs, .. }: &Identity) -> PathBuf {
        self.path.join(format!("runs/seed{seed}-shard{index}of{shards}-{programs:016x}.json"))
    }

    pub(super) fn has_run(&self, identity: &Identity) -> bool {
        self.run_path(identity).exists()
    }

    pub(super) fn read_run(&self, identity: &Identity) -> Result<Run, Error> {
        Ok(read_json(&self.run_path(identity))?.unwrap_or_default())
    }

    pub(super) fn write_run(&self, identity: &Identity, run: &Run) -> Result<(), Error> {
        write_json(&self.run_path(identity), run)
    }

    /// Each run, with its file's name.
    pub(super) fn runs(&self) -> Result<Vec<(PathBuf, Run)>, Error> {
        let mut runs = Vec::new();
        for path in entries(&self.path.join("runs"))? {
            if let (Some(run), Some(name)) = (read_json(&path)?, path.file_name()) {
                runs.push((name.into(), run));
            }
        }
        Ok(runs)
    }

    /// Each finding, with its folder.
    pub(super) fn findings(&self) -> Result<Vec<(PathBuf, Finding)>, Error> {
        let mut findings = Vec::new();
        for path in entries(&self.path.join("findings"))?.into_iter().filter(|path| path.is_dir()) {
            if let Some(finding) = read_json(&path.join(FINDING))? {
                findings.push((path, finding));
            }
        }
        Ok(findings)
    }

    /// The first run to save a finding wins.
    pub(super) fn write_finding(&self, finding: &Finding) -> Result<(), Error> {
        let parent = self.path.join("findings");
        let home = parent.join(&finding.id);
        let write = || -> io::Result<()> {
            let draft = drafts(0o777).tempdir_in(&parent)?;
            let (json, issue) = (serde_json::to_string_pretty(finding)?, finding.issue());
            let files = [
                (FINDING, Some(&json)),
                (finding.reproducer_name(), Some(&finding.reproducer)),
                ("issue.md", Some(&issue)),
                ("lowered.mir", finding.lowered.as_ref()),
                ("pass.mir", finding.pass_reproducer.as_ref()),
                ("twin.ll", finding.twin.as_ref()),
            ];
            for (name, text) in files.into_iter().filter_map(|(name, text)| Some((name, text?))) {
                let mut file = File::create(draft.path().join(name))?;
                file.write_all(text.as_bytes())?;
                file.sync_all()?;
            }
            File::open(draft.path())?.sync_all()?;
            fs::rename(draft.path(), &home)?;
            File::open(&parent)?.sync_all()
        };
        let is_saved = || home.join(FINDING).exists();
        if is_saved() {
            return Ok(());
        }
        match write() {
            Err(error) if !is_saved() => Err(at(&home)(error)),
            _ => Ok(()),
        }
    }
}

/// Names `path` in an error.
fn at(path: &Path) -> impl Fn(io::Error) -> Error {
    |cause| Error::File { path: path.to_owned(), cause }
}

/// Temporary names that start with a dot, with the permissions that the user's other files get.
fn drafts(mode: u32) -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".draft").permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
    builder
}

fn write_json(path: &Path, value: &impl Serialize) -> Result<(), Error> {
    let draft = draft_json(path, value).map_err(at(path))?;
    draft.persist(path).map(drop).map_err(|failure| at(path)(failure.error))
}

/// Like [`write_json`], but a file that is there already stays.
fn write_first_json(path: &Path, value: &impl Serialize) -> Result<(), Error> {
    match draft_json(path, value).map_err(at(path))?.persist_noclobber(path) {
        Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => Err(at(path)(failure.error)),
        _ => Ok(()),
    }
}

/// A flushed file beside `path`.
fn draft_json(path: &Path, value: &impl Serialize) -> io::Result<NamedTempFile> {
    let mut draft = drafts(0o666).tempfile_in(path.parent().unwrap_or(Path::new(".")))?;
    draft.write_all((serde_json::to_string(value)? + "\n").as_bytes())?;
    draft.as_file().sync_all()?;
    Ok(draft)
}

/// `None` if there is no such file.
fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, Error> {
    match fs::read(path) {
        Ok(bytes) => serde_json::from_slice(&bytes).map_err(|error| at(path)(error.into())),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(at(path)(error)),
    }
}

/// What a folder holds, in order, without drafts.
fn entries(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let listing = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        listing => listing.and_then(Iterator::collect::<io::Result<Vec<_>>>).map_err(at(folder))?,
    };
    let whole = listing.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut paths: Vec<PathBuf> = whole.map(fs::DirEntry::path).collect();
    paths.sort();
    Ok(paths)
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::thread;

    use super::*;

    #[test]
    fn of_two_campaigns_that_start_together_one_gets_the_folder() {
        for _ in 0..20 {
            let parent = tempfile::tempdir().unwrap();
            let (path, start) = (&parent.path().join("out"), &Barrier::new(4));
            let subjects = ["a", "b", "a", "b"];
            let claim = |subject| {
                start.wait();
                Folder::claim(path, Format::Mir, subject).map(drop).map_err(|error| error.to_string())
            };
            let results = thread::scope(|scope| {
                subjects.map(|subject| scope.spawn(move || claim(subject))).map(|thread| thread.join().unwrap())
            });
            let owner = Folder::open(path).unwrap().subject;
            for (subject, result) in subjects.into_iter().zip(results) {
                let refusal =
                    format!("{} holds a campaign on `{owner}`, not `{subject}`; use another folder", path.display());
                assert_eq!(result, if subject == owner { Ok(()) } else { Err(refusal) });
            }
            assert_eq!(fs::read_dir(path).unwrap().count(), 3, "a draft is left");
        }
    }
}
