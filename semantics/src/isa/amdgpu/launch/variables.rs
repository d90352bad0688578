//! Where a kernel's variables lie in LDS, if the IR does not say.
//!
//! Any layout is right in which they are aligned, lie apart and fit the size that the kernel asks for. This is the one of
//! `AMDGPUMachineFunction::allocateLDSGlobal`: each follows the last, in the order in which the legalizer meets them. The
//! arrays that a launch sizes all start at the end.

use mirtv_ir::{Function, Global, Globals, Name, Op, Operand, global_name};

use crate::isa::amdgpu::pointers::LOCAL;

#[derive(Default)]
pub(crate) struct Layout {
    places: Vec<(Name, u64)>,
    /// Up to where the launch's own bytes start. `None` if the layout is not known.
    pub bytes: Option<u64>,
    /// Whether another order would give another layout.
    pub rests_on_order: bool,
}

impl Layout {
    /// The last argument is the `ldsSize` of each function.
    pub(crate) fn new(globals: &Globals, [source, target]: [&Function; 2], [in_source, in_target]: [u64; 2]) -> Layout {
        let (dynamic, sized): (Vec<_>, Vec<_>) =
            unplaced(globals, source).into_iter().partition(|(_, variable)| variable.size == Some(0));
        let (mut places, mut end) = (Vec::new(), in_source);
        for (name, variable) in &sized {
            let Some(size) = variable.size.filter(|&size| size <= u32::MAX.into()) else { return Layout::default() };
            places.push((name.clone(), end.next_multiple_of(variable.align)));
            end = end.next_multiple_of(variable.align) + size;
        }
        let end = dynamic.iter().fold(end, |end, (_, array)| end.next_multiple_of(array.align));
        places.extend(dynamic.into_iter().map(|(name, _)| (name, end)));
        let expected = if unplaced(globals, target).is_empty() { end } else { in_source };
        if in_target != expected && !fault!(VariablesNeedNoRoom) {
            return Layout::default();
        }
        Layout { places, bytes: Some(end), rests_on_order: sized.len() > 1 }
    }

    pub(crate) fn address(&self, name: &str) -> Option<u64> {
        self.places.iter().find(|(placed, _)| *placed == global_name(name)).map(|&(_, address)| address)
    }
}

/// The legalizer works from the last instruction to the first.
fn unplaced(globals: &Globals, function: &Function) -> Vec<(Name, Global)> {
    let taken = Vec::from_iter(function.insts().filter(|inst| inst.op() == Some(Op::GlobalValue)));
    let mut found: Vec<(Name, Global)> = Vec::new();
    for inst in taken.into_iter().rev() {
        let Some(Operand::Global { name, .. }) = inst.operands.first() else { continue };
        let is_new = found.iter().all(|(known, _)| *known != global_name(name));
        let variable = globals.get(name).filter(|it| it.address_space == Some(LOCAL) && it.is_object);
        if let Some(variable) = variable
            && is_new
            && globals.absolute_address(name).is_none()
        {
            found.push((global_name(name), variable));
        }
    }
    found
}
