//! The arithmetic of AMDGPU's ALUs, apart from how operands are encoded.

use mirtv_ir::Pred;

use crate::Word;

/// The widths of the operands, and the result.
pub(super) type Operation = (&'static [u32], for<'a> fn(&[Word<'a>]) -> Word<'a>);

/// A vector instruction with one result, by its name without `V_` and the encoding. A packed one is that of a half.
pub(super) fn vector(name: &str) -> Option<Operation> {
    const W1: &[u32] = &[32];
    const W2: &[u32] = &[32, 32];
    const W3: &[u32] = &[32, 32, 32];
    let widths = |count: usize| -> &'static [u32] {
        let all: &[u32] = if name.ends_with("16") {
            &[16; 3]
        } else if name.ends_with("64") {
            &[64; 3]
        } else {
            W3
        };
        &all[..count]
    };
    let reversed_shift: &[u32] = if name.ends_with("64") { &[32, 64] } else { widths(2) };
    let shift: &[u32] = if name.ends_with("64") { &[64, 32] } else { W2 };
    Some(match name {
        "ADD_U32" | "ADD_U16" | "ADD_NC_U16" | "ADD_I32" | "ADD_I16" | "ADD_U64" => (widths(2), |x| x[0] + x[1]),
        "SUB_U32" | "SUB_U16" | "SUB_NC_U16" | "SUB_I32" | "SUB_I16" | "SUB_U64" => (widths(2), |x| x[0] - x[1]),
        "SUBREV_U32" | "SUBREV_U16" => (widths(2), |x| x[1] - x[0]),
        "ADD3_U32" => (W3, |x| x[0] + x[1] + x[2]),
        "XAD_U32" => (W3, |x| (x[0] ^ x[1]) + x[2]),
        "LSHL_ADD_U32" => (W3, |x| shl(x[0], x[1]) + x[2]),
        "LSHL_ADD_U64" => (&[64, 32, 64], |x| (x[0] << x[1].zext(3).zext(64)) + x[2]),
        "ADD_LSHL_U32" => (W3, |x| shl(x[0] + x[1], x[2])),
        "LSHL_OR_B32" => (W3, |x| shl(x[0], x[1]) | x[2]),
        "AND_OR_B32" => (W3, |x| x[0] & x[1] | x[2]),
        "OR3_B32" => (W3, |x| x[0] | x[1] | x[2]),
        "XOR3_B32" => (W3, |x| x[0] ^ x[1] ^ x[2]),
        "BFI_B32" => (W3, |x| x[0] & x[1] | !x[0] & x[2]),
        "MUL_LO_U32" | "MUL_LO_I32" | "MUL_LO_U16" | "MUL_U64" => (widths(2), |x| x[0] * x[1]),
        "MUL_HI_U32" => (W2, |x| x[0].mul_high(x[1], false)),
        "MUL_HI_I32" => (W2, |x| x[0].mul_high(x[1], true)),
        "MUL_U32_U24" => (W2, |x| product_24(x, 32, false)),
        "MUL_I32_I24" => (W2, |x| product_24(x, 32, true)),
        "MUL_HI_U32_U24" => (W2, |x| product_24(x, 64, false).slice(32, 32)),
        "MUL_HI_I32_I24" => (W2, |x| product_24(x, 64, true).slice(32, 32)),
        "MAD_U32_U24" => (W3, |x| product_24(x, 32, false) + x[2]),
        "MAD_I32_I24" => (W3, |x| product_24(x, 32, true) + x[2]),
        "MAD_U16" | "MAD_I16" => (widths(3), |x| x[0] * x[1] + x[2]),
        "MAD_U32_U16" => (&[16, 16, 32], |x| x[0].wide_mul(x[1], false) + x[2]),
        "MAD_I32_I16" => (&[16, 16, 32], |x| x[0].wide_mul(x[1], true) + x[2]),
        "SAD_U32" => (W3, |x| x[0].distance(x[1], false) + x[2]),
        "LSHLREV_B16" | "LSHLREV_B32" | "LSHLREV_B64" => (reversed_shift, |x| shl(x[1], x[0])),
        "LSHRREV_B16" | "LSHRREV_B32" | "LSHRREV_B64" => (reversed_shift, |x| lshr(x[1], x[0])),
        "ASHRREV_I16" | "ASHRREV_I32" | "ASHRREV_I64" => (reversed_shift, |x| ashr(x[1], x[0])),
        "LSHL_B32" | "LSHL_B64" => (shift, |x| shl(x[0], x[1])),
        "LSHR_B32" | "LSHR_B64" => (shift, |x| lshr(x[0], x[1])),
        "ASHR_I32" | "ASHR_I64" => (shift, |x| ashr(x[0], x[1])),
        "ALIGNBIT_B32" => (W3, |x| (Word::concat([x[1], x[0]]) >> x[2].zext(5).zext(64)).zext(32)),
        "ALIGNBYTE_B32" => (W3, |x| (Word::concat([x[1], x[0]]) >> (x[2].zext(2).zext(64) << 3)).zext(32)),
        "BFE_U32" => (W3, |x| field(x[0], x[1], x[2].zext(5), false)),
        "BFE_I32" => (W3, |x| field(x[0], x[1], x[2].zext(5), true)),
        "BFM_B32" => (W2, |x| bit_mask(32, x[0], x[1])),
        "BFREV_B32" => (W1, |x| x[0].reverse(1)),
        "PERM_B32" => {
            (W3, |x| Word::concat((0..4).map(|byte| permute(Word::concat([x[1], x[0]]), x[2].slice(8 * byte, 8)))))
        }
        "BCNT_U32_B32" => (W2, |x| x[0].count_ones(32) + x[1]),
        "FFBH_U32" => (W1, |x| first_from_top(x[0])),
        "FFBH_I32" => (W1, |x| first_from_top(x[0] ^ x[0].sign().repeat(32))),
        "FFBL_B32" => (W1, |x| first_from_bottom(x[0])),
        "MIN_U16" | "MIN_U32" | "MIN_U64" => (widths(2), |x| x[0].min(x[1], false)),
        "MIN_I16" | "MIN_I32" | "MIN_I64" => (widths(2), |x| x[0].min(x[1], true)),
        "MAX_U16" | "MAX_U32" | "MAX_U64" => (widths(2), |x| x[0].max(x[1], false)),
        "MAX_I16" | "MAX_I32" | "MAX_I64" => (widths(2), |x| x[0].max(x[1], true)),
        "MIN3_U16" | "MIN3_U32" => (widths(3), |x| x[0].min(x[1], false).min(x[2], false)),
        "MIN3_I16" | "MIN3_I32" => (widths(3), |x| x[0].min(x[1], true).min(x[2], true)),
        "MAX3_U16" | "MAX3_U32" => (widths(3), |x| x[0].max(x[1], false).max(x[2], false)),
        "MAX3_I16" | "MAX3_I32" => (widths(3), |x| x[0].max(x[1], true).max(x[2], true)),
        "MED3_U16" | "MED3_U32" => (widths(3), |x| x[0].median(x[1], x[2], false)),
        "MED3_I16" | "MED3_I32" => (widths(3), |x| x[0].median(x[1], x[2], true)),
        "MINMAX_U32" => (W3, |x| x[0].min(x[1], false).max(x[2], false)),
        "MINMAX_I32" => (W3, |x| x[0].min(x[1], true).max(x[2], true)),
        "MAXMIN_U32" => (W3, |x| x[0].max(x[1], false).min(x[2], false)),
        "MAXMIN_I32" => (W3, |x| x[0].max(x[1], true).min(x[2], true)),
        "CVT_PK_I16_I32" => (W2, |x| Word::concat([x[0].saturate(16, true), x[1].saturate(16, true)])),
        "CVT_PK_U16_U32" => (W2, |x| Word::concat([x[0].saturate(16, false), x[1].saturate(16, false)])),
        "CVT_U32_U16" => (&[16], |x| x[0].zext(32)),
        "CVT_I32_I16" => (&[16], |x| x[0].sext(32)),
        _ => return None,
    })
}

/// A comparison's predicate and width, from a name such as `LT_I32`.
pub(super) fn comparison(name: &str) -> Option<(Pred, u32)> {
    let (relation, ty) = name.split_once('_')?;
    let signed = ty.starts_with('I');
    let width = ty.strip_prefix(['I', 'U'])?.parse().ok().filter(|width| matches!(width, 16 | 32 | 64))?;
    let preds = match relation {
        "EQ" => [Pred::Eq; 2],
        "NE" | "LG" => [Pred::Ne; 2],
        "LT" => [Pred::Ult, Pred::Slt],
        "LE" => [Pred::Ule, Pred::Sle],
        "GT" => [Pred::Ugt, Pred::Sgt],
        "GE" => [Pred::Uge, Pred::Sge],
        _ => return None,
    };
    Some((preds[usize::from(signed)], width))
}

/// The hardware reads only as many bits of an amount as the width needs.
fn masked<'a>(amount: Word<'a>, width: u32) -> Word<'a> {
    amount.zext(width.ilog2()).zext(width)
}

