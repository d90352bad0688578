//! What a source and its target share before either runs: the machine, the module's globals, and their objects.

mod calls;
mod cuts;
mod extensions;
mod float_modes;
mod from_ir;
mod objects;
mod opaque;
mod refusals;
mod stack_pointer;
mod switches;
mod text;
mod wave;

use std::cell::RefCell;

pub(crate) use calls::Calls;
pub use cuts::{Cuts, Position};
use extensions::Extensions;
use mirtv_ir::target::{Control, Description, Layout, Registers};
use mirtv_ir::{Function, Globals, Inst, MemOperand, Name, Target};
pub(crate) use objects::{Local, Objects, Placement, Root, Roots};
use rustc_hash::FxHashMap;
pub(crate) use text::is_ambient;
use text::is_call;

pub(crate) use switches::{Link, Switches};
pub(crate) use wave::{Fate, Wave};

use crate::float::Modes;
use crate::isa::Isa;
use crate::{OrUnsupported, Result, Side, isa};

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
    /// That of the source, and that of the target.
    waves: [Wave; 2],
    /// Whether a pointer with windows may reach what the functions access in another way too.
    pub(crate) looks_through_windows: bool,
    /// Whether the source is a test with no return anywhere. A block with no successor then returns, on both sides.
    pub(crate) dead_ends_return: bool,
    pub(crate) is_from_ir: bool,
    /// What may excuse any failure.
    pub(crate) doubt: Option<&'static str>,
    /// The largest alignment of a thread-local variable that the source names.
    pub(crate) thread_align: u64,
    has_calls: bool,
    /// Whether either function may store, or let another do so.
    pub(crate) changes_memory: bool,
    /// Whether an access may lie below the stack pointer, which must then be asked of each.
    pub(crate) frees_stack: bool,
    /// Whether the target has fewer loads, so that it may have folded one.
    pub(crate) drops_loads: bool,
    pub(crate) target_has_markers: bool,
    /// The width of a register, if the target is machine code whose selections go by registers.
    pub(crate) target_selects_bits: Option<u32>,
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
        if source.properties.is_from_ir {
            from_ir::check(description, globals, source, target)?;
        }
        let loads = |function: &Function| function.insts().flat_map(|inst| &inst.memory).filter(|it| it.load).count();
        let isa = isa::of(&machine, globals, [source, target])?;
        isa.check_pair(source, target)?;
        let float_modes = Modes::new(&machine, &*isa, source, target)?;
        let selects_by_registers = isa.lanes() > 1 && !target.insts().any(|inst| inst.opcode.is_generic());
        let returns =
            |inst: &Inst| matches!(text::control(description, inst), Some(Control::Return(..) | Control::TailCall));
        Ok(Setting {
            description,
            registers,
            target_selects_bits: machine
                .variant()
                .filter(|_| selects_by_registers)
                .map(|variant| variant.register_bits),
            waves: [source, target].map(|function| Wave::of(function, &*isa, registers, description)),
            looks_through_windows: mixes_windows(description, source, target),
            isa,
            globals,
            objects: Objects::paired_by_declaration(&machine, source, target),
            calls: Calls::new(&machine, globals, source, target),
            extensions: Extensions::of(description, globals, source, target),
            float_modes,
            dead_ends_return: !source.properties.is_from_ir && !source.insts().any(returns),
            is_from_ir: source.properties.is_from_ir,
            doubt: from_ir::doubt(source, target),
            thread_align: thread_align(globals, source),
            target_has_markers: target.insts().any(|inst| inst.opcode.name().starts_with("LIFETIME_")),
            target_spells_lists: !target.insts().any(|inst| inst.opcode.name() == "G_VASTART"),
            has_calls: source.insts().chain(target.insts()).any(|inst| is_call(description, inst)),
            changes_memory: source.insts().chain(target.insts()).any(|inst| may_change_memory(description, inst)),
            frees_stack: stack_pointer::may_be_passed(description, source, target),
            drops_loads: loads(target) < loads(source),
            is_strict: false,
            layouts: RefCell::default(),
            target: machine,
        })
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

    /// Whether what one lane of a wave gets may depend on what the others hold, or on where they go.
    pub fn has_lanes_that_interact(&self) -> bool {
        self.waves.iter().any(|wave| wave.has_interplay)
    }

    /// Whether the source says where its lanes part and meet again.
    pub fn source_has_regions(&self) -> bool {
        !self.waves[0].waits_at.is_empty()
    }

    /// Whether the source hands a value from lane to lane.
    pub fn source_gathers(&self) -> bool {
        self.waves[0].gathers
    }

    /// Whether a load's operand says that its bytes never change.
    pub(crate) fn is_constant(&self, operand: &MemOperand) -> bool {
        operand.hints.iter().any(|word| word == "invariant") || self.is_constant_space(operand.address_space)
    }

    pub(crate) fn is_constant_space(&self, number: u32) -> bool {
        self.description.space(number).is_some_and(|space| space.is_constant)
    }

    /// Whether a pointer of an address space may reach the memories of others.
    pub(crate) fn has_windows(&self, number: u32) -> bool {
        self.description.space(number).is_some_and(|space| !space.windows.is_empty())
    }

    /// Where the IR or the lowering puts a variable whose place is not for the linker to choose.
    pub(crate) fn placed_global(&self, name: &str) -> Option<u64> {
        let is_open = !self.isa.has_fixed_globals(self.globals.get(name)?.address_space?);
        self.globals.absolute_address(name).or_else(|| self.isa.chosen_address(name)).filter(|_| is_open)
    }

    pub(crate) fn has_address(&self, name: &str, space: u32) -> bool {
        self.isa.has_fixed_globals(space) || self.placed_global(name).is_some()
    }

    pub(crate) fn wave(&self, side: Side) -> &Wave {
        &self.waves[usize::from(side != Side::Source)]
    }

    pub fn is_strict(&self) -> bool {
        self.is_strict
    }

    pub fn target(&self) -> &Target {
        &self.target
    }

    pub(crate) fn control(&self, inst: &Inst) -> Option<&'static Control> {
        text::control(self.description, inst)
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

/// Whether the pair stores, and accesses both an address space with windows and one behind them.
fn mixes_windows(description: &Description, source: &Function, target: &Function) -> bool {
    let operands = || source.insts().chain(target.insts()).flat_map(|inst| &inst.memory);
    let is_mixed = |outer: &mirtv_ir::target::Space| {
        operands().any(|it| outer.windows.contains(&it.address_space))
            && operands().any(|it| outer.numbers.contains(&it.address_space))
    };
    description.spaces.iter().filter(|space| !space.windows.is_empty()).any(is_mixed) && operands().any(|it| it.store)
}

/// An instruction with no result that is not known to be harmless may be a store with no memory operand.
fn may_change_memory(description: &Description, inst: &Inst) -> bool {
    let name = inst.opcode.name();
    inst.memory.iter().any(|it| it.store || it.atomic.is_some())
        || is_call(description, inst)
        || description.is_fence(name)
        || description.is_barrier(inst)
        || inst.memory.is_empty() && ["STORE", "WRITE", "ATOMIC"].iter().any(|word| name.contains(word))
}

fn thread_align(globals: &Globals, source: &Function) -> u64 {
    let named = source.named_globals().filter_map(|name| globals.get(&name));
    named.filter(|global| global.is_thread_local).map(|global| global.align).max().unwrap_or(1)
}
