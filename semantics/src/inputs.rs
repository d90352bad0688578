//! Concrete inputs of a function, and their text form.

use std::collections::BTreeMap;

use mirtv_ir::{Name, Target};
use num_bigint::BigInt;

use crate::machine::registers::{Layout, chunk_name};
use crate::{Bits, Prim};

/// Registers, memory and the rest of what a function reads. What is not set is zero.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Inputs {
    /// By the name of their [`Variable::Input`](crate::Variable::Input).
    pub variables: BTreeMap<Name, Bits>,
    /// By address space and address.
    pub memory: BTreeMap<(u32, u128), u8>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot read the input `{text}`: {why}")]
pub struct BadInput {
    text: String,
    why: String,
}

/// Marks the registers of the second lane.
pub(crate) const OTHER_LANE: &str = "other.";
const ENVIRONMENT: &[&str] = &["lane", "read-other-lane", "vscale", "frame"];

impl Inputs {
    /// Takes `$reg=VALUE`, `other.$vgprN=VALUE`, `@global=ADDRESS`, `%stack.N=VALUE`, `%const.N=VALUE`, `lane=N`,
    /// `read-other-lane=1`, `vscale=N`, `frame=ADDRESS`, or `pSPACE[ADDRESS]=BYTES` with two hexadecimal digits a byte.
    pub fn assign(&mut self, target: &Target, text: &str) -> Result<(), BadInput> {
        let split = text.rsplit_once('=').ok_or_else(|| "expected NAME=VALUE, such as $vgpr0=0x1".to_owned());
        split
            .and_then(|(name, value)| self.set(target, name.trim(), value.trim()))
            .map_err(|why| BadInput { text: text.into(), why })
    }

    fn set(&mut self, target: &Target, name: &str, value: &str) -> Result<(), String> {
        let (lane, rest) = name.strip_prefix(OTHER_LANE).map_or(("", name), |rest| (OTHER_LANE, rest));
        if let Some(register) = rest.strip_prefix('$') {
            return self.set_register(&Layout::of(target, register).map_err(|why| why.0)?, lane, &number(value)?);
        }
        if let Some((space, address)) = name.strip_prefix('p').and_then(|rest| rest.strip_suffix(']')?.split_once('['))
        {
            let space = space.parse().map_err(|_| "expected an address space after `p`")?;
            let space = crate::machine::memory::space_of(target, space);
            let start = u128::try_from(number(address)?).map_err(|_| "the address is out of range")?;
            let digits: Vec<char> = value.chars().filter(|letter| !letter.is_whitespace()).collect();
            for (pair, offset) in digits.chunks(2).zip(0..) {
                let byte = u8::from_str_radix(&String::from_iter(pair), 16).ok().filter(|_| pair.len() == 2);
                self.memory.insert((space, start.wrapping_add(offset)), byte.ok_or("expected bytes such as `01 ff`")?);
            }
            return Ok(());
        }
        if !ENVIRONMENT.contains(&name) && !["@", "%stack.", "%const."].iter().any(|prefix| name.starts_with(prefix)) {
            return Err("expected a physical register such as $vgpr0, or memory such as p1[0x10]".into());
        }
        self.variables.insert(name.into(), Bits::from_integer(128, &number(value)?));
        Ok(())
    }

    fn set_register(&mut self, layout: &Layout, lane: &str, value: &BigInt) -> Result<(), String> {
        let width = layout.width().unwrap_or((value.bits() as u32).max(1).next_multiple_of(64));
        if value.bits() > width.into() {
            return Err(format!("the register has {width} bits"));
        }
        let mut rest = Bits::from_integer(width, value);
        for piece in &layout.pieces {
            let bits = piece.bits.unwrap_or(width);
            for start in (0..bits).step_by(piece.chunk as usize) {
                let name = format!("{lane}{}", chunk_name(&piece.unit, start / piece.chunk));
                let slot = self.variables.entry(name.into()).or_insert_with(|| Bits::new(piece.chunk, 0));
                let field = Bits::new(piece.chunk, (u128::MAX >> (128 - (bits - start).min(piece.chunk))) << piece.low);
                let placed = Bits::new(piece.chunk, rest.slice(start, piece.chunk).to_u128().unwrap_or(0) << piece.low);
                let changed = Bits::apply(Prim::And, &[&Bits::apply(Prim::Xor, &[slot, &placed]), &field]);
                *slot = Bits::apply(Prim::Xor, &[slot, &changed]);
            }
            rest = rest.slice(bits, width);
        }
        Ok(())
    }

    /// Runs of neighbouring bytes, as [`Inputs::assign`] takes them.
    pub fn memory_entries(&self) -> Vec<(String, String)> {
        let mut entries: Vec<(String, String)> = Vec::new();
        let mut next = None;
        for (&(space, address), byte) in &self.memory {
            match entries.last_mut() {
                Some((_, bytes)) if next == Some((space, address)) => *bytes += &format!(" {byte:02x}"),
                _ => entries.push((format!("p{space}[{address:#x}]"), format!("{byte:02x}"))),
            }
            next = Some((space, address.wrapping_add(1)));
        }
        entries
    }
}

fn number(text: &str) -> Result<BigInt, String> {
    let (sign, magnitude) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let (radix, digits) = match magnitude.get(..2) {
        Some("0x" | "0X") => (16, &magnitude[2..]),
        Some("0b") => (2, &magnitude[2..]),
        _ => (10, magnitude),
    };
    BigInt::parse_bytes(digits.as_bytes(), radix)
        .map(|value| value * sign)
        .ok_or_else(|| format!("`{text}` is no number"))
}
