//! Reading the operands of an instruction.

use num_bigint::BigInt;

use super::body::{Body, block_reference, list, skip_ir_name, starts_register};
use super::scan::Scanner;
use crate::{Error, FloatFormat, FloatPred, Operand, Pred, Reg, RegFlags, RegOperand, limits};

const ANNOTATIONS: &[&str] = &["debug-location", "debug-instr-number", "pcsections", "mmra"];
const OTHER_REFERENCES: &[&str] = &["%ir.", "%ir-block.", "%jump-table."];

impl Body {
    pub(super) fn operand(&mut self, scanner: &mut Scanner) -> Result<Operand, Error> {
        let start = *scanner;
        match self.known_operand(scanner)? {
            Some(operand) if scanner.at_end() || ends_operand(scanner.rest().as_bytes()) => return Ok(operand),
            Some(Operand::Reg(_)) => return Err(scanner.expected("`,`")),
            _ => *scanner = start,
        }
        match scanner.balanced(ends_operand)? {
            "" => Err(scanner.expected("an operand")),
            text if ANNOTATIONS.contains(&start.peek_word()) => Ok(Operand::Annotation(text.into())),
            text => Ok(Operand::Other(text.into())),
        }
    }

    /// `None` for one that has no form here, after which `scanner` may stand anywhere.
    pub(super) fn known_operand(&mut self, scanner: &mut Scanner) -> Result<Option<Operand>, Error> {
        let start = *scanner;
        let is_plainly_register = matches!(scanner.rest().as_bytes(), [b'%', b'0'..=b'9', ..])
            // A register that is called `const`, with a sub-register.
            || scanner.rest().strip_prefix("%const.").is_some_and(|rest| rest.starts_with(char::is_alphabetic));
        Ok(Some(if is_plainly_register {
            Operand::Reg(self.register(scanner)?)
        } else if scanner.eat("%subreg.") {
            Operand::SubRegIndex(scanner.word().into())
        } else if scanner.eat_before_digit("%bb.") {
            Operand::Block(block_reference(scanner)?)
        } else if scanner.eat_before_digit("%stack.") || scanner.eat("%fixed-stack.") {
            let id = scanner.number("a stack object's number")?;
            skip_ir_name(scanner);
            Operand::Stack { id, fixed: start.rest().starts_with("%fixed") }
        } else if scanner.eat_before_digit("%const.") {
            Operand::Pool(scanner.number("a constant's number")?)
        } else if OTHER_REFERENCES.iter().any(|prefix| scanner.rest().starts_with(prefix)) {
            return Ok(None);
        } else if starts_register(scanner) {
            Operand::Reg(self.register(scanner)?)
        } else if scanner.eat("@") {
            let name = scanner.balanced(|rest| rest[0] == b' ' || ends_operand(rest))?.into();
            Operand::Global { name, offset: scanner.offset()? }
        } else if scanner.eat("intpred(") {
            let name = scanner.word();
            let pred = Pred::ALL.into_iter().find(|pred| pred.name() == name);
            scanner.expect(")")?;
            Operand::Pred(pred.ok_or_else(|| start.error(format!("`{name}` is no integer predicate")))?)
        } else if scanner.eat("floatpred(") {
            let name = scanner.word();
            let pred = FloatPred::ALL.into_iter().find(|pred| pred.name() == name);
            scanner.expect(")")?;
            Operand::FloatPred(pred.ok_or_else(|| start.error(format!("`{name}` is no predicate on floats")))?)
        } else if let Some(&format) = FloatFormat::ALL.iter().find(|format| scanner.eat_word(format.name())) {
            let text = scanner.take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte));
            let Some(bits) = crate::float::read_literal(format, text) else { return Ok(None) };
            Operand::float(format, bits)
        } else if scanner.eat("shufflemask(") {
            Operand::ShuffleMask(shuffle_mask(scanner)?)
        } else if matches!(scanner.rest().as_bytes(), [b'i' | b's' | b'p', b'0'..=b'9', ..]) {
            scanner.take_while(|byte| byte.is_ascii_alphabetic());
            let bits = start.width(scanner.number("a width")?)?;
            let Some(value) = integer(scanner.word()) else { return Ok(None) };
            Operand::Const { bits, value }
        } else {
            let word = scanner.word();
            // LLVM takes an immediate from 2^63 up as its two's complement.
            let Ok(value) = word.parse().or_else(|_| word.parse::<u64>().map(|value| value as i64)) else {
                return Ok(None);
            };
            Operand::Imm(value)
        }))
    }

    pub(super) fn register(&mut self, scanner: &mut Scanner) -> Result<RegOperand, Error> {
        let mut flags = RegFlags::empty();
        while !scanner.rest().starts_with(['%', '$', '_']) {
            let start = *scanner;
            flags |= match scanner.word() {
                "implicit-def" => RegFlags::IMPLICIT | RegFlags::DEF,
                word => RegFlags::from_word(word).ok_or_else(|| start.expected("a register"))?,
            };
        }
        let start = *scanner;
        let is_virtual = scanner.eat("%");
        let name = if is_virtual || scanner.eat("$") {
            scanner.word()
        } else {
            scanner.expect("_")?;
            "noreg"
        };
        if name.is_empty() {
            return Err(scanner.expected("a register's name"));
        }
        let sub = scanner.eat(".").then(|| scanner.word().into());
        let has_class = is_virtual && !scanner.rest().starts_with("::") && scanner.eat(":");
        let reg = match is_virtual {
            true if has_class => self.declare(name, scanner.word()).map(Reg::Virtual),
            true => self.vreg(name).map(Reg::Virtual),
            false => Ok(Reg::Physical(name.into())),
        };
        let mut operand = RegOperand { reg: reg.map_err(|why| start.error(why))?, sub, flags, tied: None };
        while scanner.eat("(") {
            if scanner.eat("tied-def") {
                operand.tied = Some(scanner.number("an operand's index")?);
            } else {
                let ty = scanner.ty(&self.function.target)?;
                let vreg = operand.vreg().ok_or_else(|| start.error("a physical register has no type"))?;
                let known = *self.function.reg_mut(vreg).ty.get_or_insert(ty);
                if known != ty {
                    return Err(start.error(format!("%{name} is both {known} and {ty}")));
                }
            }
            scanner.expect(")")?;
        }
        Ok(operand)
    }
}

/// What follows `shufflemask(`.
fn shuffle_mask(scanner: &mut Scanner) -> Result<Vec<Option<u32>>, Error> {
    let mut mask = Vec::new();
    list(scanner, |scanner| {
        let is_undef = scanner.eat("undef") || scanner.eat_word("-1");
        mask.push(if is_undef { None } else { Some(scanner.number("a lane or `undef`")?) });
        Ok(())
    })?;
    scanner.expect(")")?;
    Ok(mask)
}

fn ends_operand(rest: &[u8]) -> bool {
    matches!(rest, [b',' | b'{', ..] | [b':', b':', ..])
}

fn integer(word: &str) -> Option<BigInt> {
    match word {
        "true" => Some(1.into()),
        "false" => Some(0.into()),
        _ if word.len() > limits::DIGITS => None,
        _ => match word.strip_prefix("u0x") {
            Some(digits) => BigInt::parse_bytes(digits.as_bytes(), 16),
            None => word.parse().ok(),
        },
    }
}
