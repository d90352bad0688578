//! The process around a command: its threads, and how it ends.

use std::num::NonZeroUsize;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::thread;

use anyhow::{Result, anyhow};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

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
    let room = crate::memory::limit().map_or(u64::MAX, |bytes| bytes / (8 * STACK_BYTES as u64));
    thread::available_parallelism().map_or(1, |cores| (cores.get() as u64).min(room.max(1)) as usize)
}

/// From now on, a signal that ends this process ends each `llc` first.
pub(crate) fn stop_children_on_signal() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let Ok(mut signals) = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM]) else { return };
        thread::spawn(move || {
            if let Some(signal) = signals.forever().next() {
                // Holding this keeps other threads from reporting the children's death as an error.
                let _stderr = std::io::stderr().lock();
                mirtv_llvm::stop_children();
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        });
    });
}

/// Ends the process now, from any thread.
pub(crate) fn exit(code: i32) -> ! {
    mirtv_llvm::stop_children();
    // Z3's destructors must not run under the threads that still use it.
    signal_hook::low_level::exit(code)
}
