//! The program as a user meets it: arguments in; text, JSON and an exit status out.

mod campaigns;
mod check;
mod errors;
mod fake_llc;
mod harness;
mod ir_twins;
mod manual;
mod memory;
mod pairs;
mod real_llc;
