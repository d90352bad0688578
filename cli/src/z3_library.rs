//! Loading Z3 after the program has started, so that a missing library gets a message of ours and not the loader's.
//!
//! The `z3` crate calls the C functions by name. This file defines each of those names as a jump through a pointer, so
//! the linker sees no need for the library, and [`load`] sets the pointers. `build.rs` lists the names. The jumps are
//! written for X86-64; on another host the program links Z3 as usual.

#![allow(unsafe_code, reason = "a library cannot be loaded without it")]

use std::ffi::c_void;
use std::sync::atomic::{AtomicPtr, Ordering};

use anyhow::{Result, anyhow};
use libloading::Library;

const FILE: &str = env!("MIRTV_Z3_FILE");
const PACKAGE: &str = env!("MIRTV_Z3_PACKAGE");
const NAMES: &[&str] = &include!(concat!(env!("OUT_DIR"), "/z3_names.rs"));

/// Where each of [`NAMES`] lies in the library.
static ADDRESSES: [AtomicPtr<c_void>; NAMES.len()] = [const { AtomicPtr::new(std::ptr::null_mut()) }; NAMES.len()];

#[cfg(target_arch = "x86_64")]
std::arch::global_asm!(include_str!(concat!(env!("OUT_DIR"), "/z3_jumps.s")), addresses = sym ADDRESSES);

/// Must have succeeded before Z3 is used. It looks where the loader would, which `build/rpath.rs` extends.
pub(crate) fn load() -> Result<()> {
    set_addresses().map_err(|why| {
        anyhow!(
            "cannot load the solver Z3: {why}\n\
             Put {FILE} beside this program, or in a folder on LD_LIBRARY_PATH. This fetches it into DIR/z3/lib:\n  \
             python3 -m pip install --target DIR {PACKAGE}"
        )
    })
}

fn set_addresses() -> Result<(), libloading::Error> {
    // SAFETY: its initializers are those that the loader would have run.
    let library = Box::leak(Box::new(unsafe { Library::new(FILE) }?));
    for (name, address) in NAMES.iter().zip(&ADDRESSES) {
        // SAFETY: the symbol is read as a plain address, and the library is never unloaded.
        address.store(*unsafe { library.get::<*mut c_void>(name.as_bytes()) }?, Ordering::Relaxed);
    }
    Ok(())
}
