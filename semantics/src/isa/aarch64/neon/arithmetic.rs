//! NEON's integer instructions whose lanes keep their width. Saturation also sets a sticky flag, which is not observed.

use mirtv_ir::Pred;

use crate::isa::aarch64::classes::{ANY_WIDTH, Lanes, SIGNS, UP_TO_32, float};
use crate::isa::aarch64::elements::{indexed_operands, lane_everywhere};
use crate::isa::cpu::{Table, range};
use crate::isa::operations::{
    Binary, SIGNED, Ternary, UNSIGNED, Unary, WithSign, cls, clz, cpop, pairs, saturating_add, saturating_sub,
    shift_right,
};
use crate::{Value, Word};

const MIN: WithSign = |a, b, signed| a.min(b, signed);
const MAX: WithSign = |a, b, signed| a.max(b, signed);

/// Each has a signed and an unsigned form, for lanes of these widths.
const OF_EITHER_SIGN: [(&str, &[u32], WithSign); 9] = [
    ("MIN", UP_TO_32, MIN),
    ("MAX", UP_TO_32, MAX),
    ("ABD", UP_TO_32, |a, b, signed| a.distance(b, signed)),
    ("HADD", UP_TO_32, |a, b, signed| halved(a, b, signed, |a, b| a + b)),
    ("RHADD", UP_TO_32, |a, b, signed| halved(a, b, signed, |a, b| a + b + 1)),
    ("HSUB", UP_TO_32, |a, b, signed| halved(a, b, signed, |a, b| a - b)),
    ("QADD", ANY_WIDTH, saturating_add),
    ("QSUB", ANY_WIDTH, saturating_sub),
    ("SHL", ANY_WIDTH, shift_either_way),
];

const BINARY: [(&str, &[u32], Binary); 9] = [
    ("ADD", ANY_WIDTH, |a, b| a + b),
    ("SUB", ANY_WIDTH, |a, b| a - b),
    ("MUL", UP_TO_32, |a, b| a * b),
    ("CMTST", ANY_WIDTH, |a, b| (a & b).any().repeat(a.width())),
    ("AND", &[8], |a, b| a & b),
    ("ORR", &[8], |a, b| a | b),
    ("EOR", &[8], |a, b| a ^ b),
    ("BIC", &[8], |a, b| a & !b),
    ("ORN", &[8], |a, b| a | !b),
];

const UNARY: [(&str, &[u32], Unary); 7] = [
    ("ABS", ANY_WIDTH, |a| a.abs()),
    ("NEG", ANY_WIDTH, |a| -a),
    ("CLZ", UP_TO_32, clz),
    ("CLS", UP_TO_32, cls),
    ("CNT", &[8], cpop),
    ("NOT", &[8], |a| !a),
    ("RBIT", &[8], |a| a.reverse(1)),
];

const ACCUMULATING: [(&str, Ternary); 2] = [("MLA", |sum, a, b| sum + a * b), ("MLS", |sum, a, b| sum - a * b)];

const OTHER_TERNARY: [(&str, &[u32], Ternary); 6] = [
    ("SABA", UP_TO_32, |sum, a, b| sum + a.distance(b, SIGNED)),
    ("UABA", UP_TO_32, |sum, a, b| sum + a.distance(b, UNSIGNED)),
    ("BSP", &[8], |mask, set, clear| mask & set | !mask & clear),
    ("BSL", &[8], |mask, set, clear| mask & set | !mask & clear),
    ("BIT", &[8], |clear, set, mask| mask & set | !mask & clear),
    ("BIF", &[8], |set, clear, mask| mask & set | !mask & clear),
];

pub(super) fn add(table: &mut Table) {
    for (name, widths, operation) in UNARY {
        with_scalar(widths).for_each(|lanes| lanewise(table, name, lanes, move |[a]| operation(a)));
    }
    for (name, widths, operation) in BINARY {
        with_scalar(widths).for_each(|lanes| lanewise(table, name, lanes, move |[a, b]| operation(a, b)));
    }
    let accumulating = ACCUMULATING.map(|(name, operation)| (name, UP_TO_32, operation));
    for (name, widths, operation) in accumulating.into_iter().chain(OTHER_TERNARY) {
        Lanes::of(widths).for_each(|lanes| lanewise(table, name, lanes, move |[a, b, c]| operation(a, b, c)));
    }
    for (sign, signed) in SIGNS {
        for (name, widths, operation) in OF_EITHER_SIGN {
            let name = format!("{sign}{name}");
            with_scalar(widths).for_each(|lanes| lanewise(table, &name, lanes, move |[a, b]| operation(a, b, signed)));
        }
        for (name, operation) in [("MIN", MIN), ("MAX", MAX)] {
            Lanes::of(UP_TO_32).for_each(|lanes| across(table, &format!("{sign}{name}"), lanes, operation, signed));
        }
    }
    Lanes::of(ANY_WIDTH).for_each(|lanes| across(table, "ADD", lanes, |a, b, _| a + b, UNSIGNED));
    for lanes in with_scalar(ANY_WIDTH) {
        comparisons(table, lanes);
        shifts(table, lanes);
    }
    Lanes::of(&[16, 32]).for_each(|lanes| by_element(table, lanes));
}

/// What has lanes of 64 bits has a form with one such lane too.
fn with_scalar(widths: &'static [u32]) -> impl Iterator<Item = Lanes> {
    Lanes::of(widths).chain(widths.contains(&64).then_some(Lanes { count: 1, bits: 64 }))
}

