//! How the process ends: its status, and that no child outlives it.

use std::sync::Once;
use std::thread;

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Success = 0,
    Miscompile = 1,
    Error = 2,
    NotProved = 3,
    /// What a shell reports for SIGPIPE. The run was cut short, so no verdict's status is true.
    ReaderGone = 141,
}

/// Ends the process now, from any thread.
pub(crate) fn now(status: Status) -> ! {
    mirtv_llvm::stop_children();
    // Z3's destructors must not run under the threads that still use it.
    signal_hook::low_level::exit(status as i32)
}

/// From now on, a signal that ends this process ends each `llc` and solver first.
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
