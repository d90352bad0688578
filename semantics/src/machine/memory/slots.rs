//! The bytes of stack slots as their lives start and end.

use mirtv_ir::Operand;

use crate::domain::{Lane, ObjectId, Region};
use crate::key::mix;
use crate::machine::Machine;
use crate::machine::state::{Block, Content, Grant, Pointer, Stores, address_of};
use crate::machine::step::Step;
use crate::{OrUnsupported, Result, Side};

impl<'a> Step<'_, 'a> {
    /// Before a slot's life starts and after it ends, nothing is known of its bytes.
    pub(crate) fn lifetime_marker(&mut self) -> Result<()> {
        let operand = self.operand(0)?;
        let Operand::Stack { id, fixed: false } = *operand else { return Err(self.odd_operand(0, "is no slot")) };
        let slot = self.function().stack.iter().find(|slot| !slot.fixed && slot.id == id).or_unsupported("no slot")?;
        let space = self.setting().description.stack_space;
        let bits = self.target().pointer_bits(space);
        let pointer = self.pointer(space, |step| Ok(step.address(operand, bits)?.into()))?;
        if !self.machine.ignores_lifetimes() {
            self.log_block(pointer, pointer.address.like(slot.size.into()), Some(Content::Undef));
        }
        Ok(())
    }
}

impl<'a> Machine<'a> {
    /// A source whose slots keep their bytes has fewer behaviours, and is more like a target that has lost the markers.
    fn ignores_lifetimes(&self) -> bool {
        self.is_cut() && self.config.side == Side::Source && !self.config.setting.target_has_markers
    }

    /// On the path at hand, nothing is known of the slots that lie in ordinary memory.
    pub(in crate::machine) fn undefine_exposed_slots(&mut self) {
        for ((_, pointer, size), number) in self.exposed_slots().into_iter().zip(0..) {
            let length = pointer.address.like(size.into());
            let key = mix(number, self.out.memory.logged() as u64);
            let (guard, era) = (self.guard, self.clock.calls);
            let stored = Some(Content::Undef);
            for lane in [Lane::This, Lane::Other] {
                self.out.memory.add_block(Block { guard, era, pointer, length, stored, key, lane, inst: None });
            }
        }
    }

    /// Once the function has ended, nobody sees what its slots hold. So a target may use them while nobody else can.
    pub(in crate::machine) fn release_exposed_slots(&mut self) {
        if self.config.side == Side::Source {
            self.guard = self.out.truth();
            self.undefine_exposed_slots();
            let objects = &self.config.setting.objects;
            let grant = |(id, pointer, bytes)| {
                let may_escape = objects.belongs_to(Side::Source, id) && !objects.placement(id).is_shared;
                Grant {
                    guard: self.guard,
                    pointer,
                    bytes,
                    stores: if may_escape { Stores::BeforeCalls } else { Stores::Always },
                    is_steady: false,
                }
            };
            let grants = Vec::from_iter(self.exposed_slots().into_iter().map(grant));
            self.out.grants.extend(grants);
        }
    }

    /// Those of either function, each with its size.
    pub(in crate::machine) fn exposed_slots(&self) -> Vec<(ObjectId, Pointer<'a>, u64)> {
        let setting = self.config.setting;
        let address_space = setting.description.stack_space;
        let Some(space) = setting.description.space(address_space) else { return Vec::new() };
        let slot = |(id, size)| {
            let (raw, region) = (address_of(setting, self.out.truth(), id), Region::Space(space.memory?));
            let pointer =
                Pointer { region, address: raw, raw, address_space, is_per_lane: space.is_per_lane, register: None };
            Some((id, pointer, size))
        };
        setting.objects.slots().filter(|&(id, _)| setting.objects.placement(id).is_exposed).filter_map(slot).collect()
    }
}