fn lanewise<const N: usize>(
    table: &mut Table,
    name: &str,
    lanes: Lanes,
    operation: impl for<'w> Fn([Word<'w>; N]) -> Word<'w> + Send + Sync + 'static,
) {
    let row = table.row(format!("{name}{lanes}"), [lanes.class()], [lanes.class(); N]);
    row.means(move |x| x.on_lanes(lanes.count, &operation));
}

/// The half of a result that has one more bit.
fn halved<'w>(a: Word<'w>, b: Word<'w>, signed: bool, operation: Binary) -> Word<'w> {
    operation(a.resize(a.width() + 1, signed), b.resize(a.width() + 1, signed)).slice(1, a.width())
}

/// By the signed low byte of `b`: to the left, or to the right if that is negative.
fn shift_either_way<'w>(a: Word<'w>, b: Word<'w>, signed: bool) -> Word<'w> {
    let amount = b.slice(0, 8);
    amount.sign().select(shift_right(a, (-amount).zext(a.width()), signed), a << amount.zext(a.width()))
}

fn comparisons(table: &mut Table, lanes: Lanes) {
    use Pred::*;
    for (name, pred) in [("CMEQ", Eq), ("CMGE", Sge), ("CMGT", Sgt), ("CMHS", Uge), ("CMHI", Ugt)] {
        lanewise(table, name, lanes, move |[a, b]| a.compare(pred, b).repeat(lanes.bits));
    }
    for (name, pred) in [("CMEQ", Eq), ("CMGE", Sge), ("CMGT", Sgt), ("CMLE", Sle), ("CMLT", Slt)] {
        let row = table.row(format!("{name}{lanes}rz"), [lanes.class()], [lanes.class()]);
        row.means(move |x| x.on_lanes(lanes.count, |[a]| a.compare(pred, a.like(0)).repeat(lanes.bits)));
    }
}

/// A shift of a lane by an amount, with the lane that the result replaces.
type Shift = for<'w> fn(Word<'w>, Word<'w>, u32) -> Word<'w>;

fn shifts(table: &mut Table, lanes: Lanes) {
    // Each with whether it reads the lane that it replaces.
    const LEFT: [(&str, bool, Shift); 2] =
        [("SHL", false, |_, a, by| a << by), ("SLI", true, |old, a, by| a << by | old & !(a.ones() << by))];
    const RIGHT: [(&str, bool, Shift); 7] = [
        ("USHR", false, |_, a, by| a >> by),
        ("SSHR", false, |_, a, by| a.ashr(a.like(by.into()))),
        ("URSHR", false, |_, a, by| (a >> by) + a.bit(by - 1).zext(a.width())),
        ("SRSHR", false, |_, a, by| a.ashr(a.like(by.into())) + a.bit(by - 1).zext(a.width())),
        ("USRA", true, |old, a, by| old + (a >> by)),
        ("SSRA", true, |old, a, by| old + a.ashr(a.like(by.into()))),
        ("SRI", true, |old, a, by| a >> by | old & !(a.ones() >> by)),
    ];
    let (class, bits) = (lanes.class(), i64::from(lanes.bits));
    let all = LEFT.map(|row| (row, 0..=bits - 1)).into_iter().chain(RIGHT.map(|row| (row, 1..=bits)));
    for ((name, reads_old, shift), amounts) in all {
        let name = if lanes.count == 1 { format!("{name}d") } else { format!("{name}{lanes}_shift") };
        let operands = vec![class.into(); 1 + usize::from(reads_old)].into_iter().chain([range(amounts)]);
        table.row(name, [class], operands).means(move |x| {
            let old = if reads_old { x.value()? } else { x.number(class.bits, 0).into() };
            let (source, amount) = (x.value()?, x.count()?);
            let result = x.lanes(lanes.count, [old, source], |_, [old, a]| shift(old, a, amount));
            x.give(result)
        });
    }
}

/// The form on pairs of neighbours, and the one on all lanes.
fn across(table: &mut Table, name: &str, lanes: Lanes, operation: WithSign, signed: bool) {
    let class = lanes.class();
    table.row(format!("{name}P{lanes}"), [class], [class; 2]).means(move |x| {
        let both = pairs(Value::concat(&x.values::<2>()?), lanes.bits);
        let result = x.lanes(lanes.count, both, |_, [a, b]| operation(a, b, signed));
        x.give(result)
    });
    let name = match (lanes.count, lanes.bits) {
        (2, 64) => format!("{name}P{lanes}p"),
        (2, _) => return,
        _ => format!("{name}V{lanes}v"),
    };
    table.row(name, [float(lanes.bits)], [class]).means(move |x| {
        let whole = x.word()?;
        let lane = |index| whole.slice(index * lanes.bits, lanes.bits);
        x.give((1..lanes.count).fold(lane(0), |result, index| operation(result, lane(index), signed)))
    });
}

fn by_element(table: &mut Table, lanes: Lanes) {
    let class = lanes.class();
    table.row(format!("MUL{lanes}_indexed"), [class], indexed_operands(&[class], lanes.bits)).means(move |x| {
        let factors = [x.value()?, lane_everywhere(x, lanes)?];
        let result = x.lanes(lanes.count, factors, |_, [a, b]| a * b);
        x.give(result)
    });
    for (name, operation) in ACCUMULATING {
        let row = table.row(format!("{name}{lanes}_indexed"), [class], indexed_operands(&[class; 2], lanes.bits));
        row.means(move |x| {
            let operands = [x.value()?, x.value()?, lane_everywhere(x, lanes)?];
            let result = x.lanes(lanes.count, operands, |_, [sum, a, b]| operation(sum, a, b));
            x.give(result)
        });
    }
}
