//! The lemmas that have been decided, by a hash of their shape.
//!
//! On disk, format 1 is a file `lemmas-1` of lines that are only ever appended: a proved lemma's hash in 32 hexadecimal
//! digits. `key.rs` says what is hashed. A damaged line is the hash of nothing, so it is only a miss.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

/// The table is emptied at this size, so that a long campaign's memory stays flat.
const MOST_ENTRIES: usize = 400_000;

#[derive(Default)]
pub(crate) struct Cache {
    /// True if proved; false if refuted, or too hard to try again.
    entries: Mutex<FxHashMap<u128, bool>>,
    file: Option<File>,
}

impl Cache {
    /// A folder that cannot be used leaves the cache in memory.
    pub(crate) fn open(folder: Option<&Path>) -> Cache {
        let Some(folder) = folder else { return Cache::default() };
        let path = folder.join("lemmas-1");
        let stored = std::fs::read(&path).unwrap_or_default();
        let stored = String::from_utf8_lossy(&stored);
        let proved = stored.lines().rev().filter_map(|line| Some((u128::from_str_radix(line, 16).ok()?, true)));
        let file = std::fs::create_dir_all(folder).and_then(|()| File::options().create(true).append(true).open(&path));
        Cache { entries: Mutex::new(proved.take(MOST_ENTRIES / 2).collect()), file: file.ok() }
    }

    pub(crate) fn get(&self, key: u128) -> Option<bool> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner).get(&key).copied()
    }

    pub(crate) fn insert(&self, key: u128, proved: bool) {
        let mut entries = self.entries.lock().unwrap_or_else(PoisonError::into_inner);
        if entries.len() >= MOST_ENTRIES {
            entries.clear();
        }
        entries.insert(key, proved);
        if let Some(mut file) = self.file.as_ref().filter(|_| proved) {
            // The line starts afresh after whatever a crash left. A failed write is a later miss.
            let _ = file.write_all(format!("\n{key:032x}").as_bytes());
        }
    }
}
