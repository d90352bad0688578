//! The passes as a user holds them: set up for a CPU, with what each needs before and promises after.

use std::fmt;
use std::sync::Arc;

use mirtv_ir::{Arch, Function, Inst, Op, RegOperand, Type, verify};

use crate::cpu::Cpu;
use crate::fired::{Trace, describe};
use crate::rule::erase;
use crate::state::State;
use crate::table::Table;
use crate::{Builder, Error, Fired, Outcome, Pass, Rule, banks, combiner, engine, flow, legalizer, scratch, selector};

/// Some rules take time and room that grow with the square of these.
const MAX_BITS: u32 = 8192;
const MAX_LANES: u32 = 128;

/// The passes, set up for one CPU. Cheap to clone.
#[derive(Clone)]
pub struct Lowering {
    cpu: Cpu,
    /// In the order of [`Pass::ALL`].
    tables: Arc<[Table; 4]>,
    /// The selector's rules for loads and stores.
    accesses: Arc<Table>,
}

impl Lowering {
    pub const CPUS: [&str; 3] = Cpu::NAMES;

    pub fn new(cpu: &str) -> Result<Lowering, Error> {
        let known = Self::CPUS.join(", ");
        let unknown = || Error::new(format!("the built-in pipeline has no CPU `{cpu}`; it has {known}"));
        let cpu = Cpu::from_name(cpu).ok_or_else(unknown)?;
        let tables = [combiner::table(), legalizer::table(cpu), banks::table(cpu), selector::table(cpu)];
        Ok(Lowering { cpu, tables: Arc::new(tables), accesses: Arc::new(selector::memory::table(cpu)) })
    }

