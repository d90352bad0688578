//! Concrete inputs of a function, and their text form.

use std::collections::BTreeMap;

use mirtv_ir::target::{Layout, Registers};
use mirtv_ir::{Name, Target};
use num_bigint::BigInt;

use crate::domain::{Epoch, Lane, Region, UnitName, call_and_place, call_argument};
use crate::{Bits, Prim, Symbol};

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

/// Marks the registers and the memory of the second lane.
const OTHER_LANE: &str = "other.";
/// The number of the call that does not return, or 0 if all do.
#[doc(hidden)]
pub const LAST_CALL: &str = "last-call";
/// Which byte is compared of a block whose length is no constant.
pub(crate) const BLOCK_BYTE: &str = "block-byte";
/// The address from which the linker counts the offsets of thread-local variables.
pub(crate) const THREAD_POINTER: &str = "thread-pointer";
/// The number of the lane that runs beside the observed one.
pub(crate) const SECOND_LANE: &str = "second-lane";
/// If it is 2, the two lanes run as a wave of their own, and may take different paths.
#[doc(hidden)]
pub const LANES: &str = "lanes";
/// Which reading of the references holds for the end of a buffer.
pub(crate) const RANGE_CHECK: &str = "range-check";

/// The input that says which of the machines that LLVM allows the interpreter is.
pub const MACHINE: &str = "float-machine";
/// The input that holds the direction of rounding, where that is not fixed: to nearest, up, down or towards zero.
pub(crate) const ROUNDING_MODE: &str = "rounding-mode";
/// The input for a dynamic denormal mode. Bits 0 and 1 flush inputs and outputs, and bits 2 and 3 drop their signs.
/// The next four do the same for singles, where those have a mode of their own.
pub(crate) const DENORMAL_MODE: &str = "denormal-mode";

/// The inputs that are neither registers, memory nor addresses of objects.
const ENVIRONMENT: &[&str] = &[
    SECOND_LANE,
    LANES,
    RANGE_CHECK,
    THREAD_POINTER,
    "lane",
    "read-other-lane",
    "vscale",
    "frame",
    LAST_CALL,
    BLOCK_BYTE,
    MACHINE,
    ROUNDING_MODE,
    DENORMAL_MODE,
];
/// A register unit's initial value is made of inputs of at most this width.
const CHUNK_BITS: u32 = 64;

impl Lane {
    /// What stands before the names of this lane's inputs.
    pub(crate) fn prefix(self) -> &'static str {
        if self == Lane::Other { OTHER_LANE } else { "" }
    }
}

/// The inputs that hold at least the low `bits` of a unit, the lowest first: each one's name and width.
pub(crate) fn chunks(unit: &str, unit_bits: Option<u32>, bits: u32, lane: Lane) -> impl Iterator<Item = (Name, u32)> {
    let width = unit_bits.map_or(CHUNK_BITS, |unit_bits| unit_bits.min(CHUNK_BITS));
    (0..bits.div_ceil(width)).map(move |index| match index {
        0 => (Name::from_iter([lane.prefix(), "$", unit]), width),
        _ => (format!("{}${unit}.{index}", lane.prefix()).into(), width),
    })
}

impl Inputs {
    /// Takes `$reg=VALUE`, `other.$vgprN=VALUE`, `@global=ADDRESS`, `%stack.N=VALUE`, `%const.N=VALUE`, `lane=N`,
    /// `lanes=2`, `second-lane=N`, `read-other-lane=1`, `range-check=N`,
    /// `vscale=N`, `frame=ADDRESS`, `thread-pointer=ADDRESS`,
    /// or `pSPACE[ADDRESS]=BYTES` with two hexadecimal digits a byte.
    /// `other.pSPACE[ADDRESS]=VALUE` is a byte of the second lane's own memory, and `volatile[TIME]=VALUE` the bits
    /// that are flipped in the byte that a volatile load reads after so many bytes and sinks. `float-machine=N`,
    /// `rounding-mode=N` and `denormal-mode=N` settle what a function leaves open about floats.
    /// `callN.$unit=VALUE` is what the Nth call on the path returns, `callN.pSPACE[ADDRESS]=BYTES` what it leaves in memory,
    /// and `last-call=N` says that it does not return.
    pub fn assign(&mut self, target: &Target, text: &str) -> Result<(), BadInput> {
        let bad = |why: String| BadInput { text: text.into(), why };
        let Some((name, value)) = text.rsplit_once('=') else {
            return Err(bad("expected NAME=VALUE, such as $vgpr0=0x1".into()));
        };
        self.set(target, name.trim(), value.trim()).map_err(bad)
    }

