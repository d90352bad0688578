//! What each lane keeps outside virtual registers, and may so have got by another path than its neighbour.

use mirtv_ir::Name;
use mirtv_ir::target::Bank;
use rustc_hash::FxHashSet;

use super::Wave;
use super::code::{Code, Line};
use crate::setting::text::is_call;

impl Wave {
    /// Notes the instructions that read a physical register or private memory which only some lanes may have written.
    pub(super) fn find_scattered_reads(&mut self, code: &Code) {
        let units = |regs: &mut dyn Iterator<Item = &mirtv_ir::RegOperand>| -> Vec<Name> {
            let pieces = regs.flat_map(|reg| code.pieces(reg));
            pieces.filter(|piece| piece.bank == Bank::PerLane).map(|piece| piece.unit).collect()
        };
        let partial = Vec::from_iter(code.in_order().filter(|line| self.is_partial(line.index)).map(|line| line.inst));
        let written = FxHashSet::from_iter(units(&mut partial.iter().flat_map(|inst| inst.writes())));
        let stores = partial.iter().any(|inst| {
            is_call(code.description, inst)
                || inst.memory.iter().any(|it| it.store && code.is_private(it.address_space))
        });
        for &block in code.cfg.order() {
            let mut inherited = written.clone();
            for Line { inst, index, .. } in code.lines_of(block) {
                let loads = inst.memory.iter().any(|it| it.load && code.is_private(it.address_space));
                if stores && loads || units(&mut inst.reads()).iter().any(|unit| inherited.contains(unit)) {
                    self.scattered_reads.insert(index);
                }
                for unit in units(&mut inst.writes()) {
                    inherited.remove(&unit);
                }
            }
        }
    }
}
