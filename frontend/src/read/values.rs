//! Operands and constants.

use mirtv_ir::read_literal;
use num_bigint::BigInt;

use super::keywords::is_keyword;
use super::lexer::Lexer;
use super::{Reader, Result, Stop};
use crate::limits;
use crate::syntax::{Operand, Type, Value};

const PLAIN_CONSTANTS: &[&str] = &["true", "false", "null", "zeroinitializer", "undef", "poison", "splat"];
const UNREAD_CONSTANTS: &[&str] = &["asm", "blockaddress", "dso_local_equivalent", "no_cfi", "ptrauth", "none"];

/// Between an argument's type and its value.
fn starts_attribute(at: Lexer) -> bool {
    let word = at.peek();
    let is_constant = PLAIN_CONSTANTS.contains(&word) || UNREAD_CONSTANTS.contains(&word) || is_keyword(word);
    let is_literal = ["c\"", "u0x", "s0x"].iter().any(|start| word.starts_with(start));
    word.starts_with(|first: char| first.is_ascii_lowercase() || first == '"') && !is_constant && !is_literal
}

impl Reader<'_> {
    pub(super) fn operand(&mut self) -> Result<Operand> {
        let ty = self.ty()?;
        self.operand_of(ty)
    }

    pub(super) fn operand_of(&mut self, ty: Type) -> Result<Operand> {
        let value = self.nested(1, |reader| reader.value(&ty))?;
        Ok(Operand::new(ty, value))
    }

    pub(super) fn argument(&mut self) -> Result<Operand> {
        if self.at.eat("metadata") {
            let start = self.at;
            while !matches!(self.at.peek(), "," | ")") {
                self.at.skip()?;
            }
            return Ok(Operand::new(Type::Other("metadata".into()), Value::Metadata(self.at.since(start).into())));
        }
        let ty = self.ty()?;
        let attributes = self.attributes(starts_attribute)?;
        Ok(Operand { attributes, ..self.operand_of(ty)? })
    }

    fn value(&mut self, ty: &Type) -> Result<Value> {
        let (start, token) = (self.at, self.at.peek());
        match token.as_bytes().first() {
            Some(b'%') => return self.name('%', "a value").map(Value::Local),
            Some(b'@') if matches!(ty, Type::Pointer(_)) => return self.name('@', "a global").map(Value::Global),
            _ if is_keyword(token) => return self.expression(ty),
            _ if UNREAD_CONSTANTS.contains(&token) => return Err(Stop::Unread(format!("`{token}`"))),
            _ => {}
        }
        let wrong = || start.expected(&format!("a value of the type {ty}"));
        Ok(match (self.at.next(), ty) {
            ("undef", _) => Value::Undef,
            ("poison", _) => Value::Poison,
            ("zeroinitializer", _) | ("null", Type::Pointer(_)) => Value::Zero,
            (_, Type::Other(_)) => return Err(Stop::Unread(format!("the type {ty}"))),
            ("true" | "false", Type::Int(1)) => Value::Int(u8::from(token == "true").into()),
            ("splat", Type::Vector(_, element)) => {
                self.at.expect("(")?;
                let lane = Some(self.operand()?).filter(|lane| lane.ty == **element).ok_or_else(wrong)?;
                self.at.expect(")")?;
                Value::Splat(lane.into())
            }
            ("<", Type::Vector(lanes, element)) => {
                let members = self.list(">", Self::operand)?;
                let fits = members.len() == *lanes as usize && members.iter().all(|lane| lane.ty == **element);
                fits.then_some(Value::Members(members)).ok_or_else(wrong)?
            }
            ("[", Type::Array(count, _)) => self.members("]", ty, *count)?.ok_or_else(wrong)?,
            ("{", Type::Struct(it)) => self.members("}", ty, it.fields.len() as u64)?.ok_or_else(wrong)?,
            ("<", Type::Struct(it)) if self.at.eat("{") => {
                let value = self.members("}", ty, it.fields.len() as u64)?.ok_or_else(wrong)?;
                self.at.expect(">")?;
                value
            }
            (_, Type::Array(..)) if token.starts_with("c\"") => return Err(Stop::Unread("a string as a value".into())),
            _ if token.len() > limits::DIGITS => return Err(start.too_many_digits()),
            (_, Type::Int(_)) if token.starts_with("s0x") => return Err(Stop::Unread("a signed hexadecimal".into())),
            (_, Type::Int(_)) => Value::Int(integer(token).ok_or_else(wrong)?),
            (_, &Type::Float(format)) => Value::Float(read_literal(format, token).ok_or_else(wrong)?),
            _ => return Err(wrong()),
        })
    }

    /// `None` unless they are the `count` members of `ty`.
    fn members(&mut self, close: &str, ty: &Type, count: u64) -> Result<Option<Value>> {
        let members = self.list(close, Self::operand)?;
        let fits = members.len() as u64 == count && (0..).zip(&members).all(|(at, it)| ty.member(at) == Some(&it.ty));
        Ok(fits.then_some(Value::Members(members)))
    }
}

fn integer(token: &str) -> Option<BigInt> {
    let (digits, radix) = token.strip_prefix("u0x").map_or((token, 10), |digits| (digits, 16));
    BigInt::parse_bytes(digits.as_bytes(), radix).filter(|_| !digits.contains(['_', '+']))
}
