//! The domain of plain bits, and running a function in it.

use std::cell::RefCell;

use mirtv_ir::Function;
use smallvec::SmallVec;

use crate::{Bits, Config, Domain, Inputs, Loops, Prim, Result, Side, Unsupported, Variable, execute, obligations};

/// How often [`run`] goes round loops before it gives up.
const ROUNDS: u32 = 100_000;

/// Interprets `function` as a source: results carry undef and poison marks. Where an operation must pick a value for
/// undef, it picks zero.
pub fn run(function: &Function, inputs: &Inputs) -> Result<Execution> {
    mirtv_ir::verify(function).map_err(|error| Unsupported(error.message))?;
    let domain = Concrete::new(inputs, &|_, width| Bits::new(width, 0));
    let config = Config { loops: Loops::Unroll(ROUNDS), trace: true, ..Config::new(Side::Source, &function.target) };
    let outcome = execute(&domain, function, &config)?;
    let observed = obligations(&outcome, &outcome)?
        .into_iter()
        .filter(|item| item.place.holds_bits() && item.guard.is_known_ones());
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

/// The domain in which every value is known.
pub struct Concrete<'a> {
    inputs: &'a Inputs,
    free: &'a dyn Fn(&Variable, u32) -> Bits,
    values: RefCell<Vec<Bits>>,
    read: RefCell<Inputs>,
}

impl<'a> Concrete<'a> {
    /// `free` gives the value, at a width, of each variable that is not an input.
    pub fn new(inputs: &'a Inputs, free: &'a dyn Fn(&Variable, u32) -> Bits) -> Self {
        Concrete { inputs, free, values: RefCell::default(), read: RefCell::default() }
    }

    /// The inputs that have been read so far.
    pub fn inputs_read(&self) -> Inputs {
        self.read.borrow().clone()
    }
}

impl Domain for Concrete<'_> {
    fn constant(&self, bits: Bits) -> u32 {
        let mut values = self.values.borrow_mut();
        values.push(bits);
        values.len() as u32 - 1
    }

    fn apply(&self, prim: Prim, args: &[u32]) -> u32 {
        let values = self.values.borrow();
        let result = Bits::apply(prim, &args.iter().map(|&arg| &values[arg as usize]).collect::<SmallVec<[_; 4]>>());
        drop(values);
        self.constant(result)
    }

    fn variable(&self, variable: Variable, width: u32) -> u32 {
        let Variable::Input(name) = variable else { return self.constant((self.free)(&variable, width)) };
        let bits = self.inputs.variables.get(&name).map_or(Bits::new(width, 0), |bits| bits.slice(0, width));
        self.read.borrow_mut().variables.insert(name, bits.clone());
        self.constant(bits)
    }

    fn initial_byte(&self, space: u32, address: u32) -> u32 {
        let place = (space, self.values.borrow()[address as usize].slice(0, 128).to_u128().unwrap_or(0));
        let byte = self.inputs.memory.get(&place).copied().unwrap_or(0);
        self.read.borrow_mut().memory.insert(place, byte);
        self.constant(Bits::new(8, byte.into()))
    }

    fn known(&self, word: u32) -> Option<Bits> {
        Some(self.values.borrow()[word as usize].clone())
    }
}
