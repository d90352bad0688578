//! The vector ALU: how each encoding finds its operands, modifiers and results.

use smallvec::SmallVec;

use super::operations::{self, Operation};
use crate::machine::Step;
use crate::{Result, Value, Word, unsupported};

// The bits of a source's modifiers, LLVM's `SISrcMods`.
const NEG: i64 = 1;
const ABS: i64 = 2;
const OP_SEL: i64 = 4;
const OP_SEL_HI: i64 = 8;
/// In SDWA. Before LLVM 21 this shared the bit of `NEG`.
const SEXT: i64 = 16;

/// Words at the end of an opcode that name an encoding or a generation.
const SUFFIXES: &[&str] = &["e32", "e64", "sdwa", "t16", "fake16", "opsel", "gfx9", "gfx11", "pseudo", "PSEUDO"];

/// `full` lacks the `V_`.
pub(super) fn execute(step: &mut Step, full: &str) -> Result<()> {
    let mut name = full;
    while let Some((stem, _)) = name.rsplit_once('_').filter(|(_, suffix)| SUFFIXES.contains(suffix)) {
        name = stem;
    }
    let form = Form { name, suffixes: &full[name.len()..] };
    let width = if name.ends_with("16") {
        16
    } else if name.ends_with("64") {
        64
    } else {
        32
    };
    if let Some(half) = name.strip_prefix("PK_") {
        return packed(step, half);
    }
    if let Some((pred, width)) = name.strip_prefix("CMP_").and_then(operations::comparison) {
        let x = form.words(step, &[width; 2], false)?.0;
        let holds = step.computed(x[0].compare(pred, x[1]));
        return step.mask_result(holds);
    }
    match name {
        "MOV_B16" | "MOV_B32" | "MOV_B64" | "READFIRSTLANE_B32" | "ACCVGPR_READ_B32" | "ACCVGPR_WRITE_B32"
        | "ACCVGPR_MOV_B32" => {
            let value = form.sources(step, &[width], false)?.0[0];
            form.finish(step, value)
        }
        "NOT_B16" | "NOT_B32" | "AND_B16" | "AND_B32" | "OR_B16" | "OR_B32" | "XOR_B16" | "XOR_B32" | "XNOR_B32" => {
            let x = form.sources(step, &[width; 2][..if name.starts_with("NOT") { 1 } else { 2 }], false)?.0;
            let (a, b) = (step.unpoisoned(x[0]), step.unpoisoned(x[x.len() - 1]));
            let result = match &name[..2] {
                "NO" => a.not(),
                "AN" => a.and(b),
                "OR" => a.or(b),
                "XO" => a.xor(b),
                _ => a.xor(b).not(),
            };
            form.finish(step, result)
        }
        "CNDMASK_B16" | "CNDMASK_B32" | "CNDMASK_B64" => select(step, form, width),
        "ADD_CO_U32" | "SUB_CO_U32" | "SUBREV_CO_U32" | "ADDC_U32" | "SUBB_U32" | "SUBBREV_U32" => {
            with_carry(step, form)
        }
        "MAD_U64_U32" | "MAD_I64_I32" => {
            let x = form.words(step, &[32, 32, 64], false)?.0;
            let (sum, carry) = operations::multiply_add(x[0], x[1], x[2], name == "MAD_I64_I32");
            two_results(step, sum, carry)
        }
        "BITOP3_B16" | "BITOP3_B32" => truth_table(step, form, width),
        _ => {
            let Some(operation) = operations::vector(name) else { return Err(crate::Halt::UnknownOpcode) };
            let (x, clamp) = form.words(step, operation.0, saturates(name))?;
            form.finish(step, compute(name, operation, &x, clamp).into())
        }
    }
}

/// Whether `clamp` makes the instruction saturate. On the others it is unsupported.
fn saturates(name: &str) -> bool {
    matches!(name.split('_').collect::<SmallVec<[_; 4]>>()[..], ["ADD" | "SUB", _] | ["ADD" | "SUB", "NC", _])
}

fn compute<'a>(name: &str, (_, plain): Operation, x: &[Word<'a>], clamp: bool) -> Word<'a> {
    if clamp { x[0].saturating(x[1], name.starts_with("SUB"), name.contains("_I")) } else { plain(x) }
}

type Sources<T> = (SmallVec<[T; 3]>, bool);

#[derive(Clone, Copy)]
struct Form<'n> {
    name: &'n str,
    suffixes: &'n str,
}

