//! NEON's immediates: one byte, which is shifted and repeated.

use crate::isa::aarch64::classes::{D, Lanes, Q};
use crate::isa::cpu::{Operands, Table, any_of, range};
use crate::{Result, Word};

pub(super) fn add(table: &mut Table) {
    let byte = || range(0..=255);
    for (name, lanes) in [("MOVIv8b_ns", Lanes::filling(64, 8)), ("MOVIv16b_ns", Lanes::filling(128, 8))] {
        table.row(name, [lanes.class()], [byte()]).means(move |x| {
            let lane = x.imm_word(8)?;
            x.give(repeated(lane, lanes))
        });
    }
    // Each bit stands for a byte.
    for (name, class) in [("MOVID", D), ("MOVIv2d_ns", Q)] {
        table.row(name, [class], [byte()]).means(move |x| {
            let bits = x.imm_word(8)?;
            x.give(Word::concat((0..class.bits / 8).map(|byte| bits.bit(byte % 8).repeat(8))))
        });
    }
    for lanes in Lanes::of(&[16, 32]) {
        let class = lanes.class();
        let shift = || any_of((0..lanes.bits.into()).step_by(8));
        for (name, inverts) in [("MOVI", false), ("MVNI", true)] {
            let mut forms = vec![(format!("{name}{lanes}"), shift())];
            if lanes.bits == 32 {
                forms.push((format!("{name}v{}s_msl", lanes.count), any_of([ONES | 8, ONES | 16])));
            }
            for (name, shift) in forms {
                table.row(name, [class], [byte(), shift]).means(move |x| {
                    let constant = shifted(x, lanes)?;
                    x.give(if inverts { !constant } else { constant })
                });
            }
        }
        for (name, sets) in [("ORR", true), ("BIC", false)] {
            table.row(format!("{name}{lanes}"), [class], [class.into(), byte(), shift()]).means(move |x| {
                let operands = [x.value()?, shifted(x, lanes)?.into()];
                let result = x.lanes(lanes.count, operands, |_, [a, mask]| if sets { a | mask } else { a & !mask });
                x.give(result)
            });
        }
    }
}

/// In the operand of a shift, this says that ones are shifted in.
const ONES: i64 = 256;

fn shifted<'a>(x: &mut Operands<'_, '_, 'a>, lanes: Lanes) -> Result<Word<'a>> {
    let (byte, shift) = (x.imm()?, x.imm()?);
    let amount = shift % ONES;
    let below = if shift >= ONES { (1 << amount) - 1 } else { 0 };
    Ok(repeated(x.number(lanes.bits, byte << amount | below), lanes))
}

fn repeated(lane: Word, lanes: Lanes) -> Word {
    Word::concat((0..lanes.count).map(|_| lane))
}
