//! What a target links in place of a sanitizer's runtime.
//!
//! libFuzzer warns of each of these functions that is missing, before any code of ours runs. They do what it does
//! without them. Their names are safe to export, as only a sanitizer defines them too.

use std::ffi::c_int;

/// Whether the caller may report a crash.
#[unsafe(no_mangle)]
extern "C" fn __sanitizer_acquire_crash_state() -> c_int {
    1
}

/// A panic has printed its own backtrace by now.
#[unsafe(no_mangle)]
extern "C" fn __sanitizer_print_stack_trace() {}

#[unsafe(no_mangle)]
extern "C" fn __sanitizer_set_death_callback(_callback: Option<extern "C" fn()>) {}
