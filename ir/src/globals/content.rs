//! The bytes of a constant of LLVM IR.

use num_bigint::{BigInt, Sign};

use super::tokens::Tokens;
use super::types::{Shape, SizedType, TypeReader};
use crate::limits;
use crate::target::ByteOrder;

/// In characters. A longer lane of a `splat` is left unknown, as it is read once for each lane.
const LONGEST_SPLAT: usize = 64;

/// A constant's bytes, in the order of addresses. Padding, undef, addresses and expressions are not known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Content {
    little_endian: Vec<Option<u8>>,
    big_endian: Vec<Option<u8>>,
}

impl Content {
    pub fn bytes(&self, order: ByteOrder) -> &[Option<u8>] {
        if order == ByteOrder::Big { &self.big_endian } else { &self.little_endian }
    }

    /// Reads a constant with its type. `None` unless its bytes lie in places that no target's data layout changes.
    pub(crate) fn under_any_layout(constant: &str) -> Option<Content> {
        // A number or a vector has padding only at its end, and these arrays have none, so any layout will do.
        let start = Vec::from_iter(Tokens(constant).take(5));
        let is_dense_array = matches!(start[..], ["[", _, "x", "i8" | "float" | "double", "]"]);
        let is_aggregate = || Tokens(constant).any(|token| matches!(token, "[" | "{"));
        let mut types = TypeReader::default();
        types.layout = (is_dense_array || !is_aggregate()).then_some("e");

        let mut tokens = Tokens(constant);
        let ty = types.read(&mut tokens).filter(|ty| !has_pointer(ty))?;
        let mut content = Content::read(&mut types, &ty, tokens)?;
        content.little_endian.truncate(stored_bytes(&ty) as usize);
        content.big_endian.truncate(stored_bytes(&ty) as usize);
        Some(content)
    }

    /// `value` is what follows the type. `None` if the constant is too large.
    pub(super) fn read<'a>(types: &mut TypeReader<'a>, ty: &SizedType, value: Tokens<'a>) -> Option<Content> {
        let unknown = vec![None; usize::try_from(ty.size).ok().filter(|&size| size <= limits::CONSTANT_BYTES)?];
        let mut content = Content { little_endian: unknown.clone(), big_endian: unknown };
        content.write(types, 0, ty, value);
        Some(content)
    }

    /// Leaves unknown what it cannot read.
    fn write<'a>(&mut self, types: &mut TypeReader<'a>, at: u64, ty: &SizedType, mut value: Tokens<'a>) -> Option<()> {
        match (value.next()?, &ty.shape) {
            // The null pointer's bits are the target's to choose, as are those of one in a larger constant.
            ("zeroinitializer", _) if !has_pointer(ty) => self.put(at, &vec![0; stored_bytes(ty) as usize]),
            (word, &Shape::Integer { bits }) if bits < 8 || bits.is_multiple_of(8) => {
                let number = integer(word)? & ((BigInt::from(1) << bits) - 1);
                self.put_number(at, &number, bits.div_ceil(8))
            }
            (word, &Shape::Float(format)) => {
                self.put_number(at, &crate::float::read_literal(format, word)?.into(), format.bits() / 8)
            }
            (word, Shape::Sequence { count, stride: 1, .. }) if word.starts_with("c\"") => {
                self.put(at, &string(word).filter(|bytes| bytes.len() as u64 == *count)?)
            }
            ("splat", Shape::Sequence { element, count, stride: stride @ 1.. }) => {
                value.expect("(")?;
                let lane = Some(value.item()).filter(|lane| lane.0.len() <= LONGEST_SPLAT)?;
                self.write_all(types, (0..*count).map(|index| (at + index * stride, &**element, lane)))
            }
            (open @ ("[" | "<"), Shape::Sequence { element, count, stride }) => {
                let items = value.items(if open == "[" { "]" } else { ">" }).filter(|it| it.len() as u64 == *count)?;
                self.write_all(types, (0..).zip(items).map(|(index, item)| (at + index * stride, &**element, item)))
            }
            (open, Shape::Struct(fields)) if open == "{" || open == "<" && value.eat("{") => {
                let items = value.items("}").filter(|items| items.len() == fields.len())?;
                self.write_all(types, fields.iter().zip(items).map(|((offset, ty), item)| (at + offset, &**ty, item)))
            }
            _ => None,
        }
    }

    /// Each item repeats its type before its value.
    fn write_all<'a, 't>(
        &mut self,
        types: &mut TypeReader<'a>,
        items: impl Iterator<Item = (u64, &'t SizedType, Tokens<'a>)>,
    ) -> Option<()> {
        for (at, ty, mut item) in items {
            types.read(&mut item).filter(|stated| stated.size == ty.size)?;
            self.write(types, at, ty, item);
        }
        Some(())
    }

    fn put(&mut self, at: u64, bytes: &[u8]) -> Option<()> {
        let place = at as usize..at as usize + bytes.len();
        for order in [&mut self.little_endian, &mut self.big_endian] {
            order.get_mut(place.clone())?.iter_mut().zip(bytes).for_each(|(cell, &byte)| *cell = Some(byte));
        }
        Some(())
    }

    fn put_number(&mut self, at: u64, number: &BigInt, bytes: u32) -> Option<()> {
        let (Sign::Plus | Sign::NoSign, mut digits) = number.to_bytes_le() else { return None };
        digits.resize(bytes as usize, 0);
        self.put(at, &digits)?;
        self.big_endian[at as usize..][..digits.len()].reverse();
        Some(())
    }
}

/// A type's bytes without the padding at the end of a number or a vector. In a vector, that would be the next lane.
fn stored_bytes(ty: &SizedType) -> u64 {
    match ty.shape {
        Shape::Integer { bits } => bits.div_ceil(8).into(),
        Shape::Float(format) => (format.bits() / 8).into(),
        Shape::Sequence { count, stride, .. } => count * stride,
        _ => ty.size,
    }
}

/// Parts of no size are passed over, so the search takes no longer than the type has bytes, at each depth.
fn has_pointer(ty: &SizedType) -> bool {
    match &ty.shape {
        _ if ty.size == 0 => false,
        Shape::Pointer => true,
        Shape::Sequence { element, .. } => has_pointer(element),
        Shape::Struct(fields) => fields.iter().any(|(_, field)| has_pointer(field)),
        Shape::Integer { .. } | Shape::Float(_) => false,
    }
}

pub(super) fn integer(word: &str) -> Option<BigInt> {
    match word {
        "true" => Some(1.into()),
        "false" => Some(0.into()),
        _ if word.len() > limits::DIGITS || word.contains('_') => None,
        _ => word.parse().ok(),
    }
}

/// The bytes of `c"…"`, which has `\\` for a backslash and `\XX` for any byte.
fn string(token: &str) -> Option<Vec<u8>> {
    let mut rest = token.strip_prefix("c\"")?.strip_suffix('"')?.as_bytes();
    let mut bytes = Vec::new();
    let digit = |byte: u8| char::from(byte).to_digit(16).map(|digit| digit as u8);
    loop {
        let byte;
        (byte, rest) = match rest {
            [] => return Some(bytes),
            [b'\\', b'\\', rest @ ..] => (b'\\', rest),
            [b'\\', high, low, rest @ ..] => (digit(*high)? << 4 | digit(*low)?, rest),
            [byte, rest @ ..] => (*byte, rest),
        };
        bytes.push(byte);
    }
}
