//! The process's memory under a limit on its address space, as `ulimit -v` sets.
//!
//! Reserved space counts against such a limit as much as used space does, so both allocators are told to reserve
//! little: mimalloc, which serves Rust, and the C library's, which serves Z3. And where Rust would abort for want of
//! memory, the program names its files and ends with the status of an error. That holds of `try_reserve` too.

#![allow(unsafe_code, reason = "an allocator cannot be written or tuned without it")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::{c_int, c_long};
use std::io::Write;
use std::sync::{Mutex, Once, PoisonError};

use mimalloc::MiMalloc;
use rustix::process::{Resource, getrlimit};

use crate::exit::{self, Status};
use crate::text::plain;

/// From this limit up, what the allocators reserve unasked does no harm.
const AMPLE_BYTES: u64 = 8 << 30;

/// The name of each [`InUse`].
static FILES: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// The limit on the address space, in bytes.
pub(crate) fn limit() -> Option<u64> {
    getrlimit(Resource::As).current
}

/// While this lives, a file is named if memory runs out.
pub(crate) struct InUse(String);

impl InUse {
    pub(crate) fn new(file: &str) -> InUse {
        let name = plain(file);
        FILES.lock().unwrap_or_else(PoisonError::into_inner).push(name.clone());
        InUse(name)
    }
}

impl Drop for InUse {
    fn drop(&mut self) {
        let mut files = FILES.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(at) = files.iter().position(|name| *name == self.0) {
            files.remove(at);
        }
    }
}

/// Small blocks come from mimalloc, since parsing and lowering are mostly those. Large ones come from the C library,
/// which maps each at its exact size and resizes it without a second copy.
pub(crate) struct Allocator;

fn is_large(bytes: usize) -> bool {
    bytes >= 32 << 20
}

// SAFETY: a block's size decides which allocator has it, and each call goes to that one unchanged. None unwinds.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // Rust may allocate before `main`, and the first allocation makes the first reservation.
        static TUNED: Once = Once::new();
        TUNED.call_once(reserve_little);
        or_exit(unsafe { if is_large(layout.size()) { System.alloc(layout) } else { MiMalloc.alloc(layout) } })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        let is_large = is_large(layout.size());
        or_exit(unsafe { if is_large { System.alloc_zeroed(layout) } else { MiMalloc.alloc_zeroed(layout) } })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        match (is_large(layout.size()), is_large(new_size)) {
            (false, false) => or_exit(unsafe { MiMalloc.realloc(block, layout, new_size) }),
            (true, true) => or_exit(unsafe { System.realloc(block, layout, new_size) }),
            // SAFETY: the caller vouches for the new layout, and the copy stays inside both blocks.
            _ => unsafe {
                let moved = self.alloc(Layout::from_size_align_unchecked(new_size, layout.align()));
                moved.copy_from_nonoverlapping(block, layout.size().min(new_size));
                self.dealloc(block, layout);
                moved
            },
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { if is_large(layout.size()) { System.dealloc(block, layout) } else { MiMalloc.dealloc(block, layout) } }
    }
}

unsafe extern "C" {
    fn mi_option_set(option: c_int, value: c_long);
    fn mi_reserve_os_memory(bytes: usize, commit: bool, allow_large: bool) -> c_int;
}

/// mimalloc's `mi_option_arena_reserve`, for which its crate has no name.
const ARENA_RESERVE: c_int = 23;

/// mimalloc gets one arena, which keeps usual work fast. Past that it maps what it needs, and unmaps what is freed.
fn reserve_little() {
    let Some(limit) = limit().filter(|&limit| limit < AMPLE_BYTES) else { return };
    // SAFETY: these take no pointers, and no second thread exists before the first allocation.
    unsafe {
        mi_option_set(ARENA_RESERVE, 0);
        mi_reserve_os_memory((limit / 8) as usize, true, false);
        // glibc would reserve 64 MiB for each thread.
        #[cfg(target_env = "gnu")]
        libc::mallopt(libc::M_ARENA_MAX, (limit >> 30).max(1) as c_int);
    }
}

#[inline]
fn or_exit(block: *mut u8) -> *mut u8 {
    if block.is_null() { out_of_memory() } else { block }
}

/// Must not allocate.
#[cold]
fn out_of_memory() -> ! {
    // Stopping the children takes a lock, which a thread that ran out of memory may hold for ever.
    // SAFETY: it takes no pointer.
    unsafe { libc::alarm(10) };
    // This lock is never released, so one thread alone reports.
    let mut stderr = std::io::stderr().lock();
    let _ = write!(stderr, "error: ");
    if let Ok(files) = FILES.try_lock() {
        for (index, name) in files.iter().enumerate() {
            let _ = write!(stderr, "{name}{} ", if index + 1 == files.len() { ':' } else { ',' });
        }
    }
    let _ = write!(stderr, "out of memory");
    if let Some(limit) = limit() {
        let _ = write!(stderr, "; the address space is limited to {} MiB (ulimit -v)", limit >> 20);
    }
    let _ = writeln!(stderr);
    exit::now(Status::Error)
}
