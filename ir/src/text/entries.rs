//! The entries of a function's document that are read whole: stack objects, pool constants and AMDGPU's mode.

use super::yaml::Node;
use crate::{DenormalMode, Denormals, Error, HardwareMode, PoolEntry, StackObject};

pub(super) fn stack_object(entry: &Node, fixed: bool) -> Result<StackObject, Error> {
    let mut object =
        StackObject { id: entry.require("id")?.integer("a number")?, fixed, align: 1, ..StackObject::default() };
    for (key, value) in entry.map()? {
        match key.text()? {
            "id" => {}
            "offset" => object.offset = value.integer("an offset")?,
            "size" => object.size = value.integer("a size")?,
            "alignment" => object.align = alignment(value)?,
            key => object.other.push((key.into(), value.text()?.into())),
        }
    }
    object.other.shrink_to_fit();
    Ok(object)
}

pub(super) fn hardware_mode(mode: &Node) -> Result<HardwareMode, Error> {
    let is_set = |key: &str| mode.get(key)?.map_or(Ok(true), Node::flag);
    let denormals = |formats: &str| -> Result<DenormalMode, Error> {
        let kind = |way| {
            let are_kept = is_set(&format!("{formats}-{way}-denormals"))?;
            Ok(if are_kept { Denormals::Ieee } else { Denormals::PreserveSign })
        };
        Ok(DenormalMode { output: kind("output")?, input: kind("input")? })
    };
    Ok(HardwareMode {
        ieee: is_set("ieee")?,
        dx10_clamp: is_set("dx10-clamp")?,
        single: denormals("fp32")?,
        others: denormals("fp64-fp16")?,
    })
}

pub(super) fn pool_entry(entry: &Node) -> Result<PoolEntry, Error> {
    Ok(PoolEntry {
        id: entry.require("id")?.integer("a number")?,
        value: entry.require("value")?.text()?.to_owned(),
        align: entry.get("alignment")?.map(alignment).transpose()?,
    })
}

fn alignment(node: &Node) -> Result<u64, Error> {
    let align = node.decimal("an alignment")?.max(1);
    if !align.is_power_of_two() {
        return Err(Error::on_line(node.line, "an alignment must be a power of two"));
    }
    Ok(align)
}
