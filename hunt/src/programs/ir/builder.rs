//! A function as it is being made, from its result backwards: each value is an argument, an earlier value, or an idiom.

use mirtv_frontend::syntax::{Attribute, Attributes, Block, Body, Function, Inst, Operand, Operation, Type, Value};
use mirtv_ir::{Arch, Flags, Name, Op, Pred};

use super::constants::{Constants, integer};
use super::types::{Palette, bits, in_whole_bytes, is_plain, is_storable, wider_plain};
use super::{IrGenerator, edit, words};
use crate::programs::dice::Dice;

/// With more, some conventions go on to the stack.
const USUAL_ARGUMENTS: usize = 5;

pub(super) struct IrBuilder<'a> {
    pub(super) generator: &'a IrGenerator,
    pub(super) dice: &'a mut dyn Dice,
    pub(super) palette: Palette,
    pub(super) parameters: Vec<Operand>,
    /// Instructions go to the end of the last.
    pub(super) blocks: Vec<Block>,
    /// The results that may be used there.
    pub(super) available: Vec<Operand>,
    /// How many more instructions idioms may have.
    pub(super) budget: usize,
    /// Whether there may be loads and branches.
    pub(super) has_effects: bool,
    flags: Flags,
    /// Of four arguments, how many are `inreg`.
    pub(super) uniform_share: usize,
    /// What each new name starts with.
    prefix: String,
    names: usize,
}

