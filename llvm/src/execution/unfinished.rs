//! Taking code that was checked part of the way on to a program that can be run.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use mirtv_ir::{Function, Module, Name, Reg, RegOperand, Target};

use super::{Language, Program, Toolchain, assembly};
use crate::args::{self, RANGE_OPTIONS};
use crate::definitions::{Aside, Definition, definitions, only, without_target_attributes};
use crate::own_passes::TRANSLATOR;
use crate::{Error, Llc, OwnPasses, diagnostics, extract, with_register_sinks};

/// Where the symbols lie that the code leaves undefined. They share it evenly, and no call has to map any of it.
const EXTERNALS: Range<u64> = 0x0100_0000..0x0900_0000;
const MOST_EXTERNAL_BYTES: u64 = 1 << 20;
/// From this release on, `llc` can keep the symbols of private globals.
const KEEPS_PRIVATE_SYMBOLS: u32 = 19;

/// A text, and the `llc` that is to compile it to the end.
pub struct Unfinished {
    llc: Llc,
    target: Target,
    language: Language,
    input: Arc<[u8]>,
}

/// The program that was made of it.
pub struct Finished {
    pub program: Program,
    assembly: String,
    warnings: String,
}

impl Unfinished {
    pub(crate) fn of_ir(llc: Llc, target: Target, input: Arc<[u8]>) -> Unfinished {
        Unfinished { llc, target, language: Language::Ir, input }
    }

    /// `function` is what `llc` made of a file with the module `ir`, by running the pass `last`, or else up to where its
    /// arguments say. It goes on from there, with a return that reads each register which it writes.
    pub fn of_mir(llc: &Llc, ir: Option<&str>, function: &Function, last: Option<&str>) -> Result<Unfinished, Error> {
        let target = function.target.clone();
        Toolchain::find(llc, &target)?;
        let after = last.or(args::value(llc.args(), "stop-after")).map(|pass| ("after", pass));
        let before = args::value(llc.args(), "stop-before").map(|pass| ("before", pass));
        let stop = after.or(before);

        // A test is seldom whole enough for the verifier. SelectionDAG would compile the IR's stub in its place.
        let dropped = RANGE_OPTIONS.into_iter().chain(["verify-machineinstrs", "global-isel", "global-isel-abort"]);
        let llc = dropped.fold(llc.clone(), Llc::without_option);
        let llc = llc.with_args(["-global-isel", "-global-isel-abort=1"].map(str::to_owned));
        let own = OwnPasses::of(&llc, &target)?;
        let (side, pass) =
            stop.filter(|(_, pass)| own.position(pass).is_some()).unwrap_or(("after", last_stage(function)));

        let mut function = with_liveness(with_register_sinks(function).unwrap_or_else(|| function.clone()));
        function.strip_debug_info();
        for block in function.blocks.iter_mut().filter(|block| block.label.starts_with('.')) {
            // The IR's body, whose block this names, may be emptied.
            block.label.drain(..block.label.find(" (").unwrap_or(block.label.len()));
        }
        let module = match ir {
            Some(ir) => {
                let ir = extract(&llc.as_printed(ir.as_bytes(), Some(target.triple()))?, &function);
                Module { ir: Some(without_target_attributes(&ir)), functions: vec![function] }
            }
            None => Module::stating_target(vec![function]),
        };
        let llc = llc.with_args([format!("-start-{side}={pass}")]);
        Ok(Unfinished { llc, target, language: Language::Mir, input: module.to_string().into_bytes().into() })
    }

    /// If a module of IR fails as a whole, its functions that are not `wanted` are set aside.
    pub fn finish(&self, wanted: &[&str]) -> Result<Finished, Error> {
        let toolchain = Toolchain::find(&self.llc, &self.target)?;
        match self.build(&toolchain, &self.input) {
            Err(_) if self.language == Language::Ir => {
                let text = self.llc.as_printed(&self.input, Some(self.target.triple()))?;
                let all = definitions(&text);
                let kept: Vec<Definition> = all.iter().filter(|it| wanted.contains(&&*it.name)).cloned().collect();
                self.build(&toolchain, only(&text, &all, &kept, Aside::WithBody).as_bytes())
            }
            result => result,
        }
    }

    fn build(&self, toolchain: &Toolchain, input: &[u8]) -> Result<Finished, Error> {
        let args = if self.llc.release() >= Some(KEEPS_PRIVATE_SYMBOLS) { &["-save-temp-labels"][..] } else { &[] };
        let object = toolchain.compile(input, self.language, &self.target, args)?;
        let listing = toolchain.run_llc(input, self.language, &self.target, &["-filetype=asm"])?.into_text();

        let names = object.undefined_symbols();
        let share = (EXTERNALS.end - EXTERNALS.start) / names.len().next_power_of_two() as u64;
        let addresses = EXTERNALS.step_by(share.clamp(1, MOST_EXTERNAL_BYTES) as usize);
        let symbols: Vec<(&str, u64)> = names.iter().map(String::as_str).zip(addresses).collect();
        Ok(Finished { program: toolchain.link(&object, &symbols)?, assembly: listing.stdout, warnings: listing.stderr })
    }
}

impl Finished {
    /// Why a function must not be run: it is not GlobalISel's, or it may run other code than its own. A tail call
    /// through a register looks like a jump through a table here, so the caller must look for that in the MIR.
    pub fn obstacle(&self, function: &str) -> Option<String> {
        if diagnostics::fell_back(&self.warnings, function) {
            return Some(diagnostics::gave_up(&self.warnings, function));
        }
        assembly::way_out(&self.assembly, function)
    }
}

/// The last of GlobalISel's main passes that a function has been through.
fn last_stage(function: &Function) -> &'static str {
    let properties = function.properties;
    let has_generic_code = function.regs.iter().any(|reg| reg.ty.is_some());
    if properties.selected || !has_generic_code {
        "instruction-select"
    } else if properties.reg_bank_selected {
        "regbankselect"
    } else if properties.legalized {
        "legalizer"
    } else {
        TRANSLATOR
    }
}

/// The register allocator must know which physical registers are live, and many tests do not say.
fn with_liveness(mut function: Function) -> Function {
    let physical = |operand: &RegOperand| match &operand.reg {
        Reg::Physical(name) if name != "noreg" => Some(name.clone()),
        _ => None,
    };
    if function.properties.tracks_reg_liveness {
        return function;
    }
    function.properties.tracks_reg_liveness = true;
    // What a block needs is taken to be live in each block before it, back to one that writes it.
    let mut live = BTreeSet::<Name>::new();
    for block in function.blocks.iter_mut().rev() {
        for inst in block.insts.iter().rev() {
            for name in inst.writes().filter_map(physical) {
                live.remove(&name);
            }
            live.extend(inst.reads().filter_map(physical));
        }
        let stated: BTreeSet<Name> = block.liveins.drain(..).collect();
        block.liveins = live.union(&stated).cloned().collect();
    }
    function
}
