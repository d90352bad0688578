//! Physical registers: how names alias, and what the registers hold.

use mirtv_ir::{Arch, Name, Target};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{Slot, Taint};
use crate::inputs::OTHER_LANE;
use crate::{Result, Value, Word, unsupported};

/// Where a named register lies, the lowest piece first.
#[derive(Clone)]
pub(crate) struct Layout {
    pub pieces: SmallVec<[Piece; 2]>,
}

/// Part of a unit. Units do not overlap.
#[derive(Clone)]
pub(crate) struct Piece {
    pub unit: Name,
    pub low: u32,
    /// `None` for an opaque register, which is as wide as its use.
    pub bits: Option<u32>,
    /// A unit's initial value is made of inputs of this width.
    pub chunk: u32,
    /// Whether a write keeps the rest of the unit's first chunk. If not, the rest is lost.
    pub keeps_rest: bool,
}

/// The unit of registers that read as zero and ignore writes.
const ZERO: &str = "zero";

pub(crate) fn chunk_name(unit: &str, index: u32) -> Name {
    if index == 0 { Name::from_iter(["$", unit]) } else { format!("${unit}.{index}").into() }
}

impl Layout {
    pub(crate) fn of(target: &Target, name: &str) -> Result<Layout> {
        let piece = |unit: &str, bits| Piece { unit: unit.into(), low: 0, bits, chunk: 64, keeps_rest: false };
        let single = match target.arch() {
            _ if name == "noreg" => None,
            Arch::Amdgpu => return amdgpu(name).map_or_else(|| unsupported(format!("the register ${name}")), Ok),
            Arch::AArch64 => aarch64(name).map(|(unit, bits)| piece(&unit, Some(bits))),
            Arch::X86 => {
                x86(name).map(|(unit, low, bits)| Piece { low, keeps_rest: bits < 32, ..piece(&unit, Some(bits)) })
            }
            Arch::RiscV if name == "x0" => Some(piece(ZERO, None)),
            // Groups of vector registers, and pairs.
            Arch::RiscV if name.starts_with('v') && name.contains(['m', '_']) || name.contains("_x") => None,
            Arch::RiscV => Some(piece(name.split('_').next().unwrap_or(name), None)),
            _ if matches!(name, "zero" | "zero_64") => Some(piece(ZERO, None)),
            _ => Some(piece(name, None)),
        };
        single.map_or_else(
            || unsupported(format!("the register ${name}")),
            |piece| Ok(Layout { pieces: smallvec![piece] }),
        )
    }

    pub(crate) fn width(&self) -> Option<u32> {
        self.pieces.iter().map(|piece| piece.bits).sum()
    }
}

/// Whether a target may change this unit though the source does not.
pub(crate) fn is_scratch(unit: &str) -> bool {
    matches!(unit, "scc" | "vcc_lo" | "vcc_hi" | "m0" | "nzcv" | "eflags" | ZERO)
}

/// Whether each lane of an AMDGPU wave has its own.
pub(crate) fn is_per_lane(name: &str) -> bool {
    name.starts_with("vgpr") || name.starts_with("agpr")
}

fn numbered<'n>(name: &'n str, prefixes: &[&str]) -> Option<&'n str> {
    let number = prefixes.iter().find_map(|prefix| name.strip_prefix(prefix))?;
    number.parse::<u16>().is_ok().then_some(number)
}

fn amdgpu(name: &str) -> Option<Layout> {
    let piece = |unit: &str, low, bits| Piece { unit: unit.into(), low, bits: Some(bits), chunk: 32, keeps_rest: true };
    let is_unit = |unit: &str| numbered(unit, &["vgpr", "sgpr", "agpr", "ttmp"]).is_some();
    let pieces = match (name, name.rsplit_once('_')) {
        ("scc", _) => smallvec![Piece { chunk: 1, ..piece(name, 0, 1) }],
        ("vcc" | "exec" | "src_shared_base" | "src_private_base", _) => {
            ["lo", "hi"].iter().map(|half| piece(&format!("{name}_{half}"), 0, 32)).collect()
        }
        ("vcc_lo" | "vcc_hi" | "exec_lo" | "exec_hi" | "m0" | "sp_reg" | "fp_reg", _) => smallvec![piece(name, 0, 32)],
        ("sgpr_null", _) => smallvec![piece(ZERO, 0, 32)],
        (_, Some((unit, half @ ("lo16" | "hi16")))) if is_unit(unit) => {
            smallvec![piece(unit, if half == "lo16" { 0 } else { 16 }, 16)]
        }
        _ => name.split('_').map(|unit| is_unit(unit).then(|| piece(unit, 0, 32))).collect::<Option<_>>()?,
    };
    Some(Layout { pieces })
}

fn aarch64(name: &str) -> Option<(String, u32)> {
    let (unit, bits) = match name {
        "wzr" => (ZERO, 32),
        "xzr" => (ZERO, 64),
        "wsp" => ("sp", 32),
        "sp" => ("sp", 64),
        "fp" => ("x29", 64),
        "lr" => ("x30", 64),
        "nzcv" => (name, 32),
        _ => {
            let views = [
                ("w", "x", 32),
                ("x", "x", 64),
                ("b", "q", 8),
                ("h", "q", 16),
                ("s", "q", 32),
                ("d", "q", 64),
                ("q", "q", 128),
            ];
            return views
                .iter()
                .find_map(|(view, unit, bits)| Some((format!("{unit}{}", numbered(name, &[view])?), *bits)));
        }
    };
    Some((unit.into(), bits))
}