    pub fn cpu(&self) -> &'static str {
        self.cpu.name
    }

    /// Runs a pass, with the verifier before and after. On an error the function is left as it was.
    pub fn run(&self, pass: Pass, function: &mut Function) -> Result<Vec<Fired>, Error> {
        self.run_steps(pass, function, usize::MAX)
    }

    /// Runs a pass until `steps` rules have fired. What it leaves is valid MIR that should compute the same, so a
    /// search over `steps` finds the rule that broke a function.
    pub fn run_steps(&self, pass: Pass, function: &mut Function, steps: usize) -> Result<Vec<Fired>, Error> {
        self.check_input(pass, function)?;
        let mut output = function.clone();
        if pass == Pass::RegBankSelect {
            output.regs.iter_mut().for_each(|info| info.class = None);
            flow::close_loops(self.cpu, &mut output);
        }
        let trace = match pass {
            Pass::InstructionSelect => self.select(&mut output, steps)?,
            _ => engine::run(pass, &self.tables[pass as usize], self.cpu, &mut output, steps)?,
        };
        if trace.is_finished {
            self.finish(pass, &mut output)?;
        }
        verify(&output).map_err(|error| Error::new(format!("{pass} left invalid MIR: {error}")))?;
        *function = output;
        Ok(trace.fired)
    }

    /// The rules of all passes on this CPU.
    pub fn rule_names(&self) -> Vec<&'static str> {
        Pass::ALL.into_iter().flat_map(|pass| self.rule_names_of(pass)).collect()
    }

    /// The float opcodes that the passes lower, for halves, floats, doubles and their vectors.
    pub fn float_opcodes(&self) -> Vec<Op> {
        let table = &self.tables[Pass::Legalizer as usize];
        Op::ALL.iter().copied().filter(|&op| op.is_float() && table.covers(op)).collect()
    }

    fn rule_names_of(&self, pass: Pass) -> Vec<&'static str> {
        let mut names = self.tables[pass as usize].rule_names();
        if pass == Pass::InstructionSelect {
            names.extend(self.accesses.rule_names().into_iter().chain(selector::divergent::RULES));
            names.sort_unstable();
        }
        names
    }

    /// Adds a rule, which is tried before all others, even on an instruction that is legal.
    #[must_use]
    pub fn with_rule(mut self, rule: Rule) -> Lowering {
        Arc::make_mut(&mut self.tables)[rule.pass as usize].prepend(&rule);
        self
    }

    /// Gives a rule of the combiner or the legalizer another action. It keeps its name, opcodes, types and place.
    pub fn replace_rule<R: Outcome>(
        mut self,
        name: &str,
        action: impl Fn(&Builder) -> R + Send + Sync + 'static,
    ) -> Result<Lowering, Error> {
        let has_it = |pass: &Pass| pass.iterates() && self.rule_names_of(*pass).contains(&name);
        let missing = || Error::new(format!("neither the combiner nor the legalizer has a rule `{name}`"));
        let pass = Pass::ALL.into_iter().find(has_it).ok_or_else(missing)?;
        Arc::make_mut(&mut self.tables)[pass as usize].replace(name, &erase(action));
        Ok(self)
    }

    /// Switches a fault on, in place of any other.
    #[cfg(feature = "planted")]
    #[must_use]
    pub fn with_bug(mut self, bug: crate::planted::Bug) -> Lowering {
        self.cpu.bug = Some(bug);
        self
    }

    fn check_input(&self, pass: Pass, function: &Function) -> Result<(), Error> {
        if function.target.arch() != Arch::Amdgpu {
            return Err(Error::new(format!("the built-in pipeline is for amdgcn, not {}", function.target.triple())));
        }
        verify(function).map_err(|error| Error::new(error.message))?;
        if let Some((inst, why)) = function.insts().find_map(|inst| Some((inst, refusal(function, inst)?))) {
            return Err(Error::new(format!("{pass} cannot take `{}`: {why}", describe(inst, &function.regs))));
        }
        if pass == Pass::RegBankSelect
            && let Some(inst) = self.first_illegal(function)
        {
            return Err(Error::new(format!("{pass} cannot take `{inst}`: it is not legal; run the legalizer")));
        }
        Ok(())
    }

    /// Selects in three rounds: accesses, all other instructions, and divergent branches.
    fn select(&self, function: &mut Function, steps: usize) -> Result<Trace, Error> {
        let pass = Pass::InstructionSelect;
        let mut trace = Trace { fired: Vec::new(), is_finished: true };
        if function.insts().any(|inst| !inst.memory.is_empty()) {
            scratch::reserve_descriptor(function);
            trace = engine::run(pass, &self.accesses, self.cpu, function, steps)?;
        }
        trace
            .then(steps, |steps| engine::run(pass, &self.tables[pass as usize], self.cpu, function, steps))?
            .then(steps, |steps| selector::divergent::run(self.cpu, function, steps))
    }

    /// Checks what a whole run of the pass promises, and records that in the function.
    fn finish(&self, pass: Pass, function: &mut Function) -> Result<(), Error> {
        match pass {
            Pass::Combiner => {}
            Pass::Legalizer => {
                if let Some(inst) = self.first_illegal(function) {
                    return Err(Error::new(format!("{pass} has no rule for `{inst}` on {}", self.cpu.name)));
                }
                function.properties.legalized = true;
            }
            Pass::RegBankSelect => {
                function.properties.legalized = true;
                function.properties.reg_bank_selected = true;
            }
            Pass::InstructionSelect => {
                function.regs.iter_mut().for_each(|info| info.ty = None);
                function.properties.selected = true;
            }
        }
        Ok(())
    }

    fn first_illegal(&self, function: &Function) -> Option<String> {
        let state = State::new(self.cpu, function, function.regs.clone());
        let table = &self.tables[Pass::Legalizer as usize];
        let illegal = function.insts().filter(|inst| !inst.is_debug() && !table.is_legal(&Builder::new(&state, inst)));
        // An artifact is only left because of some other instruction, which is the one to name.
        let inst = illegal.min_by_key(|inst| legalizer::is_artifact(inst))?;
        Some(describe(inst, &function.regs))
    }
}

/// Why rules cannot read an instruction. They rely on virtual, typed operands of a bounded size.
fn refusal(function: &Function, inst: &Inst) -> Option<&'static str> {
    let is_generic = inst.op().is_some_and(|op| op != Op::Copy);
    let check = |reg: &RegOperand| match reg.vreg().map(|vreg| function.reg(vreg).ty) {
        None if is_generic => Some("only a copy may name a physical register"),
        None => None,
        Some(None) => Some("a register has no type"),
        Some(_) if reg.sub.is_some() => Some("a generic register has no sub-registers"),
        Some(Some(ty)) if is_too_large(ty) => Some("the type is too large"),
        Some(_) => None,
    };
    if inst.is_debug() {
        None
    } else if inst.op().is_some() && inst.operands[inst.explicit().len()..].iter().any(|extra| extra.reg().is_some()) {
        Some("it has implicit operands")
    } else {
        inst.reads().chain(inst.writes()).find_map(check)
    }
}

fn is_too_large(ty: Type) -> bool {
    ty.is_scalable() || ty.bits() > MAX_BITS || ty.lanes() > MAX_LANES
}

impl fmt::Debug for Lowering {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lowering").field("cpu", &self.cpu).finish_non_exhaustive()
    }
}
