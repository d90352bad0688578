//! The types of LLVM IR, as they lie in memory.
//!
//! With no data layout, `llc` takes its target's. A type is then known only if no alignment could put padding in it.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::tokens::Tokens;
use crate::{DataLayout, FloatFormat, limits};

/// A type whose size is known.
pub(super) struct SizedType {
    pub shape: Shape,
    /// In bytes, with the padding that it has in an array.
    pub size: u64,
    pub align: u64,
}

pub(super) enum Shape {
    Integer {
        bits: u32,
    },
    Float(FloatFormat),
    Pointer,
    /// An array or a vector, whose elements are `stride` bytes apart.
    Sequence {
        element: Rc<SizedType>,
        count: u64,
        stride: u64,
    },
    /// Each field with its offset.
    Struct(Vec<(u64, Rc<SizedType>)>),
}

/// Reads types, and knows the named ones of a module.
#[derive(Default)]
pub(super) struct TypeReader<'a> {
    pub layout: Option<&'a str>,
    /// What follows `%name = type`. Each is taken out when it is first read, so a type that holds itself is unknown.
    pub definitions: FxHashMap<&'a str, Tokens<'a>>,
    named: FxHashMap<&'a str, Option<Rc<SizedType>>>,
}

impl<'a> TypeReader<'a> {
    /// `None` for a type of no known size, after which `tokens` may stand anywhere.
    pub(super) fn read(&mut self, tokens: &mut Tokens<'a>) -> Option<Rc<SizedType>> {
        self.nested(tokens, 0)
    }

    fn nested(&mut self, tokens: &mut Tokens<'a>, depth: usize) -> Option<Rc<SizedType>> {
        if depth >= limits::IR_DEPTH {
            return None;
        }
        let depth = depth + 1;
        let ty = match tokens.next()? {
            "[" => self.array(tokens, depth)?.into(),
            "{" => self.structure(tokens, depth, false)?.into(),
            "<" if tokens.eat("{") => self.structure(tokens, depth, true).filter(|_| tokens.eat(">"))?.into(),
            "<" => self.vector(tokens, depth)?.into(),
            "ptr" => self.pointer(tokens)?.into(),
            name if name.starts_with('%') => {
                if let Some(mut definition) = self.definitions.remove(name) {
                    let ty = self.nested(&mut definition, depth);
                    self.named.insert(name, ty);
                }
                self.named.get(name)?.clone()?
            }
            word => self.number(word)?.into(),
        };
        // Before LLVM 15, these went on to a pointer's or a function's type.
        (!matches!(tokens.peek(), Some("*" | "(" | "addrspace"))).then_some(ty)
    }

    fn number(&self, word: &str) -> Option<SizedType> {
        if let Some(&format) = FloatFormat::ALL.iter().find(|format| format.name() == word) {
            let bytes = u64::from(format.bits() / 8);
            return self.padded(Shape::Float(format), bytes, self.stated().float_align(8 * bytes));
        }
        let bits = word.strip_prefix('i')?.parse().ok().filter(|bits| (1..=limits::TYPE_BITS).contains(bits))?;
        self.padded(Shape::Integer { bits }, bits.div_ceil(8).into(), self.integer_align(bits.into()))
    }

    fn pointer(&self, tokens: &mut Tokens) -> Option<SizedType> {
        let mut space = 0;
        if tokens.eat("addrspace") {
            tokens.expect("(")?;
            space = tokens.number().filter(|_| tokens.eat(")"))?;
        }
        let (bits, align) = DataLayout(self.layout?).pointer(space);
        self.padded(Shape::Pointer, bits.div_ceil(8), align)
    }

    fn array(&mut self, tokens: &mut Tokens<'a>, depth: usize) -> Option<SizedType> {
        let (count, element) = self.elements(tokens, depth, "]")?;
        let (stride, align) = (element.size, element.align);
        self.padded(Shape::Sequence { element, count, stride }, count.checked_mul(stride)?, align)
    }

    /// The lanes of a vector have no padding between them, so only those of whole bytes are known.
    fn vector(&mut self, tokens: &mut Tokens<'a>, depth: usize) -> Option<SizedType> {
        let (count, element) = self.elements(tokens, depth, ">")?;
        let stride = match element.shape {
            Shape::Integer { bits } => bits.is_multiple_of(8).then_some(bits / 8)?.into(),
            Shape::Float(format) => (format.bits() / 8).into(),
            Shape::Pointer => element.size,
            _ => return None,
        };
        let bytes = count.checked_mul(stride)?;
        let align = self.stated().vector_align(bytes.checked_mul(8)?);
        self.padded(Shape::Sequence { element, count, stride }, bytes, align)
    }

    fn elements(&mut self, tokens: &mut Tokens<'a>, depth: usize, close: &str) -> Option<(u64, Rc<SizedType>)> {
        let count = tokens.number().filter(|_| tokens.eat("x"))?;
        Some((count, self.nested(tokens, depth).filter(|_| tokens.eat(close))?))
    }

    fn structure(&mut self, tokens: &mut Tokens<'a>, depth: usize, is_packed: bool) -> Option<SizedType> {
        let (mut fields, mut end, mut align) = (Vec::new(), 0_u64, 1);
        while !tokens.eat("}") {
            if !fields.is_empty() {
                tokens.expect(",")?;
            }
            let field = self.nested(tokens, depth)?;
            let field_align = if is_packed { 1 } else { field.align };
            let offset = self.aligned(end, field_align)?;
            end = offset.checked_add(field.size)?;
            align = align.max(field_align);
            fields.push((offset, field));
        }
        let least = if is_packed { 1 } else { self.stated().struct_align() };
        self.padded(Shape::Struct(fields), self.aligned(end, align)?, align.max(least))
    }

    fn padded(&self, shape: Shape, bytes: u64, align: u64) -> Option<SizedType> {
        let size = if self.layout.is_none() && !matches!(shape, Shape::Sequence { .. } | Shape::Struct(_)) {
            bytes.is_power_of_two().then_some(bytes)?
        } else {
            self.aligned(bytes, align)?
        };
        Some(SizedType { shape, size, align: align.max(1) })
    }

    fn aligned(&self, offset: u64, align: u64) -> Option<u64> {
        offset.checked_next_multiple_of(align.max(1)).filter(|&aligned| self.layout.is_some() || aligned == offset)
    }

    /// With no layout, the most that it may be.
    fn integer_align(&self, bits: u64) -> u64 {
        self.layout.map_or(bits.div_ceil(8).next_power_of_two(), |layout| DataLayout(layout).integer_align(bits))
    }

    /// At most LLVM's `getPreferredAlign` of a variable with an initializer, and the same for the usual types.
    pub(super) fn preferred_align(&self, ty: &SizedType) -> u64 {
        let mut inner = ty;
        while let Shape::Sequence { element, .. } = &inner.shape
            && element.align == inner.align
        {
            inner = element;
        }
        let of_type = match inner.shape {
            Shape::Integer { bits } if inner.size < 8 => self.stated().preferred_integer_align(bits.into()),
            Shape::Struct(_) => self.stated().preferred_struct_align(),
            _ => 1,
        };
        // LLVM aligns a variable of more than 128 bits to as many.
        let of_size = if ty.size > 16 { 16 } else { 1 };
        ty.align.max(of_type).max(of_size)
    }

    fn stated(&self) -> DataLayout<'a> {
        DataLayout(self.layout.unwrap_or(""))
    }
}
