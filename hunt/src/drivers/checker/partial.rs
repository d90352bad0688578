//! The interpreter's domain, with some bits left open.
//!
//! A source may choose the value of undef, and no sample of its choices shows that none would do. So its choices are
//! left open, and a bit counts as known only if it is the same whatever they are. This is ternary simulation.

use std::cell::RefCell;

use mirtv_semantics::{Bits, Concrete, Domain, FloatOp, FloatPrim, Inputs, Offset, Prim, Symbol, Variable};
use rustc_hash::FxHashMap;

use super::nans;
use super::ternary::{Ternary, and, not, open_bits, or};

/// A value that the source picks.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub key: u64,
    pub width: u32,
    pub is_nan: bool,
}

/// One bit of one of the source's choices.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct ChoiceBit {
    pub key: u64,
    pub index: u32,
}

pub(super) struct Partial<'a> {
    /// Runs with 0 for each open bit of a choice.
    concrete: Concrete<'a>,
    fixed: &'a [(ChoiceBit, bool)],
    /// The open bits of each word that has some.
    open: RefCell<FxHashMap<u32, Bits>>,
    /// For each word that is the machine's NaN, those that the source may pick in its place.
    nans: RefCell<FxHashMap<u32, Ternary>>,
    pub choices: RefCell<Vec<Choice>>,
    /// Gives some bytes of memory in place of `concrete`, which knows only a hash of their addresses.
    bytes: &'a dyn Fn(Symbol, u128) -> Option<u8>,
    bytes_read: RefCell<Vec<(Symbol, u128, u8)>>,
}

impl<'a> Partial<'a> {
    /// All bits of choices are open but those in `fixed`.
    pub(super) fn new(
        concrete: Concrete<'a>,
        fixed: &'a [(ChoiceBit, bool)],
        bytes: &'a dyn Fn(Symbol, u128) -> Option<u8>,
    ) -> Self {
        let (open, nans, choices, bytes_read) = Default::default();
        Partial { concrete, fixed, open, nans, choices, bytes, bytes_read }
    }

    pub(super) fn inputs_read(&self) -> Inputs {
        let mut read = self.concrete.inputs_read();
        for &(symbol, argument, byte) in self.bytes_read.borrow().iter() {
            read.set_call(symbol, argument, Bits::new(8, byte.into()));
        }
        read
    }

    pub(super) fn fixes_choices(&self) -> bool {
        !self.fixed.is_empty()
    }

    fn is_open(&self, word: u32) -> bool {
        self.open.borrow().contains_key(&word)
    }

    fn with_open_bits(&self, word: u32, open: Bits) -> u32 {
        if !open.is_zero() {
            self.open.borrow_mut().insert(word, open);
        }
        word
    }

    fn ternary(&self, word: u32) -> Ternary {
        let bits = self.concrete.known(word).expect("the interpreter knows every word");
        let open = self.open.borrow().get(&word).cloned().unwrap_or_else(|| Bits::new(bits.width(), 0));
        Ternary { bits, open }
    }
}

impl Domain for Partial<'_> {
    fn constant(&self, bits: Bits) -> u32 {
        self.concrete.constant(bits)
    }

    fn apply(&self, prim: Prim, args: &[u32]) -> u32 {
        let result = self.concrete.apply(prim, args);
        if let Prim::Float(prim @ FloatPrim { op: FloatOp::Nan { .. }, .. }) = prim {
            let operands: Vec<Ternary> = args[1..].iter().map(|&arg| self.ternary(arg)).collect();
            self.nans.borrow_mut().insert(result, nans::allowed(prim, &operands));
        }
        if !args.iter().any(|&arg| self.is_open(arg)) {
            return result;
        }
        let args: Vec<Ternary> = args.iter().map(|&arg| self.ternary(arg)).collect();
        self.with_open_bits(result, open_bits(prim, &args))
    }

    fn variable(&self, variable: Variable, width: u32) -> u32 {
        let Variable::Choice { key, hint } = variable else { return self.concrete.variable(variable, width) };
        let nan = self.nans.borrow().get(&hint).cloned();
        self.choices.borrow_mut().push(Choice { key, width, is_nan: nan.is_some() });
        let Ternary { bits, open } = nan.unwrap_or(Ternary { bits: Bits::new(width, 0), open: Bits::ones(width) });
        let (mut ones, mut fixed) = (0, 0);
        for &(bit, value) in self.fixed.iter().filter(|(bit, _)| bit.key == key) {
            fixed |= 1 << bit.index;
            ones |= u128::from(value) << bit.index;
        }
        self.with_open_bits(
            self.constant(or(&bits, &Bits::new(width, ones))),
            and(&open, &not(&Bits::new(width, fixed))),
        )
    }

    fn call(&self, symbol: Symbol, argument: u32) -> u32 {
        let place = self.concrete.as_offset(argument).offset;
        let result = match (self.bytes)(symbol, place) {
            Some(byte) => {
                self.bytes_read.borrow_mut().push((symbol, place, byte));
                self.constant(Bits::new(8, byte.into()))
            }
            None => self.concrete.call(symbol, argument),
        };
        if self.is_open(argument) { self.with_open_bits(result, Bits::ones(symbol.width())) } else { result }
    }

    fn known(&self, word: u32) -> Option<Bits> {
        if self.is_open(word) { None } else { self.concrete.known(word) }
    }

    fn as_offset(&self, word: u32) -> Offset {
        if self.is_open(word) { Offset { base: Some(word), offset: 0 } } else { self.concrete.as_offset(word) }
    }

    fn is_exhausted(&self) -> bool {
        self.concrete.is_exhausted()
    }
}
