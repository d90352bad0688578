//! What it takes for a target's outcome to refine a source's.

mod calls;
mod cells;
mod coverage;
mod events;
mod footprint;
mod frame;
mod memory;
mod pieces;
mod registers;

use std::fmt;
use std::hash::{BuildHasher, Hash};

pub use cells::Cell;
use mirtv_ir::Name;
use rustc_hash::FxBuildHasher;

use crate::domain::Region;
use crate::key::mix;
use crate::machine::state::Kind;
use crate::value::either;
use crate::{Cuts, Doubt, Outcome, RESTS_ON_ACCURACY, Relation, Result, Side, Spot, Value, Variable, Word};

/// The target refines the source if, on every input, it is excused or no obligation is broken.
pub struct Refinement<'a> {
    pub obligations: Vec<Obligation<'a>>,
    /// Whether the source has undefined behaviour, the input cannot occur, or a loop has not ended.
    pub excused: Word<'a>,
    pub doubts: Vec<Doubt<'a>>,
    /// Whether the source makes a volatile access, or a call. That is observed, though it may define no bit.
    pub has_volatile_access: Word<'a>,
}

pub fn refinement<'a>(source: &Outcome<'a>, target: &Outcome<'a>) -> Result<Refinement<'a>> {
    demands(source, target, |pair, at_end| pair.final_memory(at_end))
}

/// The same for the outcomes of one piece. `relations` has one for each cut.
pub fn refinement_of_piece<'a>(
    source: &Outcome<'a>,
    target: &Outcome<'a>,
    cuts: &Cuts,
    relations: &[Relation],
) -> Result<Refinement<'a>> {
    demands(source, target, |pair, at_end| pair.arrivals(cuts, relations, at_end))
}

/// `of_state` adds the obligations on memory and on what else is handed on, given the condition that the source returns.
fn demands<'a>(
    source: &Outcome<'a>,
    target: &Outcome<'a>,
    of_state: impl FnOnce(&mut Pair<'_, 'a>, Word<'a>) -> Result<()>,
) -> Result<Refinement<'a>> {
    let truth = source.truth();
    let goes_on = !source.halts.when;
    // Some paths end in a call instead, or at a cut.
    let at_end = if source.is_piece || source.events.has_call() { source.events.returns(truth) } else { goes_on };
    let mut pair = Pair {
        source,
        target,
        obligations: Vec::new(),
        doubts: [&source.doubts[..], &target.doubts[..]].concat(),
        truth,
    };
    let is_undefined = goes_on & target.ub | target.plainly_excused;
    pair.forbid_at_any_time("no undefined behaviour", if fault!(TargetMayBeUndefined) { !truth } else { is_undefined });
    if source.inexact != target.inexact {
        pair.doubts.push(Doubt::new(RESTS_ON_ACCURACY, truth));
    }
    pair.doubts.extend(source.setting.doubt.map(|what| Doubt::new(what, truth)));
    if !at_end.is_known_zero() {
        pair.registers(at_end)?;
    }
    pair.events()?;
    of_state(&mut pair, at_end)?;
    pair.footprint()?;
    pair.stores_to_dead_slots();
    let excused =
        source.plainly_excused | source.impossible | target.impossible | source.unfinished | target.unfinished;
    let volatile = source.events.iter().filter(|event| matches!(event.kind, Kind::Volatile(_) | Kind::Call(_)));
    let has_volatile_access = volatile.fold(!truth, |any, event| any | event.guard);
    Ok(Refinement { obligations: pair.obligations, excused, doubts: pair.doubts, has_volatile_access })
}

/// Where `guard` holds, each bit that is defined in `expected` must be the same, and not poison, in `got`.
#[derive(Clone)]
pub struct Obligation<'a> {
    pub place: Place<'a>,
    pub guard: Word<'a>,
    pub expected: Value<'a>,
    pub got: Value<'a>,
    /// For reports, where the source and the target meet it, if an instruction does.
    pub spots: [Option<Spot>; 2],
}

impl<'a> Obligation<'a> {
    /// The bits that break the obligation.
    pub fn wrong_bits(&self) -> Word<'a> {
        let differing = self.expected.bits ^ self.got.bits;
        either(self.got.poison, self.got.undef).map_or(differing, |marked| differing | marked) & self.cared_bits()
    }

    /// The bits that the target must get right.
    pub fn cared_bits(&self) -> Word<'a> {
        self.expected.defined() & self.guard.repeat(self.expected.width())
    }
}