    /// Gives the second lane what the first has, in each register for which `is_alike` says so.
    #[doc(hidden)]
    #[must_use]
    pub fn with_second_lane(mut self, mut is_alike: impl FnMut() -> bool) -> Inputs {
        let registers = self.variables.iter().filter(|(name, _)| name.starts_with('$') && is_alike());
        let copies = Vec::from_iter(registers.map(|(name, bits)| (Name::from_iter([OTHER_LANE, name]), bits.clone())));
        self.variables.extend(copies);
        self
    }

    fn set(&mut self, target: &Target, name: &str, value: &str) -> Result<(), String> {
        let (lane, rest) = name.strip_prefix(OTHER_LANE).map_or((Lane::This, name), |rest| (Lane::Other, rest));
        let (call, rest) = strip_call(name).map_or((None, rest), |(call, rest)| (Some(call), rest));
        if let Some(register) = rest.strip_prefix('$') {
            if let Some(call) = call {
                return self.set_returned(target, call, register, &number(value)?);
            }
            return self.set_register(target, register, lane, &number(value)?);
        }
        if ENVIRONMENT.contains(&name) || ["@", "%stack.", "%const."].iter().any(|prefix| name.starts_with(prefix)) {
            self.variables.insert(name.into(), Bits::from_integer(128, &number(value)?));
            return Ok(());
        }
        let unknown = "expected a physical register such as $vgpr0, or memory such as p1[0x10]";
        let (function, argument) = rest.strip_suffix(']').and_then(|rest| rest.split_once('[')).ok_or(unknown)?;
        let argument = u128::try_from(number(argument)?).map_err(|_| "the address is out of range")?;
        if function == "volatile" {
            self.set_call(Symbol::Volatile, argument, Bits::from_integer(8, &number(value)?));
            return Ok(());
        }
        let space = function.strip_prefix('p').ok_or(unknown)?;
        let space = space.parse().map_err(|_| "expected an address space after `p`")?;
        let memory = target.description().space(space).and_then(|space| space.memory).unwrap_or(space);
        let epoch = if call.is_some() { Epoch::Call } else { Epoch::Entry };
        let symbol = Symbol::Memory { region: Region::Space(memory), epoch, lane };
        let values = if lane == Lane::This { bytes(value)? } else { vec![Bits::from_integer(8, &number(value)?)] };
        for (byte, offset) in values.into_iter().zip(0..) {
            let address = argument.wrapping_add(offset);
            self.set_call(symbol, call.map_or(address, |call| call_argument(call, address)), byte);
        }
        Ok(())
    }

    fn set_returned(&mut self, target: &Target, call: u32, name: &str, value: &BigInt) -> Result<(), String> {
        let unknown = || format!("the register ${name}");
        let layout = Registers::of(target).layout(name).ok_or_else(unknown)?;
        let ([piece], Some(bits)) = (&layout.pieces[..], layout.width()) else { return Err(unknown()) };
        let (unit, value) = (UnitName::new(&piece.unit).ok_or_else(unknown)?, Bits::from_integer(bits, value));
        for low in (0..bits).step_by(8) {
            let argument = call_argument(call, ((piece.low() + low) / 8).into());
            self.set_call(Symbol::Returned(unit), argument, value.slice(low, 8));
        }
        Ok(())
    }

    fn set_register(&mut self, target: &Target, name: &str, lane: Lane, value: &BigInt) -> Result<(), String> {
        // A counterexample names the upper inputs of a wide unit one by one.
        if name.rsplit_once('.').is_some_and(|(_, index)| index.parse::<u32>().is_ok()) {
            let name = Name::from_iter([lane.prefix(), "$", name]);
            self.variables.insert(name, Bits::from_integer(CHUNK_BITS, value));
            return Ok(());
        }
        let layout: Layout = Registers::of(target).layout(name).ok_or_else(|| format!("the register ${name}"))?;
        let width = layout.width().unwrap_or((value.bits() as u32).max(1).next_multiple_of(CHUNK_BITS));
        if value.bits() > width.into() {
            return Err(format!("the register has {width} bits"));
        }
        let mut rest = Bits::from_integer(width, value);
        for piece in &layout.pieces {
            let bits = piece.bits().unwrap_or(width);
            let mut start = 0;
            for (name, chunk_bits) in chunks(&piece.unit, piece.unit_bits, piece.low() + bits, lane) {
                let field = Bits::new(chunk_bits, (u128::MAX >> (128 - (bits - start).min(chunk_bits))) << piece.low());
                let placed = Bits::new(chunk_bits, rest.slice(start, chunk_bits).to_u128().unwrap_or(0) << piece.low());
                let chunk = self.variables.entry(name).or_insert_with(|| Bits::new(chunk_bits, 0));
                *chunk = replace_bits(&chunk.slice(0, chunk_bits), &placed, &field);
                start += chunk_bits;
            }
            rest = rest.slice(bits, width);
        }
        Ok(())
    }

