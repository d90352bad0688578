//! The pool of threads that a command runs on, and work on it whose output keeps its order.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, PoisonError};
use std::thread;

use anyhow::{Result, anyhow};
use rayon::prelude::*;

use crate::memory;

/// Z3 recurses over terms, which are as deep as a function is long.
const STACK_BYTES: usize = 64 << 20;

/// Runs `command` on a pool of `jobs` threads, which all parallel work then shares.
pub(crate) fn run<T: Send>(jobs: Option<NonZeroUsize>, command: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let threads = jobs.map_or_else(default_threads, NonZeroUsize::get);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
    pool.build_global().map_err(|why| anyhow!("cannot start {threads} threads; try a smaller --jobs: {why}"))?;
    panic::catch_unwind(AssertUnwindSafe(|| rayon::scope(|_| command()))).unwrap_or_else(|_| {
        mirtv_llvm::stop_children();
        Err(anyhow!("internal error: the panic above is a bug in mirtv"))
    })
}

/// One for each core, unless their stacks would take more than an eighth of a limited address space.
fn default_threads() -> usize {
    let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let Some(bytes) = memory::limit() else { return cores };
    let stacks = bytes / 8 / STACK_BYTES as u64;
    stacks.clamp(1, cores as u64) as usize
}

/// Does `work` on all threads, and gives each result to `emit` as soon as those before it have been given.
pub(crate) fn in_order<'a, T: Sync, U: Send>(
    items: &'a [T],
    work: impl Fn(&'a T) -> U + Sync,
    emit: impl FnMut(&'a T, U) + Send,
) {
    let queue = Mutex::new(Queue { next: 0, waiting: BTreeMap::new(), emit });
    items.iter().enumerate().par_bridge().for_each(|(index, item)| {
        let result = work(item);
        let Queue { next, waiting, emit } = &mut *queue.lock().unwrap_or_else(PoisonError::into_inner);
        waiting.insert(index, result);
        while let Some(result) = waiting.remove(next) {
            emit(&items[*next], result);
            *next += 1;
        }
    });
}

struct Queue<U, F> {
    /// The position of the first item whose result has not been given.
    next: usize,
    waiting: BTreeMap<usize, U>,
    emit: F,
}
