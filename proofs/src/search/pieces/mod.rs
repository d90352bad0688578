//! The search for a proof piece by piece: where to cut, what holds at each cut, and how to state each piece.

mod cuts;
mod piece;
mod relations;
mod shapes;

use mirtv_ir::target::Registers;
use mirtv_ir::{Function, Type};
use mirtv_semantics::{Cut, Cuts, Halt, PhiShape, Position, Side};

use crate::kernel::{Proof, Prover, by_induction};
use crate::pair::Pair;
use crate::runs::trial::Trace;
use crate::stop::Stop;
use crate::terms::Terms;
use cuts::Cfgs;
pub(crate) use cuts::have_same_graph;
use piece::{Ending, Knowledge, Pieces};
use relations::Sighting;

/// How often an induction starts again with a better guess.
const GUESSES: usize = 6;
const UNPAIRED: &str = "the loops or the calls could not be paired";

pub(crate) enum Progress {
    /// `has_result` says whether the source is seen to have a defined result.
    Proved {
        proof: Proof,
        has_result: bool,
    },
    /// The piece that starts at this place of the source is not proved.
    Stuck(Position),
    /// The same, and it is not refuted either.
    TooHard(Position),
    /// The same, as the target makes poison of its own undef there.
    Poisons(Position),
    CannotCut(&'static str),
    OutOfTime,
}

pub(crate) struct PieceSearch<'s, 'p> {
    pub pair: Pair<'s>,
    pub terms: &'s dyn Fn() -> Terms,
    pub prover: &'s dyn Fn() -> Prover<'p>,
    pub tried: &'s mut usize,
}

impl PieceSearch<'_, '_> {
    /// The finest cuts, and the guesses that the text suggests.
    pub(crate) fn quick(&mut self) -> Result<Progress, Stop> {
        let cfgs = Cfgs::new(self.pair.source, self.pair.target);
        let mut why = UNPAIRED;
        for pairs in cfgs.by_text() {
            match Cuts::new(self.pair.setting, self.pair.source, self.pair.target, &pairs) {
                Ok(cuts) => {
                    let widths = |function| phi_bits(function).sum::<u32>();
                    let is_extended = widths(self.pair.target) > widths(self.pair.source);
                    let shapes = if is_extended { self.shapes(&cuts)? } else { Vec::new() };
                    return self.prove_at(&cuts, &mut Knowledge { shapes, ..Knowledge::default() }, false);
                }
                Err(Halt::CannotCut(reason)) => why = reason,
                Err(halt) => return Err(halt.into()),
            }
        }
        Ok(Progress::CannotCut(why))
    }

    /// Each way to cut, with all that `runs` of both functions suggest. Only the first tells where it is stuck.
    pub(crate) fn thorough(&mut self, runs: &[[Trace; 2]], tries_coarser: bool) -> Result<Progress, Stop> {
        let cfgs = Cfgs::new(self.pair.source, self.pair.target);
        let paths = Vec::from_iter(runs.iter().map(|run| run.each_ref().map(|trace| trace.path.clone())));
        let mut first = None;
        let mut done = Vec::new();
        for pairs in cfgs.by_text().chain(cfgs.by_runs(&paths)) {
            if done.contains(&pairs) || !done.is_empty() && !tries_coarser {
                continue;
            }
            let progress = match Cuts::new(self.pair.setting, self.pair.source, self.pair.target, &pairs) {
                Ok(cuts) => {
                    done.push(pairs);
                    self.with_runs(&cuts, runs)?
                }
                Err(Halt::CannotCut(why)) => Progress::CannotCut(why),
                Err(halt) => return Err(halt.into()),
            };
            match (&progress, &first) {
                (Progress::Proved { .. } | Progress::TooHard(_), _) => return Ok(progress),
                (_, None) | (Progress::Stuck(_), Some(Progress::CannotCut(_))) => first = Some(progress),
                _ => {}
            }
        }
        Ok(first.unwrap_or(Progress::CannotCut(UNPAIRED)))
    }

    fn with_runs(&mut self, cuts: &Cuts, runs: &[[Trace; 2]]) -> Result<Progress, Stop> {
        let mut knowledge = Knowledge::default();
        for cut in cuts.all() {
            let [ours, theirs] = [Side::Source, self.pair.side].map(|side| cuts.position(side, cut));
            let sighting = |[source, target]: &[Trace; 2]| {
                let target = target.phis.get(&theirs.block)?.iter().map(|[bits, _]| bits.clone()).collect();
                Some(Sighting { source: source.phis.get(&ours.block)?.clone(), target })
            };
            knowledge.sightings.insert(cut, runs.iter().filter(|_| ours.offset == 0).filter_map(sighting).collect());
        }
        knowledge.shapes = self.shapes(cuts)?;
        let cfgs = Cfgs::new(self.pair.source, self.pair.target);
        let is_quiet =
            |&cut: &Cut| cfgs.is_quiet_before([Side::Source, self.pair.side].map(|side| cuts.position(side, cut)));
        knowledge.quiet = cuts.all().filter(is_quiet).collect();
        self.prove_at(cuts, &mut knowledge, true)
    }

    /// What stops the guess stops the proof too, which then tells why.
    fn shapes(&self, cuts: &Cuts) -> Result<Vec<Vec<PhiShape>>, Halt> {
        match shapes::guess(self.pair, &(self.terms)(), cuts) {
            Err(Halt::CannotCut(_) | Halt::Unsupported(_)) => Ok(Vec::new()),
            shapes => shapes,
        }
    }

    /// Inductions at these cuts, until one ends with no better guess.
    fn prove_at(&mut self, cuts: &Cuts, knowledge: &mut Knowledge, is_thorough: bool) -> Result<Progress, Stop> {
        for _ in 0..GUESSES {
            let terms = (self.terms)();
            let pair = self.pair;
            let tried = &mut *self.tried;
            let prover = (self.prover)();
            let budget = prover.solver.budget;
            let ending = by_induction(pair, &terms, cuts, prover, |induction| {
                Pieces {
                    induction,
                    pair,
                    cuts,
                    knowledge,
                    tried,
                    budget,
                    of_target: Default::default(),
                    in_registers: Default::default(),
                    is_thorough,
                }
                .prove_all()
            });
            match ending {
                Ok(Ending::Proved { proof, has_result }) => return Ok(Progress::Proved { proof, has_result }),
                Ok(Ending::Stuck(cut)) => return Ok(Progress::Stuck(cuts.position(Side::Source, cut))),
                Ok(Ending::TooHard(cut)) => return Ok(Progress::TooHard(cuts.position(Side::Source, cut))),
                Ok(Ending::Poisons(cut)) => return Ok(Progress::Poisons(cuts.position(Side::Source, cut))),
                Ok(Ending::Misguessed) => {}
                Err(Stop::Halt(Halt::CannotCut(why))) => return Ok(Progress::CannotCut(why)),
                Err(stop) => return Err(stop),
            }
        }
        Ok(Progress::CannotCut("no invariant was found"))
    }
}

fn phi_bits(function: &Function) -> impl Iterator<Item = u32> {
    let (phis, registers) = (function.insts().filter(|inst| inst.is_phi()), Registers::of(&function.target));
    phis.filter_map(move |phi| {
        let info = function.reg(phi.defs.first()?.vreg()?);
        info.ty.map(Type::bits).or_else(|| registers.class(info.class.as_deref()?, 1)?.1)
    })
}
