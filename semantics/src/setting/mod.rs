//! What a source and its target share before either runs: the machine, the module's globals, and their objects.

mod calls;
mod cuts;
mod exposure;
mod extensions;
mod lifetimes;
mod local_block;
mod objects;
mod opaque;
mod pairing;
mod provenance;
mod refusals;
mod stack_pointer;
mod switches;

use std::cell::RefCell;

pub(crate) use calls::{Calls, external_name};
pub use cuts::{Cuts, Position};
use extensions::Extensions;
use mirtv_ir::target::{Control, Description, Layout, Registers};
use mirtv_ir::{Function, Globals, Inst, Name, Opcode, Target};
pub(crate) use objects::{Local, Objects, Placement};
pub(crate) use provenance::{Root, Roots};
use rustc_hash::FxHashMap;
pub(crate) use switches::{Link, Switches};

use crate::float::Modes;
use crate::isa::{self, Isa};
use crate::{OrUnsupported, Result};

pub struct Setting<'a> {
    pub(crate) target: Target,
    pub(crate) description: &'static Description,
    pub(crate) registers: Registers,
    pub(crate) isa: Box<dyn Isa>,
    pub(crate) globals: &'a Globals,
    pub(crate) objects: Objects,
    pub(crate) calls: Calls,
    pub(crate) extensions: Extensions,
    pub(crate) float_modes: Modes,
    /// Whether the source is a test with no return anywhere. A block with no successor then returns, on both sides.
    pub(crate) dead_ends_return: bool,
    has_calls: bool,
    /// Whether an access may lie below the stack pointer, which must then be asked of each.
    pub(crate) frees_stack: bool,
    /// Whether the target has fewer loads, so that it may have folded one.
    pub(crate) drops_loads: bool,
    pub(crate) target_has_markers: bool,
    /// Whether the target has no `G_VASTART`, and so says what each list holds.
    pub(crate) target_spells_lists: bool,
    /// Whether a branch on undef is undefined behaviour, on both sides.
    pub(crate) is_strict: bool,
    /// The layouts that have been looked up, each of which took a search of the description.
    layouts: RefCell<FxHashMap<Name, Layout>>,
}

impl<'a> Setting<'a> {
    /// The CPU and features are those that `target` states, else those that `source` does.
    pub fn new(source: &Function, target: &Function, globals: &'a Globals) -> Result<Setting<'a>> {
        let machine = target.target.or(&source.target);
        let (description, registers) = (machine.description(), Registers::of(&machine));
        refusals::check(&machine, source, target)?;
        opaque::check(registers, description.units.is_some(), source, target)?;
        stack_pointer::check(description, source, target)?;
        let loads = |function: &Function| function.insts().flat_map(|inst| &inst.memory).filter(|it| it.load).count();
        let isa = isa::of(&machine)?;
        isa.check_pair(source, target)?;
        let float_modes = Modes::new(&machine, &*isa, source, target)?;
        let mut setting = Setting {
            description,
            registers,
            isa,
            globals,
            objects: Objects::paired_by_declaration(&machine, source, target),
            calls: Calls::new(&machine, globals, source, target),
            extensions: Extensions::of(description, globals, source, target),
            float_modes,
            dead_ends_return: false,
            target_has_markers: target.insts().any(|inst| inst.opcode.name().starts_with("LIFETIME_")),
            target_spells_lists: !target.insts().any(|inst| inst.opcode.name() == "G_VASTART"),
            has_calls: source.insts().chain(target.insts()).any(|inst| calls::is_call(description, inst)),
            frees_stack: stack_pointer::may_be_passed(description, source, target),
            drops_loads: loads(target) < loads(source),
            is_strict: false,
            layouts: RefCell::default(),
            target: machine,
        };
        setting.dead_ends_return =
            !source.insts().any(|inst| matches!(setting.control(inst), Some(Control::Return(..) | Control::TailCall)));
        Ok(setting)
    }

    #[must_use]
    pub fn strict(self, is_strict: bool) -> Self {
        Setting { is_strict: is_strict && !fault!(BranchOnUndef), ..self }
    }

    /// The same with the stack slots paired in another way, if there is another likely one. Any pairing is sound, and a
    /// wrong one may raise a false alarm.
    pub fn with_other_pairing(self, source: &Function, target: &Function) -> Option<Self> {
        let objects = Objects::paired_otherwise(&self.target, source, target);
        (objects != self.objects).then_some(Setting { objects, ..self })
    }

    /// Whether either function has a call.
    pub fn has_calls(&self) -> bool {
        self.has_calls
    }

    pub fn is_strict(&self) -> bool {
        self.is_strict
    }

    pub fn target(&self) -> &Target {
        &self.target
    }

    pub(crate) fn control(&self, inst: &Inst) -> Option<&'static Control> {
        match &inst.opcode {
            Opcode::Other(name) => self.description.control(name),
            Opcode::Known(_) => None,
        }
    }

    pub(crate) fn layout(&self, register: &str) -> Result<Layout> {
        if let Some(layout) = self.layouts.borrow().get(register) {
            return Ok(layout.clone());
        }
        let layout = self.registers.layout(register).or_unsupported(format_args!("the register ${register}"))?;
        self.layouts.borrow_mut().insert(register.into(), layout.clone());
        Ok(layout)
    }
}
