//! What the wave does to registers while this lane waits.
//!
//! The blocks are interpreted on what is known of each register in terms of the time when the lane began to wait. The lane's
//! bit of the active lanes is 0 throughout, which is what makes `(old & ~exec) | (new & exec)` keep its bit of `old`.

use mirtv_ir::target::Bank;
use mirtv_ir::{Op, Operand, RegFlags, RegOperand, VReg};
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{Code, Line};
use super::regions::DivergentRegion;
use super::{Fate, Fates};
use crate::isa::LaneRole;
use crate::setting::text::{is_ambient, whole_vreg};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Held {
    /// No way to its definition has been followed yet.
    Unseen,
    Number(i64),
    /// What that register held when the lane began to wait.
    Old(VReg),
    /// This lane's bit is known, and the others are not.
    Bit(bool),
    BitOfOld(VReg),
    Unknown,
}

impl Held {
    fn own_bit(self) -> Held {
        match self {
            Held::Number(number @ (0 | -1)) => Held::Bit(number != 0),
            Held::Number(_) => Held::Unknown,
            Held::Old(vreg) => Held::BitOfOld(vreg),
            _ => self,
        }
    }

    fn meet(self, other: Held) -> Held {
        match (self, other) {
            (Held::Unseen, only) | (only, Held::Unseen) => only,
            _ if self == other => self,
            _ if self.own_bit() == other.own_bit() => self.own_bit(),
            _ => Held::Unknown,
        }
    }

    /// This lane's bit of some logic on two masks.
    fn combined(self, logic: fn(bool, bool) -> bool, other: Held) -> Held {
        let of_one = |unknown: Held, results: [bool; 2]| match results {
            [false, true] => unknown,
            [if_clear, if_set] if if_clear == if_set => Held::Bit(if_set),
            _ => Held::Unknown,
        };
        match (self.own_bit(), other.own_bit()) {
            (Held::Unseen, _) | (_, Held::Unseen) => Held::Unseen,
            (Held::Bit(a), Held::Bit(b)) => Held::Bit(logic(a, b)),
            (Held::Bit(a), b) => of_one(b, [false, true].map(|b| logic(a, b))),
            (a, Held::Bit(b)) => of_one(a, [false, true].map(|a| logic(a, b))),
            _ => Held::Unknown,
        }
    }

    /// What has become of a register that holds this, where the lane's own path says `expected`.
    fn fate(self, expected: Held) -> Option<Fate> {
        match self.meet(expected) {
            Held::Unknown => Some(Fate::Lost),
            both => (both != expected).then_some(Fate::OwnBit),
        }
    }
}

const WAKES_TOO_EARLY: &str = "a mask that may wake a lane before its turn";

/// A lane that is inactive when the function starts must stay so.
pub(super) fn check_idle_lane(code: &Code) -> Result<(), &'static str> {
    let is_needed = code.lines.iter().any(|line| line.role.woken().is_some());
    if is_needed { Waiting::run(code, &code.cfg.order().iter().copied().collect(), None).map(drop) } else { Ok(()) }
}

/// Fails unless a lane that waits for the region is woken at its join, and no earlier.
pub(super) fn add_fates(
    code: &Code,
    region: &DivergentRegion,
    shared: &FxHashSet<VReg>,
    fates: &mut Fates,
) -> Result<(), &'static str> {
    let waiting = Waiting::run(code, &region.blocks, Some(region))?;
    if !region.wakers(code).into_iter().any(|line| waiting.wakes(line, region)) {
        return Err("lanes that are not woken where they wait");
    }
    let mut note = |line: Line, reg: &RegOperand, fate: Option<Fate>| {
        if let Some((vreg, fate)) = reg.vreg().zip(fate) {
            let known = fates.entry((line.index, vreg)).or_insert(fate);
            *known = fate.max(*known);
        }
    };
    let of_later_use = |reg: &RegOperand| match reg.vreg().filter(|&vreg| waiting.is_rewritten(vreg))? {
        vreg if shared.contains(&vreg) => waiting.given(vreg).fate(waiting.old_register(vreg)),
        _ => Some(Fate::Scattered),
    };
    for line in code.in_order() {
        if !line.inst.is_phi() {
            let uses = line.inst.reads().filter(|_| !region.blocks.contains(&line.block));
            uses.for_each(|reg| note(line, reg, of_later_use(reg)));
            continue;
        }
        let is_shared = line.inst.defs.iter().filter_map(RegOperand::vreg).any(|vreg| shared.contains(&vreg));
        for (reg, from) in code.arms(line.inst) {
            let is_own_edge = line.block == region.join && from == region.branch;
            if is_own_edge && is_shared {
                note(line, reg, waiting.at_join(line, region).fate(waiting.old(reg)).filter(|_| !is_undef(code, reg)));
            } else if line.block == region.join && !is_shared {
                // The copy for a lane's own phi is made before the lane waits.
                note(line, reg, Some(Fate::Scattered));
            } else if !region.blocks.contains(&from) {
                note(line, reg, of_later_use(reg));
            }
        }
    }
    Ok(())
}

