//! One program in the making: which instruction comes next, and where its operands come from.

use mirtv_ir::{Arch, Flags, FloatFormat, Function, Op, Type, VReg};

use super::Generator;
use crate::Types;
use crate::programs::builder::Builder;
use crate::programs::dice::Dice;
use crate::programs::edges::Role;
use crate::programs::float::{self, LOOSE_FLAGS, modes};
use crate::programs::form::{Form, Forms, Slot, optional_flags};
use crate::programs::{edges, ops};

/// Accesses near each other are those that may overlap, merge or be reordered.
pub(super) const NEAR: [i64; 7] = [4, 16, 1, 2, 8, -4, -16];

pub(super) struct Draft<'a> {
    pub(super) generator: &'a Generator,
    pub(super) dice: &'a mut dyn Dice,
    pub(super) builder: Builder,
    pub(super) types: Types,
    /// The values that may be used here, oldest first.
    pub(super) values: Vec<VReg>,
    /// Those that nothing reads yet.
    pub(super) unread: Vec<VReg>,
    banks: Banks,
    has_flags: bool,
    /// How many more instructions may be chosen.
    pub(super) fuel: usize,
}

/// Most operations turn divergent at their first divergent operand, so uniform code needs programs of its own.
#[derive(Clone, Copy)]
enum Banks {
    Divergent,
    Uniform,
    Mixed,
}

