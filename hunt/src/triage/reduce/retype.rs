//! The reducer's edits to types: narrower elements and fewer lanes.

use mirtv_ir::{Function, Type};

use crate::programs::abi::Abi;
use crate::programs::retype::{Change, core_types, retyped};

pub(super) fn candidates(function: &Function, abi: Abi) -> Vec<Function> {
    let types = core_types(function);
    let distinct = |measure: fn(Type) -> u32| {
        let values: std::collections::BTreeSet<u32> = types.iter().copied().map(measure).filter(|&n| n > 1).collect();
        values.into_iter()
    };
    let mut changes =
        vec![Change::Registers { divergent: false }, Change::Registers { divergent: true }, Change::HalfWidths];
    for old in distinct(Type::element_bits) {
        let widths = [32, 64, 16, 8, 128, old / 2].into_iter().filter(|&new| new != old && new <= old.max(16) * 2);
        changes.extend(widths.flat_map(|new| [Change::Width(old, new), Change::ScaledWidth(old, new)]));
    }
    for old in distinct(Type::lanes) {
        changes.extend(
            [1, 2, 3, old / 2, old - 1].into_iter().filter(|&new| new < old).map(|new| Change::Lanes(old, new)),
        );
    }
    changes.into_iter().filter_map(|change| retyped(function, abi, change, &[])).collect()
}
