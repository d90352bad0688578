//! The domain of plain bits, and running a function in it.

use std::cell::{Cell, RefCell};
use std::hash::{BuildHasher, Hash};

use mirtv_ir::{Function, Globals, Type};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::domain::{Epoch, call_and_place};
use crate::{
    Bits, Config, Domain, FloatChoices, Inputs, Loops, Offset, Prim, Result, Setting, Side, Symbol, Unsupported,
    Variable, execute, refinement,
};

/// How often [`run`] goes round loops before it gives up.
const ROUNDS: u32 = 100_000;

/// Interprets `function` as a source: results carry undef and poison marks. Where an operation must pick a value for
/// undef, it picks zero.
pub fn run(function: &Function, inputs: &Inputs) -> Result<Execution, Unsupported> {
    mirtv_ir::verify(function).map_err(|error| Unsupported(error.message))?;
    run_verified(function, inputs).map_err(|halt| Unsupported(halt.to_string()))
}

fn run_verified(function: &Function, inputs: &Inputs) -> Result<Execution> {
    let globals = Globals::default();
    let setting = Setting::new(function, function, &globals)?;
    let domain = Concrete::new(inputs, &|_, width| Bits::new(width, 0));
    let asks_for_wave = inputs.variables.get(crate::LANES).and_then(Bits::to_u128) == Some(2);
    let config = Config {
        loops: Loops::Unroll(ROUNDS),
        trace: true,
        heeds_promises: false,
        in_wave: setting.isa.lanes() > 1 && asks_for_wave,
        float_choices: FloatChoices::None,
        ..Config::new(Side::Source, &setting)
    };
    let outcome = execute(&domain, function, &config)?;
    let obligations = refinement(&outcome, &outcome)?.obligations.into_iter();
    let observed = obligations.filter(|item| item.place.holds_bits() && item.guard.is_known_ones());
    Ok(Execution {
        outputs: observed.map(|item| (item.place.to_string(), item.expected.show().unwrap_or_default())).collect(),
        trace: outcome.trace(),
        undefined_behaviour: outcome.ub.is_known_ones(),
        finished: outcome.unfinished.is_known_zero(),
    })
}

/// What a function did. Values are written as [`Value::show`](crate::Value::show) does.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Execution {
    /// Each observed place and its final value.
    pub outputs: Vec<(String, String)>,
    /// For each instruction, in the order of `Function::insts`, its results when it last ran.
    pub trace: Vec<Vec<String>>,
    pub undefined_behaviour: bool,
    /// False if a loop had not ended after 100,000 rounds.
    pub finished: bool,
}

/// An input that is read, and has not been set.
#[derive(Clone, Copy)]
pub struct Unset {
    /// A hash of its name, or of the memory or the result that it is a byte of.
    pub name: u64,
    pub width: u32,
    /// The byte's place there.
    pub address: Option<u128>,
    /// What the instruction that reads it takes it for, if that is known.
    pub ty: Option<Type>,
}

/// The domain in which every value is known.
pub struct Concrete<'a> {
    inputs: &'a Inputs,
    free: &'a dyn Fn(&Variable, u32) -> Bits,
    unset: &'a dyn Fn(u64, u32) -> Bits,
    typed: Option<&'a dyn Fn(Unset) -> Bits>,
    expected: Cell<Option<Type>>,
    is_exhausted: &'a dyn Fn(usize) -> bool,
    values: RefCell<Vec<Bits>>,
    /// The number of values, with wide ones counted as what they cost.
    work: Cell<usize>,
    read: RefCell<Inputs>,
}

impl<'a> Concrete<'a> {
    /// `free` gives the value, at a width, of each variable that is not an input.
    pub fn new(inputs: &'a Inputs, free: &'a dyn Fn(&Variable, u32) -> Bits) -> Self {
        Concrete {
            inputs,
            free,
            unset: &|_, width| Bits::new(width, 0),
            typed: None,
            expected: Cell::new(None),
            is_exhausted: &|_| false,
            values: RefCell::default(),
            work: Cell::new(0),
            read: RefCell::default(),
        }
    }

