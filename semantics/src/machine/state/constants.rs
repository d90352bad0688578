//! Bytes of ordinary memory that nothing changes: those of constant globals, and of immutable arguments on the stack.
//!
//! They are laid over memory, so a load gives them whatever calls came before, and a random input is rarely impossible. Only
//! those that the source plainly reads are listed, since a pass can rely on no others. Leaving one out is sound.

use mirtv_ir::Name;
use smallvec::{SmallVec, smallvec};

use super::addresses::{fixed_pointer, global_pointer};
use super::pointer::Pointer;
use super::spans::Span;
use crate::domain::Region;
use crate::setting::Root;
use crate::{Bits, Setting, Value, Word};

/// Each costs a condition for each byte that is read.
const MOST_CONSTANTS: usize = 16;
/// Of a longer constant, it is only known that it stays the same.
const LONGEST_CONTENT: usize = 4096;

#[derive(Default)]
pub(in crate::machine) struct Constants<'a> {
    pub list: Vec<Constant<'a>>,
}

pub(in crate::machine) struct Constant<'a> {
    /// `None` in the caller's frame.
    pub global: Option<&'a Name>,
    pub region: Region,
    pub span: Span<'a>,
    size: u64,
    /// Empty if the initializer is not known.
    bytes: &'a [Option<u8>],
}

impl<'a> Constants<'a> {
    pub(in crate::machine) fn of(setting: &'a Setting<'a>, truth: Word<'a>) -> Self {
        let provenance = &setting.objects.provenance;
        let constant = |root: &'a Root| match *root {
            Root::Global(ref name) => {
                let global =
                    setting.globals.get(name).filter(|it| it.is_constant && it.is_object && !it.may_be_null)?;
                let content = setting.globals.content(name).zip(setting.target.byte_order());
                let bytes = content.map_or(&[][..], |(content, order)| content.bytes(order));
                Constant::new(Some(name), global_pointer(setting, truth, name)?, global.size?, bytes)
            }
            Root::Fixed(id) if !provenance.writes_frame => {
                let object = setting.objects.fixed(id).filter(|object| object.is_immutable)?;
                let pointer = fixed_pointer(setting, truth, object.offset).filter(|pointer| !pointer.is_per_lane)?;
                Constant::new(None, pointer, object.size, &[])
            }
            _ => None,
        };
        Constants { list: provenance.accessed.iter().filter_map(constant).take(MOST_CONSTANTS).collect() }
    }

    /// Whether each byte of a global's initializer is known.
    pub(in crate::machine) fn knows(&self, global: &Name) -> bool {
        self.list.iter().any(|it| it.global == Some(global) && !it.bytes.is_empty() && !it.bytes.contains(&None))
    }

    /// What the byte so far after `pointer` may be, each with the condition that it is. `at_entry` gives what it held at first.
    pub(super) fn byte(
        &self,
        pointer: Pointer<'a>,
        index: u32,
        at_entry: impl Fn() -> Value<'a>,
    ) -> SmallVec<[(Word<'a>, Value<'a>); 4]> {
        let mut candidates = SmallVec::new();
        let is_near = |it: &&Constant| it.region == pointer.region && it.span.start.width() == pointer.address.width();
        for constant in self.list.iter().filter(is_near) {
            let offset = pointer.address - constant.span.start + index;
            match offset.known().map(|known| known.to_u128().unwrap_or(u128::MAX)) {
                Some(known) if known >= constant.size.into() => {}
                Some(known) => {
                    let stated = constant.bytes.get(known as usize).copied().flatten();
                    let byte = stated.map_or_else(&at_entry, |byte| offset.number(8, byte.into()).into());
                    return smallvec![(offset.number(1, 1), byte)];
                }
                None => candidates.push((offset.below(constant.size), constant.byte_at(offset, at_entry()))),
            }
        }
        candidates
    }
}

impl<'a> Constant<'a> {
    fn new(global: Option<&'a Name>, start: Pointer<'a>, size: u64, bytes: &'a [Option<u8>]) -> Option<Self> {
        let fits = size > 0 && size.checked_shr(start.address.width() - 1).unwrap_or(0) == 0;
        let bytes = if bytes.len() <= LONGEST_CONTENT { bytes } else { &[] };
        fits.then(|| Constant { global, region: start.region, span: Span::new(start.address, size), size, bytes })
    }

    /// At an offset that is inside, and not known.
    fn byte_at(&self, offset: Word<'a>, unstated: Value<'a>) -> Value<'a> {
        if self.bytes.is_empty() {
            return unstated;
        }
        let look_up = |of: fn(Option<u8>) -> u8| {
            let table = offset.beside(Bits::from_bytes(&Vec::from_iter(self.bytes.iter().copied().map(of))));
            let low = offset.zext(self.bytes.len().ilog2() + 1).zext(table.width());
            (table >> (low << 3)).slice(0, 8)
        };
        let stated = look_up(|byte| byte.unwrap_or(0)).into();
        if self.bytes.contains(&None) {
            Value::select(look_up(|byte| byte.is_some().into()).bit(0), stated, unstated)
        } else {
            stated
        }
    }
}
