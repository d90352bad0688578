//! Reading types, named ones included.

use mirtv_ir::{FloatFormat, Name, limits};

use super::{Reader, Result, Stop};
use crate::syntax::{Struct, Type};

const WITHOUT_MEANING: &[&str] = &["label", "metadata", "token", "x86_fp80", "ppc_fp128", "x86_mmx", "x86_amx"];

pub(super) fn starts_type(token: &str) -> bool {
    matches!(token, "void" | "ptr" | "target" | "[" | "{" | "<")
        || token.starts_with('%')
        || WITHOUT_MEANING.contains(&token)
        || float_format(token).is_some()
        || integer_bits(token).is_some()
}

fn float_format(word: &str) -> Option<FloatFormat> {
    FloatFormat::ALL.iter().copied().find(|format| format.name() == word)
}

fn integer_bits(word: &str) -> Option<u32> {
    word.strip_prefix('i').filter(|digits| !digits.starts_with('+'))?.parse().ok().filter(|&bits| bits > 0)
}

impl Reader<'_> {
    pub(super) fn ty(&mut self) -> Result<Type> {
        let ty = self.nested(1, Self::bare_type)?;
        if self.at.peek() == "*" {
            return Err(self.at.error("typed pointers are not read; `opt -S` from LLVM 17 on rewrites them as `ptr`"));
        }
        Ok(ty)
    }

    fn bare_type(&mut self) -> Result<Type> {
        let start = self.at;
        if start.peek().starts_with('%') {
            return self.named_type();
        }
        let as_written = |reader: &mut Self| {
            reader.at = start;
            reader.at.eat("target");
            reader.at.skip().map(|()| Type::Other(reader.at.since(start).into()))
        };
        Ok(match self.at.next() {
            "void" => Type::Void,
            "ptr" => match self.address_space() {
                Err(Stop::Unread(_)) => Type::Other(self.at.since(start).into()),
                space => Type::Pointer(space?.unwrap_or(0)),
            },
            "[" => {
                let (count, element) = self.sequence("]")?;
                Type::Array(count, element.into())
            }
            "{" => self.structure(false)?,
            "<" if self.at.eat("{") => {
                let ty = self.structure(true)?;
                self.at.expect(">")?;
                ty
            }
            "<" if self.at.peek() == "vscale" => as_written(self)?,
            "<" => match self.sequence(">")? {
                (0, _) | (_, Type::Void | Type::Vector(..) | Type::Array(..) | Type::Struct(_)) => {
                    return Err(start.error("a vector has one or more integers, floats or pointers"));
                }
                (lanes, element) if lanes <= limits::LANES.into() => Type::vector(lanes as u32, element),
                _ => as_written(self)?,
            },
            word if word == "target" || WITHOUT_MEANING.contains(&word) => as_written(self)?,
            word => match (float_format(word), integer_bits(word)) {
                (Some(format), _) => Type::Float(format),
                (_, Some(bits)) if bits <= limits::TYPE_BITS => Type::Int(bits),
                (_, Some(_)) => as_written(self)?,
                _ => return Err(start.expected("a type")),
            },
        })
    }

    pub(super) fn address_space(&mut self) -> Result<Option<u32>> {
        if !self.at.eat("addrspace") {
            return Ok(None);
        }
        self.at.expect("(")?;
        if self.at.peek().starts_with('"') {
            self.at.next();
            self.at.expect(")")?;
            return Err(Stop::Unread("an address space that has a name".into()));
        }
        let space = self.at.number("the number of an address space")?;
        self.at.expect(")").map(|()| Some(space))
    }

    /// The `N x T` of an array or a vector.
    fn sequence(&mut self, close: &str) -> Result<(u64, Type)> {
        let count = self.at.number("a count")?;
        self.at.expect("x")?;
        let element = self.ty()?;
        self.at.expect(close).map(|()| (count, element))
    }

    fn structure(&mut self, is_packed: bool) -> Result<Type> {
        Ok(Type::Struct(Struct { name: None, fields: self.list("}", Self::ty)?, is_packed }.into()))
    }

    fn named_type(&mut self) -> Result<Type> {
        let start = self.at;
        let name = self.name('%', "a type")?;
        if let Some(definition) = self.type_texts.remove(&name) {
            let after_name = std::mem::replace(&mut self.at, definition);
            let deepest_outside = std::mem::replace(&mut self.deepest, self.depth);
            let ty = self.definition(&name)?;
            self.types.insert(name.clone(), (ty, self.deepest - self.depth));
            self.at = after_name;
            self.deepest = deepest_outside;
        }
        let found = self.types.get(&name).cloned();
        let (ty, levels) = found.ok_or_else(|| start.error(format!("type %{name} is not defined, or holds itself")))?;
        self.nested(levels, |_| Ok(ty))
    }

    fn definition(&mut self, name: &Name) -> Result<Type> {
        if self.at.eat("opaque") {
            return Ok(Type::Other(format!("%{name}").into()));
        }
        // A name is no level of its own, unless it only stands for another.
        let ty = if self.at.peek().starts_with('%') { self.ty()? } else { self.bare_type()? };
        Ok(match ty {
            Type::Struct(it) if it.name.is_none() => {
                Type::Struct(Struct { name: Some(name.clone()), ..Struct::clone(&it) }.into())
            }
            other => other,
        })
    }
}