    /// An input that is not set is no longer zero, but what `unset` gives for a hash of its name and a width.
    pub fn with_unset_inputs(self, unset: &'a dyn Fn(u64, u32) -> Bits) -> Self {
        Concrete { unset, ..self }
    }

    /// The same for one that draws by what an input is taken for. The first that is read then stays.
    pub fn with_typed_inputs(self, typed: &'a dyn Fn(Unset) -> Bits) -> Self {
        Concrete { typed: Some(typed), ..self }
    }

    /// An execution halts once `is_exhausted` holds of the work done, which is one for each value of up to 128 bits.
    pub fn with_budget(self, is_exhausted: &'a dyn Fn(usize) -> bool) -> Self {
        Concrete { is_exhausted, ..self }
    }

    /// The inputs that have been read so far.
    pub fn inputs_read(&self) -> Inputs {
        self.read.borrow().clone()
    }

    fn low_bits(&self, word: u32) -> u128 {
        self.values.borrow()[word as usize].slice(0, 128).to_u128().unwrap_or(0)
    }

    fn unset(&self, name: impl Hash, width: u32, address: Option<u128>) -> Bits {
        match self.typed {
            Some(typed) => typed(Unset { name: FxBuildHasher.hash_one(name), width, address, ty: self.expected.get() }),
            None => (self.unset)(FxBuildHasher.hash_one((name, address)), width),
        }
    }
}

impl Domain for Concrete<'_> {
    fn constant(&self, bits: Bits) -> u32 {
        self.work.set(self.work.get() + bits.width().div_ceil(128) as usize);
        let mut values = self.values.borrow_mut();
        values.push(bits);
        values.len() as u32 - 1
    }

    fn apply(&self, prim: Prim, args: &[u32]) -> u32 {
        let values = self.values.borrow();
        let result = Bits::apply(prim, &args.iter().map(|&arg| &values[arg as usize]).collect::<SmallVec<[_; 4]>>());
        drop(values);
        if matches!(prim, Prim::Mul | Prim::UDiv | Prim::URem | Prim::SDiv | Prim::SRem) {
            // These cost the square of their width, which only counts for very wide ones.
            self.work.set(self.work.get() + (result.width() as usize / 512).pow(2));
        }
        self.constant(result)
    }

    fn variable(&self, variable: Variable, width: u32) -> u32 {
        let Variable::Input(name) = variable else { return self.constant((self.free)(&variable, width)) };
        let earlier = || self.typed.and_then(|_| self.read.borrow().variables.get(&name).cloned());
        let set = self.inputs.variables.get(&name).cloned().or_else(earlier).map(|bits| bits.slice(0, width));
        let bits = set.unwrap_or_else(|| self.unset(&name, width, None));
        self.read.borrow_mut().variables.insert(name, bits.clone());
        self.constant(bits)
    }

    fn call(&self, symbol: Symbol, argument: u32) -> u32 {
        let argument = self.low_bits(argument);
        let is_of_call = matches!(symbol, Symbol::Returned(_) | Symbol::Memory { epoch: Epoch::Call, .. });
        let (call, address) = if is_of_call { call_and_place(argument) } else { (0, argument) };
        let earlier = || self.typed.and_then(|_| self.read.borrow().call(symbol, argument));
        let set = self.inputs.call(symbol, argument).or_else(earlier);
        let bits = set.unwrap_or_else(|| self.unset((symbol, call), symbol.width(), Some(address)));
        self.read.borrow_mut().set_call(symbol, argument, bits.clone());
        self.constant(bits)
    }

    fn known(&self, word: u32) -> Option<Bits> {
        Some(self.values.borrow()[word as usize].clone())
    }

    fn as_offset(&self, word: u32) -> Offset {
        Offset { base: None, offset: self.low_bits(word) }
    }

    fn expect(&self, ty: Option<Type>) {
        self.expected.set(ty);
    }

    fn is_exhausted(&self) -> bool {
        (self.is_exhausted)(self.work.get())
    }
}
