//! AMDGPU's register banks, classes and sub-registers, read from their names.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Bank {
    Sgpr,
    Vgpr,
    /// A boolean for each lane.
    Vcc,
}

pub(crate) fn bank(class: &str) -> Bank {
    match class {
        "vcc" | "vreg_1" => Bank::Vcc,
        _ if class.starts_with(['v', 'a']) => Bank::Vgpr,
        _ => Bank::Sgpr,
    }
}

/// A class's name holds its width: `sreg_64_xexec`, `vreg_96`, `sgpr_lo16`.
pub(crate) fn width(class: &str, wave: u32) -> Option<u32> {
    match class.split('_').skip(1).find_map(|word| word.trim_start_matches("lo").parse().ok())? {
        1 if bank(class) == Bank::Sgpr => Some(wave),
        width @ 1..=1024 => Some(width),
        _ => None,
    }
}

/// The lowest bit and the width of `sub1`, `sub2_sub3`, `hi16` or `sub1_lo16`.
pub(crate) fn sub_register(name: &str) -> Option<(u32, u32)> {
    let mut range: Option<(u32, u32)> = None;
    for word in name.split('_') {
        range = Some(match (word, range) {
            ("lo16" | "hi16", None | Some((_, 32))) => {
                (range.map_or(0, |(low, _)| low) + if word == "hi16" { 16 } else { 0 }, 16)
            }
            _ => {
                let start = 32 * u32::from(word.strip_prefix("sub")?.parse::<u8>().ok()?);
                let (low, width) = range.unwrap_or((start, 0));
                (low + width == start).then_some((low, width + 32))?
            }
        });
    }
    range
}
