//! Guesses which places of the two functions go together.
//!
//! More cuts make smaller problems, but hold only if the passes have kept more of the blocks. So there are several guesses,
//! the finest first. None goes by a block's number.

use mirtv_ir::target::{Control, File, Registers};
use mirtv_ir::{BlockId, Cfg, Function, Inst, Name, Opcode, Operand};
use mirtv_semantics::{Cuts, Position};
use rustc_hash::{FxHashMap, FxHashSet};

/// A block of the source and one of the target, by their places in `Function::blocks`.
type Blocks = Vec<[usize; 2]>;

/// The source and the target, in that order.
pub(super) struct Cfgs<'f> {
    functions: [&'f Function; 2],
    cfgs: [Cfg; 2],
}

impl<'f> Cfgs<'f> {
    pub(super) fn new(source: &'f Function, target: &'f Function) -> Self {
        Cfgs { functions: [source, target], cfgs: [source, target].map(Cfg::new) }
    }

    /// The guesses that need only the text.
    pub(super) fn by_text(&self) -> impl Iterator<Item = Vec<[Position; 2]>> {
        let is_join =
            |cfg: &Cfg, block: usize| cfg.predecessors(block).iter().filter(|&&it| cfg.rank(it).is_some()).count() > 1;
        let ways: [&dyn Fn() -> Option<Blocks>; 4] = [
            &|| self.by_layout(),
            &|| self.by_label(),
            &|| self.in_order(|cfg, block| is_join(cfg, block) || is_header(cfg, block)),
            &|| self.in_order(is_header),
        ];
        Vec::from_iter(ways.into_iter().filter_map(|way| self.completed(way()?))).into_iter()
    }

    /// Pairs the headers of loops as runs of both functions on one input enter them, and the others in order.
    pub(super) fn by_runs(&self, runs: &[[Vec<BlockId>; 2]]) -> Option<Vec<[Position; 2]>> {
        let mut pairs: Blocks = Vec::new();
        for paths in runs {
            let [ours, theirs] = [0, 1].map(|side| {
                let cfg = &self.cfgs[side];
                paths[side].iter().filter_map(|&id| cfg.position(id)).filter(|&block| is_header(cfg, block))
            });
            for pair in ours.zip(theirs).map(<[usize; 2]>::from) {
                if !pairs.iter().any(|known| known[0] == pair[0] || known[1] == pair[1]) {
                    pairs.push(pair);
                }
            }
        }
        let [ours, theirs] = [0, 1].map(|side| {
            let (cfg, is_new) = (&self.cfgs[side], |block| pairs.iter().all(|pair| pair[side] != block));
            Vec::from_iter(cfg.order().iter().copied().filter(|&block| is_header(cfg, block) && is_new(block)))
        });
        pairs.extend(ours.into_iter().zip(theirs).map(<[usize; 2]>::from));
        self.completed(pairs)
    }

    /// With the calls, and with the blocks where paths from several cuts meet, as far as both functions have those.
    fn completed(&self, mut blocks: Blocks) -> Option<Vec<[Position; 2]>> {
        blocks.retain(|&pair| !self.inherits_flags(pair));
        loop {
            let pairs = self.with_calls(blocks.clone())?;
            let lacking = |side: usize| Cuts::lacking(self.functions[side], pairs.iter().map(|pair| pair[side]));
            let is_complete = blocks.len() == self.cfgs[0].order().len();
            let both = if is_complete { None } else { lacking(0).zip(lacking(1)) };
            let Some(both) = both else { return Some(pairs) };
            blocks.push(both.into());
        }
    }

    /// Whether the target's block reads what the one before it has compared. No invariant can say what those flags hold.
    fn inherits_flags(&self, [ours, theirs]: [usize; 2]) -> bool {
        let ([source, target], registers) = (self.functions, Registers::of(&self.functions[1].target));
        let is_flags = |name: &&Name| registers.file_of_unit(name) == Some(File::Special);
        let mut flags = target.blocks[theirs].liveins.iter().filter(is_flags);
        self.cfgs[1].predecessors(theirs).len() == 1 && flags.any(|name| !source.blocks[ours].liveins.contains(name))
    }

    /// Whether neither function has a store or a call on the ways to these places from the blocks that dominate them.
    pub(super) fn is_quiet_before(&self, places: [Position; 2]) -> bool {
        (0..2).all(|side| {
            let (function, cfg, Position { block, offset }) = (self.functions[side], &self.cfgs[side], places[side]);
            let mut waiting = cfg.predecessors(block).to_vec();
            let mut seen = FxHashSet::default();
            while let Some(before) = waiting.pop() {
                if (before == block || !cfg.dominates(before, block)) && seen.insert(before) {
                    waiting.extend(cfg.predecessors(before));
                }
            }
            let changes = |inst: &Inst| {
                inst.memory.iter().any(|it| it.store)
                    || calls_out(function, inst)
                    || inst.opcode.name().starts_with("LIFETIME_")
            };
            offset == 0 && !seen.iter().any(|&it| function.blocks[it].insts.iter().any(changes))
        })
    }

    /// Every block, if the two graphs are the same but for their numbers.
    fn by_layout(&self) -> Option<Blocks> {
        let [ours, theirs] = &self.cfgs;
        let adds_no_edge =
            |&block: &usize| theirs.successors(block).iter().all(|it| ours.successors(block).contains(it));
        let is_same =
            self.functions[0].blocks.len() == self.functions[1].blocks.len() && ours.order().iter().all(adds_no_edge);
        is_same.then(|| {
            ours.order().iter().filter(|&&block| theirs.rank(block).is_some()).map(|&block| [block; 2]).collect()
        })
    }