impl<'a> IrBuilder<'a> {
    pub(super) fn new(generator: &'a IrGenerator, dice: &'a mut dyn Dice, prefix: String) -> IrBuilder<'a> {
        IrBuilder {
            generator,
            palette: generator.palette(dice),
            parameters: Vec::new(),
            blocks: vec![Block { name: "entry".into(), insts: Vec::new() }],
            available: Vec::new(),
            budget: 1 + dice.below(generator.size).max(dice.below(generator.size.div_ceil(2))),
            has_effects: true,
            flags: if dice.one_in(3) { generator.flags } else { Flags::empty() },
            uniform_share: if generator.target.arch() == Arch::Amdgpu { dice.pick(&[0, 0, 2, 4]) } else { 0 },
            prefix,
            names: 0,
            dice,
        }
    }

    pub(super) fn function(mut self, name: Name) -> Function {
        let ty = self.palette.any(self.dice);
        let is_about_memory = self.allows(Op::Store) && is_storable(&ty) && self.dice.one_in(8);
        let result = if is_about_memory { self.accesses(&ty) } else { self.idiom(&ty) };
        // Many combines hold only for a value with one use.
        if self.allows(Op::Store) && self.dice.one_in(6) && self.available.len() > 1 {
            let inner = self.available[self.dice.below(self.available.len() - 1)].clone();
            self.store_anywhere(inner);
        }
        let result = result.and_then(|value| self.returnable(value));
        let ty = result.as_ref().map_or(Type::Void, |value| value.ty.clone());
        let prefix = self.extension(&ty);
        self.push(Operation::Return, Vec::from_iter(result));
        let IrBuilder { parameters, blocks, .. } = self;
        let (attributes, body) = (Attributes::default(), Body::Blocks(blocks));
        let function = Function { name, prefix, result: ty, parameters, is_variadic: false, attributes, body, line: 0 };
        edit::with_uniform_convention(edit::tidied(function))
    }

    pub(super) fn allows(&self, op: Op) -> bool {
        self.generator.ops.contains(op) && (self.has_effects || !matches!(op, Op::Load | Op::Store | Op::Phi))
    }

    pub(super) fn fresh_name(&mut self, letter: char) -> Name {
        self.names += 1;
        format!("{}{letter}{}", self.prefix, self.names).into()
    }

    /// Adds an instruction with a result.
    pub(super) fn emit(&mut self, ty: &Type, operation: Operation, operands: Vec<Operand>) -> Operand {
        let name = self.fresh_name('v');
        let mut inst = Inst::new(Some(name.clone()), ty.clone(), operation, operands);
        inst.flags = (words::flags_of(&inst) & self.flags).iter().filter(|_| self.dice.one_in(3)).collect();
        self.insts().push(inst);
        let result = Operand::new(ty.clone(), Value::Local(name));
        self.available.push(result.clone());
        result
    }

    /// Adds one with none.
    pub(super) fn push(&mut self, operation: Operation, operands: Vec<Operand>) {
        self.insts().push(Inst::new(None, Type::Void, operation, operands));
    }

    pub(super) fn insts(&mut self) -> &mut Vec<Inst> {
        &mut self.blocks.last_mut().expect("there is an entry").insts
    }

    pub(super) fn cast(&mut self, op: Op, value: Operand, ty: &Type) -> Operand {
        if value.ty == *ty { value } else { self.emit(ty, Operation::Cast(op), vec![value]) }
    }

    pub(super) fn binary(&mut self, op: Op, left: Operand, right: Operand) -> Operand {
        self.emit(&left.ty.clone(), Operation::Binary(op), vec![left, right])
    }

    pub(super) fn constant(&mut self, ty: &Type) -> Operand {
        let constant = Constants::new(self.dice, ty).named(self.dice, "C", ty, 0);
        constant.unwrap_or_else(|| Operand::new(ty.clone(), Value::Zero))
    }

    /// Any value of the type.
    pub(super) fn value(&mut self, ty: &Type) -> Operand {
        let is_condition = *ty.element() == Type::BOOL;
        let wants_idiom = self.budget > 0 && (is_condition || !self.dice.one_in(3));
        let mut value = if wants_idiom { self.idiom(ty) } else { None };
        let wants_old = self.parameters.len() >= USUAL_ARGUMENTS || self.dice.one_in(4);
        if value.is_none() && wants_old {
            value = self.earlier(ty);
        }
        value.unwrap_or_else(|| self.input(ty))
    }

    pub(super) fn earlier(&mut self, ty: &Type) -> Option<Operand> {
        let fitting = self.available.iter().chain(&self.parameters).filter(|it| it.ty == *ty);
        self.dice.pick_from(fitting).map(|it| Operand::new(it.ty.clone(), it.value.clone()))
    }

    /// A value that nothing is known of. One of an odd type is mostly made from an argument of a plain one.
    fn input(&mut self, ty: &Type) -> Operand {
        if is_plain(ty) || self.passes_as_it_is(ty) {
            return self.argument(ty);
        }
        let (lanes, width) = (ty.lanes().unwrap_or(1), bits(ty.element()));
        let longer = [64, 128].into_iter().map(|size| Type::vector(size / width, ty.element().clone()));
        match (ty.element(), wider_plain(ty)) {
            (Type::Int(1), Some(wider)) if self.allows(Op::ICmp) && !self.dice.one_in(4) => {
                let operands = vec![self.argument(&wider), self.constant(&wider)];
                let predicate = self.dice.pick(&Pred::ALL[..]);
                self.emit(ty, Operation::ICmp(predicate), operands)
            }
            (Type::Int(_), Some(wider)) => {
                let whole = self.argument(&wider);
                self.cast(Op::Trunc, whole, ty)
            }
            _ if !is_storable(ty) => {
                let whole = self.input(&in_whole_bytes(ty));
                self.cast(Op::Trunc, whole, ty)
            }
            (Type::Float(_), _) if width == 16 && self.dice.one_in(2) => {
                let integer = self.input(&ty.with_element(Type::Int(width)));
                self.cast(Op::Bitcast, integer, ty)
            }
            _ => match longer.into_iter().find(|it| ty.lanes().is_some() && is_plain(it) && it.lanes() > Some(lanes)) {
                Some(longer) if !self.dice.one_in(3) => {
                    let whole = self.argument(&longer);
                    self.first_lanes(whole, lanes)
                }
                _ if self.allows(Op::Load) && (ty.lanes().is_some() || self.dice.one_in(2)) => self.load_anywhere(ty),
                _ => self.argument(ty),
            },
        }
    }

    /// Now and then an odd type is left to the calling convention.
    fn passes_as_it_is(&mut self, ty: &Type) -> bool {
        (ty.lanes().is_none() || is_plain(ty.element()) && bits(ty).is_power_of_two()) && self.dice.one_in(8)
    }

    /// RISC-V passes most such values behind a pointer of its own, which the checker does not follow.
    fn goes_through_memory(&self, ty: &Type) -> bool {
        let target = &self.generator.target;
        let is_large = ty.lanes().is_some() || bits(ty) > 2 * target.pointer_bits(0);
        target.arch() == Arch::RiscV && is_large && is_storable(ty) && self.allows(Op::Load) && self.allows(Op::Store)
    }

    pub(super) fn argument(&mut self, ty: &Type) -> Operand {
        if self.goes_through_memory(ty) {
            return self.load_anywhere(ty);
        }
        if bits(ty) > 0 && self.dice.one_in(40) {
            let at = self.dice.below(2);
            let mut fields = vec![Type::Int(self.dice.pick(&[8, 32, 64]))];
            fields.insert(at, ty.clone());
            let aggregate = self.argument(&Type::tuple(fields));
            return self.emit(ty, Operation::ExtractValue(vec![at as u32]), vec![aggregate]);
        }
        let mut attributes = self.extension(ty);
        attributes.0.extend((self.dice.below(4) < self.uniform_share).then(|| Attribute("inreg".into())));
        attributes.0.extend(self.dice.one_in(8).then(|| Attribute("noundef".into())));
        let argument = Operand::new(ty.clone(), Value::Local(self.fresh_name('a')));
        self.parameters.push(Operand { attributes, ..argument.clone() });
        argument
    }

    /// At times `signext` or `zeroext`.
    fn extension(&mut self, ty: &Type) -> Attributes {
        let widest = if self.generator.target.triple().starts_with("riscv64") { 32 } else { 16 };
        let is_extended = matches!(ty, Type::Int(bits) if *bits <= widest) && self.dice.one_in(3);
        let attribute = is_extended.then(|| Attribute(self.dice.pick(&["signext", "zeroext"]).into()));
        Attributes(Vec::from_iter(attribute))
    }

    /// Mostly in a plain type. `None` if it has been stored instead.
    fn returnable(&mut self, value: Operand) -> Option<Operand> {
        let ty = &value.ty.clone();
        let odds = if is_plain(ty) { 16 } else { 4 };
        let is_stored =
            self.goes_through_memory(ty) || self.allows(Op::Store) && is_storable(ty) && self.dice.one_in(odds);
        match wider_plain(ty).filter(|_| matches!(ty.element(), Type::Int(_))) {
            _ if !is_stored && (is_plain(ty) || self.passes_as_it_is(ty)) => Some(value),
            Some(wider) if !is_stored => {
                let extension = self.dice.pick(&[Op::ZExt, Op::SExt]);
                let whole = self.cast(extension, value, &wider);
                self.returnable(whole)
            }
            _ if !is_storable(ty) => {
                let extension = self.dice.pick(&[Op::ZExt, Op::SExt]);
                let whole = self.cast(extension, value, &in_whole_bytes(ty));
                self.returnable(whole)
            }
            _ if is_stored || self.allows(Op::Store) && ty.lanes().is_some() => {
                self.store_anywhere(value);
                None
            }
            _ => Some(value),
        }
    }

    fn first_lanes(&mut self, vector: Operand, lanes: u32) -> Operand {
        let nothing = Operand::new(vector.ty.clone(), Value::Poison);
        self.shuffle(vector, nothing, (0..lanes).map(Some).collect())
    }

    /// `None` in the mask is a lane of poison.
    pub(super) fn shuffle(&mut self, first: Operand, second: Operand, mask: Vec<Option<u32>>) -> Operand {
        let lanes = mask.len() as u32;
        let index = |lane: Option<u32>| lane.map_or(Operand::new(Type::Int(32), Value::Poison), |it| integer(32, it));
        let mask =
            Operand::new(Type::vector(lanes, Type::Int(32)), Value::Members(mask.into_iter().map(index).collect()));
        let ty = Type::vector(lanes, first.ty.element().clone());
        self.emit(&ty, Operation::Listed(Op::ShuffleVector), vec![first, second, mask])
    }
}
