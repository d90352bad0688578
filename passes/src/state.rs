//! What a pass knows of a function while it rewrites it: the registers, their definitions, and what replaced them.

use mirtv_ir::{Function, Inst, Name, Properties, RegInfo, RegOperand, VReg};
use rustc_hash::FxHashMap;

use crate::cpu::{Cpu, S32};
use crate::inst::{constant_word, for_each_vreg};
use crate::scratch;

/// What rules may look at.
pub(crate) struct State {
    pub(crate) cpu: Cpu,
    pub(crate) properties: Properties,
    /// The physical register through which private memory is reached.
    pub(crate) scratch_descriptor: Option<Name>,
    pub(crate) regs: Vec<RegInfo>,
    /// The instructions that no rule will change again.
    pub(crate) insts: Vec<Inst>,
    /// One for each register.
    links: Vec<Links>,
    /// The 32-bit constants that this block has so far. Expansions ask for the same few again and again.
    pub(crate) constants: FxHashMap<u32, VReg>,
}

#[derive(Clone, Default)]
struct Links {
    /// The place of the register's definition in [`State::insts`].
    def: Option<u32>,
    /// The register that took its place.
    replacement: Option<VReg>,
}

impl State {
    pub(crate) fn new(cpu: Cpu, function: &Function, regs: Vec<RegInfo>) -> State {
        State {
            cpu,
            properties: function.properties,
            scratch_descriptor: scratch::descriptor(function),
            insts: Vec::new(),
            links: vec![Links::default(); regs.len()],
            regs,
            constants: FxHashMap::default(),
        }
    }

    pub(crate) fn def(&self, vreg: VReg) -> Option<&Inst> {
        Some(&self.insts[self.links.get(vreg.index())?.def? as usize])
    }

    pub(crate) fn add_regs(&mut self, regs: &mut Vec<RegInfo>) {
        self.regs.append(regs);
        self.links.resize(self.regs.len(), Links::default());
    }

    /// From now on `old` is read as `new`.
    pub(crate) fn replace(&mut self, old: VReg, new: VReg) {
        self.links[old.index()].replacement = (old != new).then_some(new);
    }

    /// Has `inst` name the registers that replaced its own.
    pub(crate) fn resolve(&self, inst: &mut Inst) {
        for_each_vreg(inst, |vreg| *vreg = self.latest(*vreg));
    }

    /// The end of the chain of replacements that starts at `vreg`.
    pub(crate) fn latest(&self, mut vreg: VReg) -> VReg {
        while let Some(next) = self.links[vreg.index()].replacement {
            vreg = next;
        }
        vreg
    }

    /// Takes an instruction as final, and gives its place in [`State::insts`].
    pub(crate) fn keep(&mut self, inst: Inst) -> usize {
        for vreg in inst.defs.iter().filter_map(RegOperand::vreg) {
            self.links[vreg.index()].def = Some(self.insts.len() as u32);
            if let Some(word) = constant_word(&inst)
                && self.regs[vreg.index()].ty == Some(S32)
                && self.regs[vreg.index()].class.is_none()
            {
                self.constants.insert(word, vreg);
            }
        }
        self.insts.push(inst);
        self.insts.len() - 1
    }
}