impl Form<'_> {
    fn is(self, suffix: &str) -> bool {
        self.suffixes.contains(suffix)
    }

    fn words<'a>(self, step: &mut Step<'_, 'a>, widths: &[u32], may_clamp: bool) -> Result<Sources<Word<'a>>> {
        let (values, clamp) = self.sources(step, widths, may_clamp)?;
        Ok((values.into_iter().map(|value| step.plain(value)).collect(), clamp))
    }

    /// The sources and the `clamp` bit. Either each source has its modifiers before it, or none has. After the sources
    /// come `clamp` and other fields, which must be 0.
    fn sources<'a>(self, step: &mut Step<'_, 'a>, widths: &[u32], may_clamp: bool) -> Result<Sources<Value<'a>>> {
        let (count, given) = (widths.len(), step.inst.explicit().len());
        let has_modifiers = given > count + 1;
        let after = if has_modifiers { 2 * count } else { count };
        let selectors = if self.is("sdwa") { count + if self.name.starts_with("CMP_") { 0 } else { 2 } } else { 0 };
        if given < after + selectors {
            return unsupported("this number of operands");
        }
        let clamp = may_clamp && given > after && step.imm(after)? != 0;
        if clamp && step.gpu()?.generation < 8 {
            return unsupported("clamp before gfx8");
        }
        for index in after + usize::from(clamp)..given - selectors {
            if step.imm(index)? != 0 {
                return unsupported("this clamp, omod or op_sel");
            }
        }
        let source = |(index, &width): (usize, &u32)| match if has_modifiers {
            step.imm(2 * index)?
        } else {
            return step.source(index, width);
        } {
            modifiers @ (0 | NEG | SEXT) if self.is("sdwa") => {
                let (low, bits) = selection(step.imm(given - count + index)?)?;
                let part = step.source(2 * index + 1, 32)?.slice(low, bits);
                let part = if modifiers == 0 { part } else { step.plain(part).sext(32).into() };
                Ok(part.moved(|word| word.zext(width)))
            }
            0 => step.source(2 * index + 1, width),
            OP_SEL if width == 16 && step.reg(2 * index + 1).is_ok() => {
                Ok(step.source(2 * index + 1, 32)?.slice(16, 16))
            }
            _ => unsupported("this source modifier"),
        };
        Ok((widths.iter().enumerate().map(source).collect::<Result<_>>()?, clamp))
    }

    fn finish<'a>(self, step: &mut Step<'_, 'a>, result: Value<'a>) -> Result<()> {
        let mut result = step.computed(result);
        // As `GCNSubtarget::zeroesHigh16BitsOfDest` says. Elsewhere the high half keeps what the register held.
        let zeroes_high = match step.gpu()?.generation {
            ..=8 => true,
            9 => {
                let legacy = ["REV_", "ADD_U", "SUB_U", "MUL_LO", "MIN_", "MAX_", "MAD_U16", "MAD_I16"];
                !self.is("gfx9") && legacy.iter().any(|part| self.name.contains(part))
            }
            _ => false,
        };
        if result.width() == 16 && zeroes_high {
            result = result.moved(|word| word.zext(32));
        }
        if self.is("sdwa") {
            result = place(step, result)?;
        }
        step.result(result)
    }
}

/// The lowest bit and the width that an SDWA selector names.
fn selection(selector: i64) -> Result<(u32, u32)> {
    match selector {
        0..=3 => Ok((8 * selector as u32, 8)),
        4 | 5 => Ok((16 * (selector as u32 - 4), 16)),
        6 => Ok((0, 32)),
        _ => unsupported("this SDWA selector"),
    }
}

/// Puts an SDWA result where `dst_sel` says, and fills the rest as `dst_unused` says.
fn place<'a>(step: &mut Step<'_, 'a>, result: Value<'a>) -> Result<Value<'a>> {
    let given = step.inst.explicit().len();
    // One source takes 6 operands, two take 9; `omod` may add one.
    let dst_sel = given - if given < 9 { 3 } else { 4 };
    let (low, bits) = selection(step.imm(dst_sel)?)?;
    let part = step.any_resize(result, bits);
    match step.imm(dst_sel + 1)? {
        0 => Ok(part.moved(|word| word.zext(32) << low)),
        1 => {
            let extended = step.plain(part).sext(32) << low;
            Ok(step.computed(extended))
        }
        2 => {
            let old = step.implicit_virtual()?;
            Ok(step.any_resize(old, 32).insert(low, part))
        }
        _ => unsupported("this dst_unused"),
    }
}

