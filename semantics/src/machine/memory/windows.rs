//! Accesses through a pointer that has windows on other address spaces, as AMDGPU's flat pointers have.
//!
//! Where the functions also access those spaces directly, such an access is one of several, by where the pointer lies.
//! Otherwise nothing can tell the memories behind the windows from the rest, and they are taken for one.

use super::claims::Claims;
use crate::domain::Region;
use crate::machine::state::Pointer;
use crate::machine::step::Step;
use crate::{Result, Value, Word};

/// A pointer with no windows, and the condition under which an access goes there.
type Way<'a> = (Word<'a>, Pointer<'a>);

impl<'a> Step<'_, 'a> {
    pub(crate) fn looks_through_windows(&self) -> bool {
        self.setting().looks_through_windows
    }

    /// The last way is the one through no window. `None` if the access is not taken apart.
    fn ways_of(&mut self, pointer: Pointer<'a>, claims: Claims) -> Option<Vec<Way<'a>>> {
        let description = self.setting().description;
        let space = description.space(pointer.address_space).filter(|space| !space.windows.is_empty())?;
        let is_event = claims.is_volatile() || self.is_atomic;
        if !self.setting().looks_through_windows || is_event || pointer.region != Region::Space(space.memory?) {
            return None;
        }
        let into = |address_space, address| {
            let space = description.space(address_space)?;
            let (region, is_per_lane) = (Region::Space(space.memory?), space.is_per_lane);
            Some(Pointer { region, address, raw: address, address_space, is_per_lane, ..pointer })
        };
        let (mut ways, mut is_outside) = (Vec::new(), self.number(1, 1));
        for (is_inside, address_space, address) in self.isa().windows(self, pointer.raw)? {
            ways.push((is_outside & is_inside, into(address_space, address)?));
            is_outside = is_outside & !is_inside;
        }
        ways.push((is_outside, into(space.memory?, pointer.address)?));
        Some(ways)
    }

    pub(super) fn load_through_windows(
        &mut self,
        pointer: Pointer<'a>,
        bytes: u32,
        claims: Claims<'a>,
    ) -> Result<Option<Value<'a>>> {
        let mut found = None;
        for (taken, pointer) in self.ways_of(pointer, claims).into_iter().flatten().rev() {
            let value = self.only_if(taken, |step| step.load(pointer, bytes, claims))?;
            found = Some(found.map_or(value, |rest| Value::select(taken, value, rest)));
        }
        Ok(found)
    }

    /// Gives whether the store has been made.
    pub(super) fn store_through_windows(
        &mut self,
        pointer: Pointer<'a>,
        value: Value<'a>,
        claims: Claims<'a>,
    ) -> Result<bool> {
        let Some(ways) = self.ways_of(pointer, claims) else { return Ok(false) };
        for (taken, pointer) in ways {
            self.only_if(taken, |step| step.store(pointer, value, claims))?;
        }
        Ok(true)
    }
}