impl<'a> Draft<'a> {
    pub(super) fn new(name: String, generator: &'a Generator, dice: &'a mut dyn Dice) -> Draft<'a> {
        let fuel = 1 + dice.below(generator.size);
        let banks = dice.pick(&[Banks::Divergent, Banks::Uniform, Banks::Mixed]);
        let types = if generator.types == Types::All && !dice.one_in(2) { Types::Common } else { generator.types };
        let has_flags = dice.one_in(3);
        let builder = Builder::new(name, &generator.target, generator.abi);
        Draft { generator, dice, builder, types, values: Vec::new(), unread: Vec::new(), banks, has_flags, fuel }
    }

    pub(super) fn build(mut self) -> Function {
        if self.dice.one_in(self.generator.idiom_odds) && self.any_idiom() {
            self.fuel /= 3;
        }
        while self.fuel > 0 {
            self.step();
        }
        self.select_on_lone_undef();
        if self.generator.is_lenient && self.dice.one_in(16) {
            self.unread.pop().into_iter().for_each(|value| self.builder.sink(value));
        }
        let mut function = self.builder.finish(&self.unread);
        if float::is_in(&function) && self.dice.one_in(6) {
            modes::vary(&mut function, self.dice);
        }
        function
    }

    /// A lone undef would leave nothing to prove.
    fn select_on_lone_undef(&mut self) {
        let insts = || self.builder.function.insts();
        let is_undef =
            |value: &VReg| insts().any(|inst| inst.op() == Some(Op::ImplicitDef) && inst.defs[0] == (*value).into());
        if let Some(&undef) = self.unread.first().filter(|_| self.unread.iter().all(is_undef)) {
            let ty = self.builder.ty(undef);
            let operands = [self.input(Type::scalar(1)), self.input(ty), self.read(undef)];
            let result = self.builder.emit(Op::Select, ty, &operands);
            self.define(result);
        }
    }

    fn any_idiom(&mut self) -> bool {
        if !self.generator.ops.has_floats() {
            return self.idiom();
        }
        let is_on_integers = self.dice.one_in(2) && self.idiom();
        is_on_integers || self.float_idiom()
    }

    /// Adds one chosen instruction.
    pub(super) fn step(&mut self) {
        self.fuel = self.fuel.saturating_sub(1);
        let op = self.opcode();
        if op == Op::Phi {
            return self.control_flow();
        }
        let (mut form, mut anchor) = self.form(op);
        if let (Op::ExtractVectorElt | Op::InsertVectorElt, Some(Slot::Reg(ty, Role::Below(lanes)))) =
            (op, form.slots.last_mut())
            && self.generator.narrow_indices
            && self.dice.one_in(4)
        {
            // The top bit of this type is set for the last lanes.
            *ty = Type::scalar(lanes.next_power_of_two().ilog2());
        }
        let registers: Vec<(Type, Role)> = form.registers().collect();
        // The anchor may be either operand of a subtraction, or any piece of a merge.
        let fits = |&at: &usize| {
            let (ty, role) = registers[at];
            role.is_data() && anchor.is_some_and(|value| self.builder.ty(value) == ty)
        };
        let place = self.dice.pick_from((0..registers.len()).filter(fits));
        let mut values = Vec::new();
        for (at, &(ty, role)) in registers.iter().enumerate() {
            values.push(match anchor.take_if(|_| place == Some(at)) {
                Some(value) => self.read(value),
                None if form.memory.is_some() && matches!(role, Role::Address) => self.accessed_address(ty),
                None => self.operand(ty, role),
            });
        }
        let flags = self.flags(op);
        form.emit(&mut self.builder, &values, flags).into_iter().for_each(|result| self.define(result));
    }

    fn opcode(&mut self) -> Op {
        let all = self.generator.ops.as_slice();
        // The basic opcodes are what others are combined with, so they get more than their share.
        let basic_ops = all.iter().copied().filter(|&op| ops::is_basic(op));
        let basic = if self.dice.one_in(3) { self.dice.pick_from(basic_ops) } else { None };
        let mut op = basic.unwrap_or_else(|| self.dice.pick(all));
        for _ in 0..3 {
            if ops::rarity(op).is_none_or(|odds| self.dice.one_in(odds)) {
                break;
            }
            op = self.dice.pick(all);
        }
        op
    }

    /// A form of `op`, if possible on the type of an earlier result, which is then given too: the anchor.
    fn form(&mut self, op: Op) -> (Form, Option<VReg>) {
        for attempt in 0..8 {
            let earlier = self.unread.iter().rev().copied().filter(|&value| !self.builder.ty(value).is_pointer());
            let earlier: Vec<VReg> = earlier.collect();
            let anchor = if attempt < 2 && !self.dice.one_in(6) { self.dice.pick_from(earlier) } else { None };
            let ty = match anchor {
                Some(value) => self.builder.ty(value),
                None if op.takes_float(0) && attempt % 4 != 3 => self.float_type(),
                None if attempt % 4 == 3 => self.types.vector(self.dice),
                None => self.any_type(),
            };
            let form = self
                .form_on(op, ty, self.generator.wide_booleans && self.types == Types::All)
                .filter(|form| form.memory.as_ref().is_none_or(|access| self.can_access(access.address_space)));
            if let Some(form) = form.filter(|form| !self.generator.avoids(op, ty, form.results.first().copied())) {
                return (form, anchor);
            }
        }
        let plain = [Type::scalar(32), Type::scalar(64), Type::vector(4, Type::scalar(32))];
        let (target, abi) = (&self.generator.target, self.generator.abi);
        // With no bytes, each choice is the first.
        let mut first = Forms {
            target,
            abi,
            types: Types::All,
            wide_booleans: false,
            is_lenient: false,
            dice: &mut arbitrary::Unstructured::new(&[]),
        };
        (plain.into_iter().find_map(|ty| first.choose(op, ty)).expect("each opcode has a form on a plain type"), None)
    }

    fn form_on(&mut self, op: Op, ty: Type, wide_booleans: bool) -> Option<Form> {
        let (target, abi) = (&self.generator.target, self.generator.abi);
        Forms { target, abi, types: self.types, wide_booleans, is_lenient: self.generator.is_lenient, dice: self.dice }
            .choose(op, ty)
    }

    pub(super) fn any_type(&mut self) -> Type {
        if self.dice.one_in(3) && self.has_vectors() {
            self.types.vector(self.dice)
        } else {
            self.types.scalar(self.dice)
        }
    }

    /// Mostly a scalar. An `fp128`, whose arithmetic is a call of a library, is rare and comes alone.
    pub(super) fn float_type(&mut self) -> Type {
        let formats = self.types.formats(self.generator.abi);
        let usual = [FloatFormat::Single, FloatFormat::Half, FloatFormat::Double, FloatFormat::Single];
        let format = if self.dice.one_in(4) { self.dice.pick(formats) } else { self.dice.pick(&usual) };
        let is_vector = self.dice.one_in(4) && self.has_vectors() && format != FloatFormat::Quad;
        Type::vector(if is_vector { self.dice.pick(&[2, 2, 2, 3, 4, 4, 8]) } else { 1 }, format.ty())
    }

    /// GlobalISel has no fixed-length vectors on RISC-V.
    pub(super) fn has_vectors(&self) -> bool {
        self.types != Types::Scalar && self.generator.abi.arch != Arch::RiscV
    }

    pub(super) fn flags(&mut self, op: Op) -> Flags {
        if self.has_flags { self.some_of(optional_flags(op)) } else { Flags::empty() }
    }

    /// Half of the allowed `flags`, but seldom a loose one.
    pub(super) fn some_of(&mut self, flags: Flags) -> Flags {
        let is_set =
            |flag: &Flags| if LOOSE_FLAGS.contains(*flag) { self.dice.one_in(24) } else { !self.dice.one_in(2) };
        (flags & self.generator.flags).iter().filter(is_set).collect()
    }

    /// Offers a result to later instructions. It is returned unless one reads it.
    pub(super) fn define(&mut self, value: VReg) {
        self.values.push(value);
        self.unread.push(value);
    }

    /// Marks `value` as read. Some are returned all the same, since a second use stops many combines.
    pub(super) fn read(&mut self, value: VReg) -> VReg {
        if !self.dice.one_in(12) {
            self.unread.retain(|&other| other != value);
        }
        value
    }

    pub(super) fn input(&mut self, ty: Type) -> VReg {
        self.input_for(ty, Role::Data)
    }

    pub(super) fn input_for(&mut self, ty: Type, role: Role) -> VReg {
        let uniform = match self.banks {
            Banks::Divergent => false,
            Banks::Uniform => true,
            Banks::Mixed => self.dice.one_in(2),
        };
        let value = self.builder.input_for(role, ty, uniform);
        self.values.push(value);
        value
    }

    pub(super) fn constant(&mut self, ty: Type, role: Role) -> VReg {
        if ty.is_vector() && self.dice.one_in(3) {
            let lanes: Vec<VReg> = (0..ty.lanes()).map(|_| self.constant(ty.element(), role)).collect();
            return self.builder.emit(Op::BuildVector, ty, &lanes);
        }
        let value = edges::constant(self.dice, ty.element_bits(), role);
        self.builder.constant_for(role, ty, value)
    }

    /// An input, an earlier value, a constant or undef. Each range is its share of a roll of 32.
    pub(super) fn operand(&mut self, ty: Type, role: Role) -> VReg {
        let allows = |op| self.generator.ops.contains(op);
        match (role, self.dice.below(32)) {
            (Role::Address, roll) => self.address(ty, roll),
            (Role::Float(_), roll) => self.float_operand(ty, role, roll),
            (Role::Rounded(_) | Role::Exponent(_), 16..22) => self.constant(ty, role),
            (Role::Data, 8..20) if ty == Type::scalar(1) && allows(Op::ICmp) => self.condition(),
            (Role::Data, 12..23) | (_, 28..31) => self.earlier(ty).unwrap_or_else(|| self.input(ty)),
            (Role::Data, 23..28) | (Role::Divisor, 6..28) | (Role::Below(_) | Role::Modulo(_), 12..26) => {
                self.constant(ty, role)
            }
            // An amount that is known to be in range lets a lowering drop its own guard.
            (Role::Below(bound) | Role::Modulo(bound), 26..28) if allows(Op::And) => {
                let operands = [self.input(ty), self.builder.constant(ty, (1u32 << bound.ilog2()) - 1)];
                self.builder.emit(Op::And, ty, &operands)
            }
            (Role::Data | Role::Modulo(_), 31) if allows(Op::ImplicitDef) && !self.dice.one_in(2) => {
                self.builder.emit(Op::ImplicitDef, ty, &[])
            }
            _ => self.input(ty),
        }
    }

    fn float_operand(&mut self, ty: Type, role: Role, roll: usize) -> VReg {
        let allows = |op| self.generator.ops.contains(op);
        match roll {
            12..20 => self.earlier(ty).unwrap_or_else(|| self.input_for(ty, role)),
            20..28 => self.constant(ty, role),
            // Selectors fold these into the instruction that reads them.
            28..31 if allows(Op::FNeg) && allows(Op::FAbs) => {
                let op = self.dice.pick(&[Op::FNeg, Op::FAbs]);
                let value = self.operand(ty, role);
                self.builder.emit(op, ty, &[value])
            }
            31 if allows(Op::ImplicitDef) && !self.dice.one_in(2) => self.builder.emit(Op::ImplicitDef, ty, &[]),
            _ => self.input_for(ty, role),
        }
    }

    pub(super) fn earlier(&mut self, ty: Type) -> Option<VReg> {
        let candidates = self.values.iter().rev().copied().filter(|&value| self.builder.ty(value) == ty);
        let value = self.dice.pick_from(candidates)?;
        Some(self.read(value))
    }

    /// A compare, which on AMDGPU lives in another bank than a truncated input does.
    pub(super) fn condition(&mut self) -> VReg {
        let ty = Type::scalar(self.dice.pick(&[32, 64, 16]));
        let on_floats = self.generator.ops.contains(Op::FCmp) && self.dice.one_in(2);
        let (op, role) = match FloatFormat::of(ty) {
            Some(format) if on_floats => (Op::FCmp, Role::Float(format)),
            _ => (Op::ICmp, Role::Data),
        };
        let form = self.form_on(op, ty, false).expect("these scalars can be compared");
        let operands = [self.earlier(ty).unwrap_or_else(|| self.input_for(ty, role)), self.operand(ty, role)];
        let result = form.emit(&mut self.builder, &operands, Flags::empty())[0];
        self.values.push(result);
        result
    }

    fn address(&mut self, ty: Type, roll: usize) -> VReg {
        let earlier = if roll >= 8 { self.earlier(ty) } else { None };
        let base = earlier.unwrap_or_else(|| self.input(ty));
        if roll < 20 {
            return base;
        }
        let offset = self.builder.constant(Type::scalar(ty.bits()), self.dice.pick(&NEAR));
        self.builder.emit(Op::PtrAdd, ty, &[base, offset])
    }
}
