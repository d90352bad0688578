//! Where in a function a wrong result comes from. This only serves reports, and needs a traced run on known values.

use mirtv_ir::Name;

use super::Place;
use crate::domain::Region;
use crate::{Bits, Outcome, Spot};

/// One bit of the machine, whatever name a function gives it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Cell {
    Register { unit: Name, bit: u32 },
    Memory { region: Region, address: u128, bit: u32 },
}

impl Outcome<'_> {
    /// The cells of `place` that `mask` picks, the lowest first. None for a place that is not in the machine's state.
    pub fn cells(&self, place: &Place, mask: &Bits) -> Vec<Cell> {
        let picked = (0..mask.width()).filter(|&bit| mask.bit(bit));
        match place {
            Place::Register(name) | Place::Untouched(name) => {
                let all = self.register_cells(name, mask.width());
                picked.filter_map(|bit| all.get(bit as usize).cloned()).collect()
            }
            Place::Memory { region, address } => {
                let Some(start) = address.known_number() else { return Vec::new() };
                let cell =
                    |bit: u32| Cell::Memory { region: *region, address: start + u128::from(bit / 8), bit: bit % 8 };
                picked.map(cell).collect()
            }
            Place::Sink(_) | Place::Behaviour(_) => Vec::new(),
        }
    }

    /// What last wrote a cell, and for a register, which bit of the written value that was.
    pub fn writer(&self, cell: &Cell) -> Option<(Spot, Option<u32>)> {
        match cell {
            Cell::Register { .. } => self.register_writes.iter().rev().find_map(|(inst, name, width)| {
                let bit = self.register_cells(name, *width).iter().position(|other| other == cell)?;
                Some((Spot { inst: *inst, operand: None }, Some(bit as u32)))
            }),
            Cell::Memory { region, address, .. } => {
                let stores = self.memory.all_accesses().filter(|access| {
                    let start = access.pointer.address.known_number();
                    let covers = start.is_some_and(|start| address.wrapping_sub(start) < access.bytes.into());
                    access.stored.is_some()
                        && access.guard.is_known_ones()
                        && access.pointer.region == *region
                        && covers
                });
                // Every store that is modelled names its value first.
                stores.last().map(|store| (Spot { inst: store.inst, operand: Some(0) }, None))
            }
        }
    }

    fn register_cells(&self, name: &str, opaque_width: u32) -> Vec<Cell> {
        let pieces = self.setting.layout(name).into_iter().flat_map(|layout| layout.pieces);
        let cells = pieces.flat_map(|piece| {
            let bits = piece.low()..piece.low() + piece.bits().unwrap_or(opaque_width);
            bits.map(move |bit| Cell::Register { unit: piece.unit.clone(), bit })
        });
        cells.collect()
    }
}
