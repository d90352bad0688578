//! What the text of a function says of its wave: where lanes part and meet again, and what that does to registers.
//!
//! The machine follows one lane along its own path. The wave also runs the blocks that this lane passes by, while the lane
//! waits: vector instructions then leave it alone, and scalar ones do not. This module finds what those may change, so that
//! the lane's own path is all that need be run.

mod code;
mod divergence;
mod masks;
mod paths;
mod regions;
mod waiting;

use code::Code;
use mirtv_ir::target::{Description, Registers};
use mirtv_ir::{Function, VReg};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::isa::{Isa, LaneRole};

#[derive(Default)]
pub(crate) struct Wave {
    /// Why a lane's own path does not tell what the wave does with it.
    pub flaw: Option<&'static str>,
    /// For a block that makes lanes wait, the block at which they do.
    pub waits_at: FxHashMap<usize, usize>,
    /// Whether a value goes from lane to lane, or lanes part.
    pub has_interplay: bool,
    /// Whether an instruction is there to hand a value from lane to lane.
    pub gathers: bool,
    /// The instructions that only some of the function's lanes may run, by their indices.
    partial: FxHashSet<usize>,
    /// Those that read what only some lanes may have written to a physical register or to memory.
    scattered_reads: FxHashSet<usize>,
    /// The blocks of each region.
    regions: Vec<FxHashSet<usize>>,
    fates: Fates,
    divergent: FxHashSet<VReg>,
    masks: masks::Masks,
    /// The registers that the wave writes for all its lanes, the waiting ones too.
    shared: FxHashSet<VReg>,
}

/// For the use of a register by the instruction of an index.
type Fates = FxHashMap<(usize, VReg), Fate>;

/// What has become of a register while this lane waited. Later ones say more.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fate {
    /// Each lane has kept its own value, but they come from different paths or trips.
    Scattered,
    /// This lane's bit of a mask is as it was.
    OwnBit,
    Lost,
}

impl Wave {
    pub(super) fn of(
        function: &Function,
        isa: &dyn Isa,
        registers: Registers,
        description: &'static Description,
    ) -> Wave {
        if isa.lanes() == 1 {
            return Wave::default();
        }
        let roles = Vec::from_iter(function.insts().map(|inst| isa.lane_role(inst)));
        let gathers = roles.iter().any(|role| matches!(role, LaneRole::Gathers));
        let controls = roles.iter().any(|role| matches!(role, LaneRole::Suspends { .. } | LaneRole::Resumes { .. }));
        let mut wave = Wave { gathers, has_interplay: gathers || controls, ..Wave::default() };
        if !controls && function.blocks.len() <= 1 && !function.insts().any(|inst| inst.is_phi()) {
            return wave;
        }
        let code = Code::new(function, roles, isa, registers, description);
        wave.masks = masks::Masks::of(&code);
        wave.shared = wave.masks.shared_registers(&code);
        wave.flaw = wave.follow_waits(&code).err();
        wave.find_divergence(&code);
        wave.find_scattered_reads(&code);
        wave
    }

    fn follow_waits(&mut self, code: &Code) -> Result<(), &'static str> {
        let regions = regions::of(code)?;
        self.waits_at = regions.iter().map(|region| (region.branch, region.join)).collect();
        self.regions = regions.iter().map(|region| region.blocks.clone()).collect();
        waiting::check_idle_lane(code)?;
        regions::check_changeovers(code, &regions)?;
        for region in &regions {
            self.partial.extend(region.blocks.iter().flat_map(|&block| code.indices(block)));
            region.check(code)?;
            waiting::add_fates(code, region, &self.shared, &mut self.fates)?;
        }
        Ok(())
    }

    pub(crate) fn is_partial(&self, inst: usize) -> bool {
        self.partial.contains(&inst)
    }

    pub(crate) fn reads_scattered(&self, inst: usize) -> bool {
        self.scattered_reads.contains(&inst)
    }

    /// On the way between two blocks, how many regions are left, and how many the second is in.
    pub(crate) fn regions_left(&self, from: usize, to: usize) -> [usize; 2] {
        let left = self.regions.iter().filter(|blocks| blocks.contains(&from) && !blocks.contains(&to));
        [left.count(), self.regions.iter().filter(|blocks| blocks.contains(&to)).count()]
    }

    pub(crate) fn fate(&self, inst: usize, vreg: VReg) -> Option<Fate> {
        self.fates.get(&(inst, vreg)).copied()
    }

    /// Whether active lanes may disagree on it, or for a mask, on their bits. It is known only where there are phis.
    pub(crate) fn is_divergent(&self, vreg: VReg) -> bool {
        self.divergent.contains(&vreg)
    }

    pub(crate) fn is_shared(&self, vreg: VReg) -> bool {
        self.shared.contains(&vreg)
    }

    /// Whether some lane takes its own bit of it.
    pub(crate) fn is_used_as_mask(&self, vreg: VReg) -> bool {
        self.masks.used.contains(&vreg)
    }

    /// Whether nothing else is done with it.
    pub(crate) fn is_only_mask(&self, vreg: VReg) -> bool {
        self.masks.is_only(vreg)
    }
}
