//! NEON's loads and stores of tuples, of single lanes, and of one element into every lane.
//!
//! Each has a form that afterwards adds a register to its base. `$xzr` there stands for the size of the access.

use crate::isa::aarch64::classes::{ANY_WIDTH, Lanes, Q, X, X_OR_SP, tuple};
use crate::isa::aarch64::elements::lane_number;
use crate::isa::cpu::{Class, Kind, Operands, Table};
use crate::machine::memory::Pointer;
use crate::machine::{Claims, Direction};
use crate::{Result, Value, unsupported};

pub(super) fn add(table: &mut Table) {
    for &bits in ANY_WIDTH {
        for lanes in [64, 128].map(|whole| Lanes::filling(whole, bits)) {
            let arrangement = format!("v{}{}", lanes.count, ["b", "h", "s", "d"][bits.ilog2() as usize - 3]);
            for (count, word) in (1..).zip(["One", "Two", "Three", "Four"]) {
                tuples(table, &format!("1{word}{arrangement}"), lanes, count, false);
                if count > 1 && lanes.count > 1 {
                    tuples(table, &format!("{count}{word}{arrangement}"), lanes, count, true);
                }
            }
            load(table, format!("LD1R{arrangement}"), lanes.class(), Vec::new(), bits / 8, move |x| {
                let lane = loaded(x, bits / 8)?;
                Ok(Value::concat(&vec![lane; lanes.count as usize]))
            });
        }
        let operands = || vec![Q.into(), lane_number(bits)];
        load(table, format!("LD1i{bits}"), Q, operands(), bits / 8, move |x| {
            Ok(x.value()?.insert(x.count()? * bits, loaded(x, bits / 8)?))
        });
        store(table, format!("ST1i{bits}"), operands(), bits / 8, move |x| {
            Ok(x.value()?.slice(x.count()? * bits, bits))
        });
    }
}

/// If they are `interleaved`, consecutive elements in memory belong to each of the registers in turn.
fn tuples(table: &mut Table, name: &str, lanes: Lanes, count: u32, interleaved: bool) {
    let (class, bytes) = (tuple(count, lanes.whole()), count * lanes.whole() / 8);
    // The lowest bit in the tuple of each element in memory.
    let places = move || {
        let place = move |register: u32, lane: u32| 128 * register + lane * lanes.bits;
        (0..count * lanes.count).map(move |at| {
            if interleaved { place(at % count, at / count) } else { place(at / lanes.count, at % lanes.count) }
        })
    };
    load(table, format!("LD{name}"), class, Vec::new(), bytes, move |x| {
        let mut elements = vec![x.step.undef(lanes.bits); (class.bits / lanes.bits) as usize];
        for (low, element) in places().zip(loaded(x, bytes)?.split(lanes.bits)) {
            elements[(low / lanes.bits) as usize] = element;
        }
        Ok(Value::concat(&elements))
    });
    store(table, format!("ST{name}"), vec![class.into()], bytes, move |x| {
        let registers = x.value()?;
        Ok(Value::concat(&Vec::from_iter(places().map(|low| registers.slice(low, lanes.bits)))))
    });
}

/// Reads the operands before the base.
trait Reader: for<'a> Fn(&mut Operands<'_, '_, 'a>) -> Result<Value<'a>> + Copy + Send + Sync + 'static {}
impl<F: for<'a> Fn(&mut Operands<'_, '_, 'a>) -> Result<Value<'a>> + Copy + Send + Sync + 'static> Reader for F {}

/// `result` reads all operands up to the base.
fn load(table: &mut Table, name: String, class: Class, first: Vec<Kind>, bytes: u32, result: impl Reader) {
    for (name, updated, operands) in forms(name, first) {
        table.row(name, updated.into_iter().chain([class]), operands).means(move |x| {
            let result = result(x)?;
            if updated.is_some() {
                update_base(x, bytes)?;
            }
            x.give(result)
        });
    }
}

fn store(table: &mut Table, name: String, first: Vec<Kind>, bytes: u32, stored: impl Reader) {
    for (name, updated, operands) in forms(name, first) {
        table.row(name, updated, operands).means(move |x| {
            let value = stored(x)?;
            let (pointer, claims) = pointer(x, Direction::Store)?;
            x.step.store(pointer, value, claims)?;
            if updated.is_some() { update_base(x, bytes) } else { Ok(()) }
        });
    }
}

/// The form that updates its base and the plain one: each with its name, the class of the new base, and its operands.
fn forms(name: String, first: Vec<Kind>) -> [(String, Option<Class>, Vec<Kind>); 2] {
    let plain = [first, vec![Kind::Base(X_OR_SP)]].concat();
    let updating = [plain.clone(), vec![Kind::Fixed("xzr").or(X.into())]].concat();
    [(format!("{name}_POST"), Some(X_OR_SP), updating), (name, None, plain)]
}

fn loaded<'a>(x: &mut Operands<'_, '_, 'a>, bytes: u32) -> Result<Value<'a>> {
    let (pointer, claims) = pointer(x, Direction::Load)?;
    x.step.load(pointer, bytes, claims)
}

/// LLVM gives an intrinsic's memory operand the alignment of the whole block, which the IR never promised and the
/// instruction does not need. So only a volatile one counts.
fn pointer<'a>(x: &mut Operands<'_, '_, 'a>, direction: Direction) -> Result<(Pointer<'a>, Claims<'a>)> {
    if x.step.is_big_endian()? {
        return unsupported("on a big-endian machine");
    }
    let claims = x.step.claims(direction)?;
    Ok((x.plain_pointer()?, if claims.is_volatile() { claims } else { Claims::NOTHING }))
}

/// The base is the operand that was read last.
fn update_base(x: &mut Operands, bytes: u32) -> Result<()> {
    x.next -= 1;
    let base = x.word()?;
    if x.eat("xzr")? {
        return x.give(base + bytes);
    }
    if x.step.may_become_zero_register(x.step.reg(x.next)?) {
        return unsupported("an increment that is a copy of $xzr, and so may come to stand for the size");
    }
    let moved = base + x.word()?;
    x.give(moved)
}
