//! Memory operands, in and out: `(volatile load (s32) from %ir.p + 4, align 2, addrspace 1)`.

use std::fmt;

use super::scan::Scanner;
use crate::{Error, MemOperand, Target, Type};

const ORDERINGS: &[&str] = &["syncscope", "unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"];

pub(super) fn read(scanner: &mut Scanner, target: &Target) -> Result<MemOperand, Error> {
    let mut access = MemOperand::default();
    let token = |scanner: &mut Scanner| match scanner.balanced(|rest| b" ,".contains(&rest[0]))? {
        "" => Err(scanner.expected("more of the memory operand")),
        text => Ok(text.to_owned()),
    };
    scanner.expect("(")?;
    while !matches!(scanner.peek_word(), "load" | "store") {
        if scanner.eat_word("volatile") { access.volatile = true } else { access.hints.push(token(scanner)?.into()) }
    }
    (access.load, access.store) = (scanner.eat_word("load"), scanner.eat_word("store"));
    let mut atomic = Vec::new();
    while ORDERINGS.contains(&scanner.peek_word()) {
        atomic.push(token(scanner)?);
    }
    access.atomic = (!atomic.is_empty()).then(|| atomic.join(" ").into());
    access.ty = size(scanner, target)?;
    if ["from", "into", "on"].iter().any(|word| scanner.eat_word(word)) {
        let base = scanner.balanced(|rest| matches!(rest, [b',', ..] | [b' ', b'+' | b'-', b' ', ..]))?;
        access.base = Some(base.into());
        access.offset = scanner.offset()?;
    }
    access.base_align = natural_align(access.ty);
    let mut stated_base = None;
    while scanner.eat(",") {
        if scanner.eat_word("align") {
            access.base_align = alignment(scanner)?;
        } else if scanner.eat_word("basealign") {
            stated_base = Some(alignment(scanner)?);
        } else if scanner.eat_word("addrspace") {
            access.address_space = scanner.number("an address space")?;
        } else if scanner.rest().starts_with('!') {
            access.metadata.push(scanner.balanced(|rest| rest[0] == b',')?.into());
        } else {
            return Err(scanner.expected("`align`, `addrspace` or metadata"));
        }
    }
    access.base_align = stated_base.unwrap_or(access.base_align);
    scanner.expect(")")?;
    Ok(access)
}

fn size(scanner: &mut Scanner, target: &Target) -> Result<Option<Type>, Error> {
    if scanner.eat("unknown-size") {
        return Ok(None);
    }
    if scanner.eat("(") {
        // LLVM prints an access of no bytes, which only memcpy and its kin can have, as `(s0)`.
        let ty = if scanner.eat_word("s0") { None } else { Some(scanner.ty(target)?) };
        return scanner.expect(")").map(|()| ty);
    }
    let start = *scanner;
    match scanner.number::<u32>("a type or a size")? {
        0 => Ok(None),
        bytes => start.width(u64::from(bytes) * 8).map(|bits| Some(Type::scalar(bits))),
    }
}

fn alignment(scanner: &mut Scanner) -> Result<u64, Error> {
    let start = *scanner;
    let align: u64 = scanner.number("an alignment")?;
    if align.is_power_of_two() { Ok(align) } else { Err(start.expected("a power of two")) }
}

/// The alignment that LLVM's parser assumes when none is written.
fn natural_align(ty: Option<Type>) -> u64 {
    ty.map_or(1, |ty| u64::from(ty.bits().div_ceil(8)).next_power_of_two())
}

impl fmt::Display for MemOperand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.volatile { "(volatile " } else { "(" })?;
        self.hints.iter().try_for_each(|hint| write!(f, "{hint} "))?;
        let (verb, preposition) = match (self.load, self.store) {
            (true, true) => ("load store", "on"),
            (true, false) => ("load", "from"),
            (false, _) => ("store", "into"),
        };
        write!(f, "{verb} ")?;
        self.atomic.iter().try_for_each(|atomic| write!(f, "{atomic} "))?;
        match self.ty {
            Some(ty) => write!(f, "({ty})")?,
            None => f.write_str("unknown-size")?,
        }
        if self.base.is_some() || self.offset != 0 {
            write!(f, " {preposition} {}", self.base.as_deref().unwrap_or("unknown-address"))?;
            super::print::offset(f, self.offset)?;
        }
        if self.align() != natural_align(self.ty) {
            write!(f, ", align {}", self.align())?;
        }
        if self.align() != self.base_align {
            write!(f, ", basealign {}", self.base_align)?;
        }
        self.metadata.iter().try_for_each(|item| write!(f, ", {item}"))?;
        if self.address_space != 0 {
            write!(f, ", addrspace {}", self.address_space)?;
        }
        f.write_str(")")
    }
}