#[derive(Clone)]
#[non_exhaustive]
pub enum Place<'a> {
    /// A register that the source writes or returns.
    Register(Name),
    /// The bits of a unit that no such register covers.
    Untouched(Name),
    /// An operand of a sink or of a call.
    Sink(String),
    /// The bytes that a store of the source writes. For a stack slot, the address is an offset.
    Memory { region: Region, address: Word<'a> },
    /// A rule about what the target does, not what it computes.
    Behaviour(&'static str),
}

impl Place<'_> {
    /// Whether this is a result of the source.
    pub fn holds_bits(&self) -> bool {
        !matches!(self, Place::Behaviour(_) | Place::Untouched(_))
    }
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Place::Register(name) | Place::Untouched(name) => write!(f, "${name}"),
            Place::Sink(name) => f.write_str(name),
            Place::Memory { region, address } => {
                let address = address.known().map_or("?".to_owned(), |address| address.to_string());
                match region {
                    Region::Space(space) => write!(f, "p{space}[{address}]"),
                    Region::Object(_) => write!(f, "slot[{address}]"),
                }
            }
            Place::Behaviour(_) => f.write_str("behaviour"),
        }
    }
}

/// Two outcomes, and the obligations that have been found for them so far.
struct Pair<'o, 'a> {
    source: &'o Outcome<'a>,
    target: &'o Outcome<'a>,
    obligations: Vec<Obligation<'a>>,
    doubts: Vec<Doubt<'a>>,
    truth: Word<'a>,
}

/// What the target has for an obligation, and the same name for that in every domain.
struct Got<'a> {
    value: Value<'a>,
    key: u64,
}

impl<'a> Got<'a> {
    fn new(value: Value<'a>, name: impl Hash) -> Self {
        Got { value, key: mix(0, FxBuildHasher.hash_one(name)) }
    }

    /// For a register that holds a result. One that the return drops is demanded twice, at the return and among the
    /// registers. It must be the same arbitrary value in both, since a frozen poison may be just that.
    fn in_register(value: Value<'a>, name: &Name, width: u32) -> Self {
        Got::new(value, ("register", name, width))
    }
}

impl<'a> Pair<'_, 'a> {
    /// Demands that `broken` never holds.
    fn forbid(&mut self, rule: &'static str, broken: Word<'a>) {
        if !broken.is_known_zero() {
            let (place, expected) = (Place::Behaviour(rule), (!self.truth).into());
            self.obligations.push(Obligation {
                place,
                guard: self.truth,
                expected,
                got: broken.into(),
                spots: [None; 2],
            });
        }
    }

    /// For what the target may well be right to do, though that cannot be shown.
    fn refuse(&mut self, what: &'static str, when: Word<'a>) {
        self.forbid(what, when);
        self.doubts.push(Doubt::new(what, when));
    }

    /// Says where the obligations arise that `add` adds.
    fn at(&mut self, spots: [Option<Spot>; 2], add: impl FnOnce(&mut Self)) {
        let first = self.obligations.len();
        add(self);
        self.obligations[first..].iter_mut().for_each(|obligation| obligation.spots = spots);
    }

    /// For a rule that is broken at no known time. Where the source halts, that may be too late to matter.
    fn forbid_at_any_time(&mut self, rule: &'static str, broken: Word<'a>) {
        self.forbid(rule, broken);
        let when = self.source.halts.when & broken;
        if !when.is_known_zero() {
            self.doubts.push(Doubt::new("what the target does on the way to the source's `unreachable`", when));
        }
    }

    /// Compares on the source's width. Being observed is a use, so undef in a target takes an arbitrary value.
    fn require(&mut self, place: Place<'a>, guard: Word<'a>, expected: Value<'a>, Got { value, key }: Got<'a>) {
        let width = expected.width();
        let mut got = match width.saturating_sub(value.width()) {
            0 => value.slice(0, width),
            missing => Value::concat(&[value, Value::undefined(self.truth.number(missing, 0))]),
        };
        // Marks that the source has too lie only on bits that do not count.
        let is_shared = |ours: Option<Word>, theirs: Option<Word>| ours.map(Word::id) == theirs.map(Word::id);
        got.undef = got.undef.filter(|_| !is_shared(expected.undef, got.undef));
        got.poison = got.poison.filter(|_| !is_shared(expected.poison, got.poison));
        if let Some(undef) = got.undef.filter(|_| self.target.side != Side::Source) {
            let arbitrary = self.truth.variable(Variable::Arbitrary(key), width);
            got = Value { bits: got.bits & !undef | arbitrary & undef, undef: None, ..got };
        }
        self.obligations.push(Obligation { place, guard, expected, got, spots: [None; 2] });
    }
}