pub(super) fn shl<'a>(x: Word<'a>, amount: Word<'a>) -> Word<'a> {
    x << masked(amount, x.width())
}

pub(super) fn lshr<'a>(x: Word<'a>, amount: Word<'a>) -> Word<'a> {
    x >> masked(amount, x.width())
}

pub(super) fn ashr<'a>(x: Word<'a>, amount: Word<'a>) -> Word<'a> {
    x.ashr(masked(amount, x.width()))
}

/// A field that runs past the top ends there. One of no bits is 0.
pub(super) fn field<'a>(x: Word<'a>, low: Word<'a>, size: Word<'a>, signed: bool) -> Word<'a> {
    let (size, width) = (size.zext(x.width()), x.like(x.width().into()));
    let spare = size.ult(width).select(width - size, x.like(0));
    let at_top = if signed { ashr(x, low) } else { lshr(x, low) } << spare;
    if signed { at_top.ashr(spare) } else { at_top >> spare }
}

pub(super) fn bit_mask<'a>(width: u32, size: Word<'a>, low: Word<'a>) -> Word<'a> {
    shl(!shl(size.number(width, u128::MAX), size), low)
}

pub(super) fn first_from_top(x: Word<'_>) -> Word<'_> {
    x.leading_zeros(x.number(32, u128::MAX))
}

pub(super) fn first_from_bottom(x: Word<'_>) -> Word<'_> {
    x.trailing_zeros(x.number(32, u128::MAX))
}

fn product_24<'a>(x: &[Word<'a>], width: u32, signed: bool) -> Word<'a> {
    x[0].zext(24).resize(width, signed) * x[1].zext(24).resize(width, signed)
}

/// A byte of `data` (0 to 7), the sign of one of its halves (8 to 11), zeros (12) or ones.
fn permute<'a>(data: Word<'a>, selector: Word<'a>) -> Word<'a> {
    let choice = |index: u32| match index {
        ..8 => data.slice(8 * index, 8),
        8..12 => data.bit(16 * (index - 8) + 15).repeat(8),
        _ => selector.like(0),
    };
    (0..=12).fold(selector.ones(), |rest, index| selector.is(index.into()).select(choice(index), rest))
}

/// `a * b + c` in 64 bits, and bit 64 of the exact result.
pub(super) fn multiply_add<'a>(a: Word<'a>, b: Word<'a>, c: Word<'a>, signed: bool) -> (Word<'a>, Word<'a>) {
    let product = a.wide_mul(b, signed);
    (product + c, (product.resize(65, signed) + c.resize(65, signed)).sign())
}
