//! The program as a user meets it: arguments in; text, JSON and an exit status out.

mod amdgpu_floats;
mod baseline;
mod calls;
mod campaigns;
mod check;
mod check_lines;
mod confirm;
mod counterexamples;
mod errors;
mod fake_llc;
mod floats;
mod harness;
mod ir_campaigns;
mod ir_meanings;
mod ir_source;
mod ir_twins;
mod kernels;
mod large;
mod manual;
mod memory;
mod page;
mod pairs;
mod real_llc;
mod released;
mod routines;
mod verify;