    /// The value of an uninterpreted function at an argument, if it is set.
    #[doc(hidden)]
    pub fn call(&self, symbol: Symbol, argument: u128) -> Option<Bits> {
        match Home::of(symbol, argument) {
            Home::Memory(place) => self.memory.get(&place).map(|&byte| Bits::new(8, byte.into())),
            Home::Variable(name) => self.variables.get(&name).map(|bits| bits.slice(0, symbol.width())),
        }
    }

    #[doc(hidden)]
    pub fn set_call(&mut self, symbol: Symbol, argument: u128, value: Bits) {
        match Home::of(symbol, argument) {
            Home::Memory(place) => drop(self.memory.insert(place, value.to_u128().unwrap_or(0) as u8)),
            Home::Variable(name) => drop(self.variables.insert(name, value)),
        }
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

    /// Takes out what calls gave, which is kept byte by byte, and lists it in the order of the calls as
    /// [`Inputs::assign`] takes it. Zeros are left out.
    #[doc(hidden)]
    pub fn take_call_entries(&mut self) -> Vec<(String, String)> {
        let mut by_place: BTreeMap<(u32, String), BTreeMap<u128, u8>> = BTreeMap::new();
        self.variables.retain(|name, bits| {
            let Some((call, place, at)) = byte_of_call(name) else { return true };
            by_place.entry((call, place.into())).or_default().insert(at, bits.to_u128().unwrap_or(0) as u8);
            false
        });
        let mut entries = Vec::new();
        for ((call, place), bytes) in by_place {
            if place.starts_with('$') {
                let value: BigInt = bytes.iter().map(|(&at, &byte)| BigInt::from(byte) << (8 * at)).sum();
                if value != BigInt::ZERO {
                    entries.push((format!("call{call}.{place}"), format!("{value:#x}")));
                }
                continue;
            }
            // The runs are found as those of address space 0, and then given their own name.
            let memory = bytes.into_iter().map(|(address, byte)| ((0, address), byte)).collect();
            for (name, run) in (Inputs { memory, ..Inputs::default() }).memory_entries() {
                if run.split(' ').any(|byte| byte != "00") {
                    entries.push((name.replacen("p0", &format!("call{call}.{place}"), 1), run));
                }
            }
        }
        entries
    }
}

/// The call, the register or memory, and the byte's place in it, of a name that [`Home::of`] has made.
fn byte_of_call(name: &str) -> Option<(u32, &str, u128)> {
    let (call, rest) = strip_call(name)?;
    let (place, at) = rest.strip_suffix(']')?.split_once("[0x")?;
    Some((call, place, u128::from_str_radix(at, 16).ok()?))
}

/// The number in a name that starts with `callN.`, and what follows that.
fn strip_call(name: &str) -> Option<(u32, &str)> {
    let (call, rest) = name.strip_prefix("call")?.split_once('.')?;
    Some((call.parse().ok()?, rest))
}

/// Where [`Inputs`] keeps the value of an uninterpreted function.
enum Home {
    Memory((u32, u128)),
    Variable(Name),
}

impl Home {
    fn of(symbol: Symbol, argument: u128) -> Home {
        let name = match symbol {
            Symbol::Memory { region: Region::Space(space), epoch: Epoch::Entry, lane } => match lane {
                Lane::This => return Home::Memory((space, argument)),
                Lane::Other => format!("{OTHER_LANE}p{space}[{argument:#x}]"),
            },
            Symbol::Memory { region: Region::Space(space), epoch: Epoch::Call, .. } => {
                let (call, address) = call_and_place(argument);
                format!("call{call}.p{space}[{address:#x}]")
            }
            Symbol::Returned(unit) => {
                let (call, byte) = call_and_place(argument);
                format!("call{call}.${}[{byte:#x}]", unit.as_str())
            }
            Symbol::Volatile => format!("volatile[{argument}]"),
            Symbol::OtherLane => format!("other-lane[{argument}]"),
            // No counterexample has these, as they arise only where loops are cut.
            Symbol::Memory { .. } => format!("{symbol:?}[{argument:#x}]"),
        };
        Home::Variable(name.into())
    }
}

/// `old`, with the bits of `new` wherever `mask` is set.
fn replace_bits(old: &Bits, new: &Bits, mask: &Bits) -> Bits {
    let differing = Bits::apply(Prim::Xor, &[old, new]);
    Bits::apply(Prim::Xor, &[old, &Bits::apply(Prim::And, &[&differing, mask])])
}

fn bytes(text: &str) -> Result<Vec<Bits>, String> {
    let digits: Vec<char> = text.chars().filter(|letter| !letter.is_whitespace()).collect();
    let byte = |pair: &[char]| u8::from_str_radix(&String::from_iter(pair), 16).ok().filter(|_| pair.len() == 2);
    let bytes: Option<Vec<u8>> = digits.chunks(2).map(byte).collect();
    Ok(bytes.ok_or("expected bytes such as `01 ff`")?.into_iter().map(|byte| Bits::new(8, byte.into())).collect())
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