fn is_undef(code: &Code, reg: &RegOperand) -> bool {
    let definition = reg.vreg().and_then(|vreg| code.definition(vreg));
    matches!(definition.and_then(|line| line.inst.op()), Some(Op::ImplicitDef | Op::MachineImplicitDef))
}

struct Waiting<'c, 'f> {
    code: &'c Code<'f>,
    blocks: &'c FxHashSet<usize>,
    /// `None` for a lane that waits from the function's start.
    region: Option<&'c DivergentRegion>,
    /// What the instructions of those blocks may give.
    given: FxHashMap<VReg, Held>,
}

impl<'c, 'f> Waiting<'c, 'f> {
    fn run(
        code: &'c Code<'f>,
        blocks: &'c FxHashSet<usize>,
        region: Option<&'c DivergentRegion>,
    ) -> Result<Self, &'static str> {
        let mut waiting = Waiting { code, blocks, region, given: FxHashMap::default() };
        let lines = Vec::from_iter(code.in_order().filter(|line| blocks.contains(&line.block)));
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &line in &lines {
                for (position, vreg) in line.inst.writes().enumerate().filter_map(|(at, def)| Some((at, def.vreg()?))) {
                    let held = waiting.result(line, position, vreg).meet(waiting.given(vreg));
                    has_changed |= waiting.given.insert(vreg, held) != Some(held);
                }
            }
        }
        let wakes =
            |line: &Line| line.role.woken().is_some_and(|it| waiting.operand(*line, it).own_bit() != Held::Bit(false));
        if lines.iter().any(wakes) && !fault!(LanesWakeInTurn) { Err(WAKES_TOO_EARLY) } else { Ok(waiting) }
    }

    fn is_rewritten(&self, vreg: VReg) -> bool {
        self.code.definition(vreg).is_some_and(|line| self.blocks.contains(&line.block))
    }

    fn given(&self, vreg: VReg) -> Held {
        self.given.get(&vreg).copied().unwrap_or(Held::Unseen)
    }

    fn old(&self, reg: &RegOperand) -> Held {
        whole_vreg(reg).map_or(Held::Unknown, |vreg| self.old_register(vreg))
    }

    /// By way of the copies that it comes from, so that each value has one name.
    fn old_register(&self, mut vreg: VReg) -> Held {
        for _ in &self.code.lines {
            let Some(line) = self.code.definition(vreg) else { break };
            match self.moved(line, vreg) {
                Some(Moved::Number(number)) => return Held::Number(number),
                Some(Moved::Register(from)) => vreg = from,
                None => break,
            }
        }
        Held::Old(vreg)
    }

    fn moved(&self, Line { inst, role, .. }: Line, to: VReg) -> Option<Moved> {
        let is_move = matches!(inst.op(), Some(Op::Copy | Op::Constant)) || matches!(role, LaneRole::Move);
        match inst.explicit().first().filter(|_| is_move && inst.defs.iter().all(|def| def.sub.is_none()))? {
            Operand::Imm(number) => Some(Moved::Number(*number)),
            Operand::Const { value, .. } => i64::try_from(value).ok().map(Moved::Number),
            Operand::Reg(from) => {
                let is_per_lane = |reg: &RegOperand| self.code.bank(reg) == Some(Bank::PerLane);
                let is_boolean = |reg: &RegOperand| self.code.bank(reg) == Some(Bank::LaneBit);
                let (ours, theirs) = (&to.into(), whole_vreg(from)?);
                let fits = self.code.width(to) == self.code.width(theirs) || is_boolean(ours) && is_boolean(from);
                (fits && !is_per_lane(ours) && !is_per_lane(from)).then_some(Moved::Register(theirs))
            }
            _ => None,
        }
    }

    /// What a use in the region, or at its end, may find.
    fn current(&self, reg: &RegOperand) -> Held {
        let Some(vreg) = whole_vreg(reg) else {
            let is_all = self.code.pieces(reg).iter().filter_map(|piece| piece.bits()).sum::<u32>() >= self.code.lanes;
            return if self.code.names_active_lanes(reg) && is_all { Held::Bit(false) } else { Held::Unknown };
        };
        let Some(line) = self.code.definition(vreg).filter(|_| self.is_rewritten(vreg)) else {
            return self.old_register(vreg);
        };
        let is_passed =
            |region: &DivergentRegion| line.block != region.start && self.code.cfg.dominates(line.block, region.start);
        if self.region.is_some_and(is_passed) {
            self.given(vreg).meet(self.old_register(vreg))
        } else {
            self.given(vreg)
        }
    }

    fn operand(&self, line: Line, index: usize) -> Held {
        match line.inst.operands.get(index) {
            Some(Operand::Reg(reg)) => self.current(reg),
            Some(Operand::Imm(number)) => Held::Number(*number),
            _ => Held::Unknown,
        }
    }

    fn result(&self, line: Line, position: usize, vreg: VReg) -> Held {
        match (line.role, self.moved(line, vreg)) {
            _ if line.inst.is_phi() => self.received(line, self.region.filter(|it| it.start == line.block)),
            (_, Some(Moved::Number(number))) => Held::Number(number),
            (_, Some(Moved::Register(from))) => self.current(&from.into()),
            (LaneRole::Masks { result, .. }, _) if result == Some(position) => Held::Bit(false),
            (LaneRole::Suspends { .. }, _) => Held::Bit(false),
            (LaneRole::Breaks { mask, .. }, _) => self.operand(line, mask).own_bit(),
            _ if self.is_repeated(line) => self.old_register(vreg),
            (LaneRole::Logic(logic), _) if self.code.width(vreg).is_some_and(|it| it == 1 || it == self.code.lanes) => {
                let last = line.inst.explicit().len().saturating_sub(1);
                self.operand(line, 0).combined(logic, self.operand(line, last))
            }
            _ => Held::Unknown,
        }
    }

    /// Whether it has run before the lane began to wait, and computes the same again.
    fn is_repeated(&self, Line { inst, block, role, .. }: Line) -> bool {
        let is_same = |reg: &RegOperand| match reg.vreg() {
            Some(vreg) => {
                let is_for_all = self.code.bank(reg) == Some(Bank::Uniform) && !reg.flags.contains(RegFlags::UNDEF);
                is_for_all && self.current(&vreg.into()).fate(self.old_register(vreg)).is_none()
            }
            None => is_ambient(&reg.reg, self.code.description) && !self.code.names_active_lanes(reg),
        };
        let has_run = self.region.is_some_and(|region| self.code.cfg.dominates(block, region.branch));
        has_run
            && inst.memory.is_empty()
            && !matches!(role, LaneRole::Own | LaneRole::Gathers)
            && inst.reads().all(is_same)
    }

    /// What a phi gets from the blocks of the region, and straight from the branch of `entered`.
    fn received(&self, phi: Line, entered: Option<&DivergentRegion>) -> Held {
        self.code.arms(phi.inst).fold(Held::Unseen, |all, (reg, from)| {
            let first = if entered.is_some_and(|region| region.branch == from) { self.old(reg) } else { Held::Unseen };
            all.meet(first).meet(if self.blocks.contains(&from) { self.current(reg) } else { Held::Unseen })
        })
    }

    fn at_join(&self, phi: Line, region: &DivergentRegion) -> Held {
        if fault!(WaitingChangesNothing) {
            return Held::Unseen;
        }
        self.received(phi, Some(region))
    }

    /// Whether an instruction of the join has this lane in its mask.
    fn wakes(&self, line: Line, region: &DivergentRegion) -> bool {
        let Some(mut vreg) = line.role.woken().and_then(|index| whole_vreg(line.inst.operands.get(index)?.reg()?))
        else {
            return false;
        };
        let held = loop {
            match self.code.definition(vreg).filter(|it| it.block == region.join) {
                Some(phi) if phi.inst.is_phi() => break self.received(phi, Some(region)),
                Some(copy) => match self.moved(copy, vreg) {
                    Some(Moved::Register(from)) => vreg = from,
                    _ => return false,
                },
                None => break self.given(vreg).meet(self.old_register(vreg)),
            }
        };
        held != Held::Unknown && held.own_bit() == self.old_register(region.mask).own_bit()
    }
}

enum Moved {
    Number(i64),
    Register(VReg),
}