    /// The first of the blocks that come from each block of the IR.
    fn by_label(&self) -> Option<Blocks> {
        let [ours, theirs] = [0, 1].map(|side| {
            let labelled = self.cfgs[side].order().iter().rev().filter_map(|&block| {
                let mut words = self.functions[side].blocks[block].label.split([' ', '(', ')', ',']);
                Some((words.find(|word| word.starts_with('.') || word.starts_with("%ir-block."))?, block))
            });
            FxHashMap::from_iter(labelled)
        });
        let pairs: Blocks = ours.into_iter().filter_map(|(label, block)| Some([block, *theirs.get(label)?])).collect();
        (!pairs.is_empty()).then_some(pairs)
    }

    fn in_order(&self, is_wanted: impl Fn(&Cfg, usize) -> bool) -> Option<Blocks> {
        let wanted = |cfg: &Cfg| Vec::from_iter(cfg.order().iter().copied().filter(|&block| is_wanted(cfg, block)));
        let [ours, theirs] = self.cfgs.each_ref().map(wanted);
        (ours.len() == theirs.len()).then(|| ours.into_iter().zip(theirs).map(<[usize; 2]>::from).collect())
    }

    /// The starts of the blocks, and the places after the calls, in the source's order.
    fn with_calls(&self, mut blocks: Blocks) -> Option<Vec<[Position; 2]>> {
        // The entry is a cut in any case.
        blocks.retain(|&pair| pair != [0, 0] || self.cfgs.iter().any(|cfg| is_header(cfg, 0)));
        blocks.sort_by_key(|pair| self.cfgs[0].rank(pair[0]));
        let [mut ours, theirs] = [0, 1].map(|side| self.calls(side, &blocks));
        if ours.len() > theirs.len() {
            ours.retain(|&after| !self.may_have_become_tail_call(after));
        }
        let starts = blocks.iter().map(|pair| pair.map(|block| Position { block, offset: 0 }));
        let mut pairs: Vec<[Position; 2]> = starts.chain(ours.iter().zip(&theirs).map(|(&a, &b)| [a, b])).collect();
        pairs.sort_by_key(|[ours, _]| (self.cfgs[0].rank(ours.block), ours.offset));
        (ours.len() == theirs.len()).then_some(pairs)
    }

    /// Whether the source's call before that place is its last, and the target has a tail call of the same callee.
    fn may_have_become_tail_call(&self, after: Position) -> bool {
        let [source, target] = self.functions;
        let (before, rest) = source.blocks[after.block].insts.split_at(after.offset);
        let is_last = rest.last().is_some_and(Inst::is_return)
            && rest.iter().all(|inst| inst.memory.is_empty() && !calls_out(source, inst));
        let is_tail_call =
            |inst: &&Inst| matches!(target.target.description().control(inst.opcode.name()), Some(Control::TailCall));
        let callee = before.last().and_then(named_callee);
        is_last && target.insts().filter(is_tail_call).any(|inst| named_callee(inst) == callee)
    }

    /// The places after the instructions that may call out, by the paired block that they follow.
    fn calls(&self, side: usize, paired: &Blocks) -> Vec<Position> {
        let (function, cfg) = (self.functions[side], &self.cfgs[side]);
        let mut owners: FxHashMap<usize, usize> =
            paired.iter().zip(1..).map(|(pair, number)| (pair[side], number)).collect();
        let in_source = FxHashSet::from_iter(self.functions[0].insts().filter_map(runtime_callee));
        let mut found = Vec::new();
        for &block in cfg.order() {
            let inherited = cfg.predecessors(block).iter().filter_map(|before| owners.get(before)).max().copied();
            let owner = *owners.entry(block).or_insert(inherited.unwrap_or(0));
            let calls = (1..).zip(&function.blocks[block].insts).filter(|(_, inst)| calls_out(function, inst));
            // The legalizer's calls stand for opcodes.
            let calls = calls.filter(|(_, inst)| {
                runtime_callee(inst).is_none_or(|name| in_source.contains(name) || name.contains("__aarch64_"))
            });
            found.extend(calls.map(|(offset, _)| (owner, Position { block, offset })));
        }
        found.sort_by_key(|&(owner, _)| owner);
        found.into_iter().map(|(_, position)| position).collect()
    }
}

pub(crate) fn have_same_graph(source: &Function, target: &Function) -> bool {
    Cfgs::new(source, target).by_layout().is_some()
}

fn is_header(cfg: &Cfg, block: usize) -> bool {
    cfg.predecessors(block).iter().any(|&before| cfg.rank(before) >= cfg.rank(block))
}

fn calls_out(function: &Function, inst: &Inst) -> bool {
    let description = function.target.description();
    let is_call = |name: &str| matches!(description.control(name), Some(Control::Call));
    let is_event = |name: &str| description.is_fence(name) || description.is_trap(name);
    matches!(&inst.opcode, Opcode::Other(name) if is_call(name) || is_event(name))
        || description.is_barrier(inst)
        || inst.memory.iter().any(|operand| operand.atomic.is_some())
}

fn named_callee(call: &Inst) -> Option<Operand> {
    let symbol = call.operands.first()?.without_target_flags();
    matches!(symbol, Operand::Global { .. }).then_some(symbol)
}

fn runtime_callee(inst: &Inst) -> Option<&str> {
    let Some(Operand::Other(text)) = inst.operands.first() else { return None };
    Some(text.split_once('&')?.1)
}