fn x86(name: &str) -> Option<(String, u32, u32)> {
    for (view, bits) in [("xmm", 128), ("ymm", 256), ("zmm", 512)] {
        if let Some(number) = numbered(name, &[view]) {
            return Some((format!("zmm{number}"), 0, bits));
        }
    }
    for (suffix, bits) in [("", 64), ("d", 32), ("w", 16), ("b", 8)] {
        if let Some(unit) = name.strip_suffix(suffix).filter(|unit| numbered(unit, &["r"]).is_some()) {
            return Some((unit.into(), 0, bits));
        }
    }
    for base in ["ax", "bx", "cx", "dx", "si", "di", "bp", "sp"] {
        let stem = base.trim_end_matches('x');
        let (low, bits) = match (name.strip_suffix(base), name.strip_prefix(stem)) {
            (Some("r"), _) => (0, 64),
            (Some("e"), _) => (0, 32),
            (Some(""), _) => (0, 16),
            (_, Some("l")) => (0, 8),
            (_, Some("h")) if stem != base => (8, 8),
            _ => continue,
        };
        return Some((format!("r{base}"), low, bits));
    }
    match name {
        "eflags" => Some((name.into(), 0, 32)),
        _ => numbered(name, &["fp"]).map(|_| (name.into(), 0, 80)),
    }
}

/// The physical registers of an execution.
#[derive(Clone)]
pub(crate) struct RegisterFile<'a> {
    /// The units that have been written. One may be narrower than a later read.
    pub written: FxHashMap<Name, Slot<'a>>,
    /// AMDGPU's mask of active lanes, in which this lane's bit is set.
    pub exec: Option<Word<'a>>,
    pub truth: Word<'a>,
}

impl<'a> RegisterFile<'a> {
    /// At least the low `bits` of what `piece`'s unit holds at the start.
    pub(crate) fn initial(&self, piece: &Piece, bits: u32, lane: usize) -> Word<'a> {
        match (piece.unit.as_str(), self.exec) {
            (ZERO, _) => self.truth.number(bits, 0),
            ("exec_lo", Some(exec)) => exec.slice(0, 32),
            ("exec_hi", Some(exec)) => exec.zext(64).slice(32, 32),
            (unit, _) => Word::concat((0..bits.div_ceil(piece.chunk)).map(|index| {
                let name = chunk_name(unit, index);
                let name = if lane == 1 && is_per_lane(unit) { Name::from_iter([OTHER_LANE, &name]) } else { name };
                self.truth.input(name, piece.chunk)
            })),
        }
    }

    /// The register's bits: all of them, or `opaque_width` where it has no width of its own. The result is narrower
    /// if a write has lost the rest.
    pub(crate) fn read(&self, layout: &Layout, opaque_width: u32, lane: usize) -> Value<'a> {
        let part = |piece: &Piece| {
            let bits = piece.bits.unwrap_or(opaque_width);
            let unit = self.written.get(&piece.unit).map(|slot| slot.lanes[lane]);
            let unit = unit.unwrap_or_else(|| self.initial(piece, piece.low + bits, lane).into());
            unit.slice(piece.low, bits.min(unit.width() - piece.low))
        };
        Value::concat(&layout.pieces.iter().map(part).collect::<SmallVec<[_; 2]>>())
    }

    pub(crate) fn taint(&self, layout: &Layout) -> Taint {
        let of = |piece: &Piece| match self.written.get(&piece.unit) {
            Some(slot) => slot.taint,
            None => Taint { divergent: is_per_lane(&piece.unit), ..Taint::default() },
        };
        layout.pieces.iter().map(of).reduce(Taint::join).unwrap_or_default()
    }

    /// Writes `slot`, which has the register's width, on the paths where `guard` holds.
    pub(crate) fn write(&mut self, layout: &Layout, slot: Slot<'a>, guard: Word<'a>, lanes: usize) -> Result<()> {
        let (mut offset, always) = (0, guard.is_known_ones());
        for piece in layout.pieces.iter().filter(|piece| piece.unit != ZERO) {
            if piece.unit.starts_with("exec_") {
                return unsupported("a write to $exec");
            }
            let bits = piece.bits.unwrap_or(slot.lanes[0].width());
            let is_partial = piece.keeps_rest && bits < piece.chunk;
            let width = if is_partial { piece.chunk } else { bits };
            let unit = Layout { pieces: smallvec![Piece { low: 0, bits: Some(width), ..piece.clone() }] };
            let merged = |lane: usize| {
                let new = slot.lanes[lane].slice(offset, bits);
                if always && !is_partial {
                    return Ok(new);
                }
                let old = self.read(&unit, width, lane);
                if old.width() < width {
                    return unsupported(format!("writes of several widths to ${}", piece.unit));
                }
                Ok(Value::select(guard, old.insert(piece.low, new), old))
            };
            let first = merged(0)?;
            let values = [first, if lanes == 2 { merged(1)? } else { first }];
            let taint = if always && !is_partial { slot.taint } else { slot.taint.join(self.taint(&unit)) };
            self.written.insert(piece.unit.clone(), Slot { lanes: values, taint });
            offset += bits;
        }
        Ok(())
    }
}