/// Two 16-bit operations. Each source's modifiers say which half feeds each.
fn packed(step: &mut Step, name: &str) -> Result<()> {
    let Some(operation) = operations::vector(name).filter(|_| name.ends_with("16")) else {
        return Err(crate::Halt::UnknownOpcode);
    };
    let count = operation.0.len();
    step.expect_operands(2 * count + 5)?;
    let clamp = step.imm(2 * count)? != 0;
    if clamp && !saturates(name) || (1..5).any(|field| step.imm(2 * count + field) != Ok(0)) {
        return unsupported("this clamp, op_sel or neg");
    }
    let sources: Vec<Value> = (0..count).map(|index| step.source(2 * index + 1, 32)).collect::<Result<_>>()?;
    let mut halves = Vec::new();
    for selector in [OP_SEL, OP_SEL_HI] {
        let mut x = Vec::new();
        for (index, source) in sources.iter().enumerate() {
            let (modifiers, imm) = (step.imm(2 * index)?, step.operand(2 * index + 1)?.imm());
            let is_high = modifiers & selector != 0;
            // What the high half of an inline constant holds differs between generations.
            if modifiers & !(OP_SEL | OP_SEL_HI) != 0 || is_high && imm.is_some_and(|imm| imm != 0) {
                return unsupported("this source modifier");
            }
            x.push(step.plain(source.slice(if is_high { 16 } else { 0 }, 16)));
        }
        halves.push(step.computed(compute(name, operation, &x, clamp)));
    }
    step.result(Value::concat(&halves))
}

/// This lane's bit of the mask in operand `index`, or in `$vcc` for the short encoding.
fn mask_bit<'a>(step: &mut Step<'_, 'a>, form: Form, index: usize) -> Result<Word<'a>> {
    let mask = if form.is("e32") { step.implicit("vcc")? } else { step.source(index, step.gpu()?.wave)? };
    let bit = step.lane_bit(mask)?;
    Ok(step.plain(bit))
}

fn select(step: &mut Step, form: Form, width: u32) -> Result<()> {
    let given = step.inst.explicit().len();
    let has_modifiers = given >= 5;
    if form.is("sdwa") || given > 6 || given == 6 && step.imm(5)? != 0 {
        return unsupported("this form");
    }
    let mut arm = |index: usize| {
        let value = step.source(if has_modifiers { 2 * index + 1 } else { index }, width)?;
        let modifiers = if has_modifiers { step.imm(2 * index)? } else { 0 };
        if modifiers & !(NEG | ABS) != 0 {
            return unsupported("this source modifier");
        }
        // The modifiers of floating point only touch the sign.
        let sign = value.slice(width - 1, 1);
        let sign = if modifiers & ABS != 0 { Value { undef: None, bits: sign.bits.like(0), ..sign } } else { sign };
        Ok(if modifiers == 0 {
            value
        } else {
            value.insert(width - 1, if modifiers & NEG != 0 { sign.not() } else { sign })
        })
    };
    let (if_clear, if_set) = (arm(0)?, arm(1)?);
    let chosen = Value::select(mask_bit(step, form, if has_modifiers { 4 } else { 2 })?, if_set, if_clear);
    form.finish(step, chosen)
}

fn with_carry(step: &mut Step, form: Form) -> Result<()> {
    let (takes_carry, subtract) = (!form.name.contains("_CO_"), form.name.starts_with("SUB"));
    let is_long = form.is("e64");
    step.expect_operands(if is_long { 3 + usize::from(takes_carry) } else { 2 })?;
    let clamp = is_long && step.imm(2 + usize::from(takes_carry))? != 0;
    if clamp && (takes_carry || step.gpu()?.generation < 8) {
        return unsupported("this clamp");
    }
    let reversed = usize::from(form.name.contains("REV"));
    let (a, b) = (step.plain_source(reversed, 32)?, step.plain_source(1 - reversed, 32)?);
    let carry = takes_carry.then(|| mask_bit(step, form, 2)).transpose()?;
    let (result, carry) = a.add_or_sub(b, carry, subtract, false);
    two_results(step, if clamp { a.saturating(b, subtract, false) } else { result }, carry)
}

fn two_results<'a>(step: &mut Step<'_, 'a>, result: Word<'a>, carry: Word<'a>) -> Result<()> {
    let poisoned = step.take_poison();
    let [result, carry] = [result, carry].map(|word| step.poisoned_if(poisoned, word.into()));
    step.result(result)?;
    step.mask_result(carry)
}

/// Any function of three bits. The first source is the highest bit of the index into the table.
fn truth_table(step: &mut Step, form: Form, width: u32) -> Result<()> {
    let given = step.inst.explicit().len();
    let has_modifiers = given > 4;
    let fields: &[usize] = if has_modifiers { &[0, 2, 4, 7] } else { &[] };
    if given != 4 && given != 8 || fields.iter().any(|&index| step.imm(index) != Ok(0)) {
        return unsupported("this form");
    }
    let table = step.imm(if has_modifiers { 6 } else { 3 })?;
    let x: Vec<Word> = (0..3)
        .map(|index| step.plain_source(if has_modifiers { 2 * index + 1 } else { index }, width))
        .collect::<Result<_>>()?;
    let row = |row: usize| {
        (0..3).fold(x[0].ones(), |all, index| all & if row >> (2 - index) & 1 == 1 { x[index] } else { !x[index] })
    };
    form.finish(
        step,
        (0..8).filter(|index| table >> index & 1 == 1).fold(x[0].like(0), |any, index| any | row(index)).into(),
    )
}
