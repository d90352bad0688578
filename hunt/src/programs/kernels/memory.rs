//! Accesses, each in the addressing mode that suits it. A slip takes one that only seems to.

use super::writer::{Kind, PairWriter, SCALAR, Statement, VECTOR};
use crate::programs::abi::{FLAT, GLOBAL, LOCAL, PRIVATE};
use crate::programs::text::Register;

pub(super) const STATEMENTS: &[Statement] = &[
    |it| it.global_access(),
    |it| it.indexed_access(),
    |it| it.uniform_load(),
    |it| it.flat_access(),
    |it| it.scratch_access(),
    |it| it.local_access(),
    |it| it.two_local_loads(),
    |it| it.buffer_access(),
    |it| it.load_of_half(),
    |it| it.atomic_sum(),
];

const WIDE: &str = "vreg_64_align2";
const DIVERGENT_GLOBAL: Kind = Kind { ty: "p1", class: WIDE };
const UNIFORM_GLOBAL: Kind = Kind { ty: "p1", class: "sreg_64_xexec" };
/// The last word of a descriptor whose range counts in bytes.
const RAW_BUFFER: i64 = 0x3101_6fac;

/// The opcodes that load and store a word, and their operands.
struct Mode {
    opcodes: [&'static str; 2],
    load_operands: String,
    /// With `{}` for the word.
    store_operands: String,
}

impl PairWriter<'_> {
    /// The generic sum of a pointer and a constant.
    fn displaced(&mut self, ty: &str, base: Register, offset: i64) -> Register {
        let bits = if matches!(ty, "p3" | "p5") { 32 } else { 64 };
        let offset = self.generic(&format!("s{bits}"), format!("G_CONSTANT i{bits} {offset}"));
        self.generic(ty, format!("G_PTR_ADD {base}, {offset}"))
    }

    /// A small multiple of 4.
    fn index(&mut self) -> Register {
        let value = self.vector();
        self.with_constant("AND", value, 12)
    }

    fn load_or_store(&mut self, pointer: Register, space: u32, mode: Mode) {
        let Mode { opcodes: [load, store], load_operands, store_operands } = mode;
        let implicit =
            if matches!(space, FLAT | PRIVATE) { "implicit $exec, implicit $flat_scr" } else { "implicit $exec" };
        if self.dice.one_in(2) {
            let access = format!(":: (load (s32), addrspace {space})");
            let selected = format!("{load} {load_operands}, {implicit} {access}");
            let loaded = self.define(VECTOR, format!("G_LOAD {pointer} {access}"), selected);
            return self.known.vectors.push(loaded);
        }
        let (value, access) = (self.vector(), format!(":: (store (s32), addrspace {space})"));
        let selected = format!("{store} {}, {implicit} {access}", store_operands.replace("{}", &value.to_string()));
        self.lines(format!("G_STORE {value}, {pointer} {access}"), selected);
    }

    fn global_access(&mut self) {
        let base = self.input(DIVERGENT_GLOBAL, "vgpr2_vgpr3");
        let offset = self.dice.pick(&[4, -4, 16, 2044]);
        let pointer = self.displaced("p1", base, offset);
        let offset = if self.slips() { -offset } else { offset };
        self.load_or_store(pointer, GLOBAL, plain(["GLOBAL_LOAD_DWORD", "GLOBAL_STORE_DWORD"], base, offset));
    }

    /// A scalar base and a vector offset, which only gfx1250 takes as signed.
    fn indexed_access(&mut self) {
        let (base, index) = (self.input(UNIFORM_GLOBAL, "sgpr2_sgpr3"), self.index());
        let index = self.with_constant("SUB", index, 8);
        let is_signed = self.dice.one_in(2);
        let wide = self.generic("s64", format!("G_{}EXT {index}", if is_signed { 'S' } else { 'Z' }));
        let pointer = self.generic("p1", format!("G_PTR_ADD {base}, {wide}"));
        let high = if is_signed { format!("V_ASHRREV_I32_e64 31, {index}") } else { "V_MOV_B32_e32 0".into() };
        let high = self.selected("vgpr_32", format!("{high}, implicit $exec"));
        let wide = self.selected(WIDE, format!("REG_SEQUENCE {index}, %subreg.sub0, {high}, %subreg.sub1"));
        let sum = self.wide_sum(wide, &base.to_string());
        let extends_alike = is_signed == (self.cpu == "gfx1250");
        let mode = if extends_alike || self.slips() {
            Mode {
                opcodes: ["GLOBAL_LOAD_DWORD_SADDR", "GLOBAL_STORE_DWORD_SADDR"],
                load_operands: format!("{base}, {index}, 0, 0"),
                store_operands: format!("{index}, {{}}, {base}, 0, 0"),
            }
        } else {
            plain(["GLOBAL_LOAD_DWORD", "GLOBAL_STORE_DWORD"], sum, 0)
        };
        self.load_or_store(pointer, GLOBAL, mode);
    }

    fn wide_sum(&mut self, a: Register, b: &str) -> Register {
        self.selected(WIDE, format!("V_ADD_U64_PSEUDO {a}, {b}, implicit-def dead $vcc, implicit $exec"))
    }

    /// Only an aligned load of memory that never changes may be a scalar one.
    fn uniform_load(&mut self) {
        let base = self.input(UNIFORM_GLOBAL, "sgpr2_sgpr3");
        let (hint, align) = self.dice.pick(&[("invariant", 4), ("invariant", 1), ("", 4)]);
        let access = |hint: &str| format!(":: ({hint} load (s32), align {align}, addrspace 1)");
        let address = self.selected(WIDE, format!("COPY {base}"));
        let may_be_scalar = (hint, align) == ("invariant", 4);
        let (kind, selected) = if may_be_scalar || self.slips() {
            let kind = Kind { ty: "s32", class: "sreg_32_xm0_xexec" };
            (kind, format!("S_LOAD_DWORD_IMM {base}, 0, 0 {}", access("invariant")))
        } else {
            (VECTOR, format!("GLOBAL_LOAD_DWORD {address}, 0, 0, implicit $exec {}", access(hint)))
        };
        let loaded = self.define(kind, format!("G_LOAD {base} {}", access(hint)), selected);
        let loaded = self.in_vgpr(loaded);
        self.known.vectors.push(loaded);
    }

    /// The offset carries into the half that says which memory is meant.
    fn flat_access(&mut self) {
        let (low, high) = (self.constant(SCALAR, -16), self.vector());
        let low_in_vgpr = self.in_vgpr(low);
        let number = self.generic("s64", format!("G_MERGE_VALUES {low}, {high}"));
        let sequence = format!("REG_SEQUENCE {low_in_vgpr}, %subreg.sub0, {high}, %subreg.sub1");
        let base = self.define(Kind { ty: "p0", class: WIDE }, format!("G_INTTOPTR {number}"), sequence);
        let (pointer, sum) = (self.displaced("p0", base, 16), self.wide_sum(base, "16"));
        let (base, offset) = if self.slips() { (base, 16) } else { (sum, 0) };
        self.load_or_store(pointer, FLAT, plain(["FLAT_LOAD_DWORD", "FLAT_STORE_DWORD"], base, offset));
    }

    /// The base is below zero.
    fn scratch_access(&mut self) {
        let index = self.index();
        let base = self.with_constant("SUB", index, 16);
        let pointer = self.generic("p5", format!("G_INTTOPTR {base}"));
        let pointer = self.displaced("p5", pointer, 16);
        let (base, offset) = if self.generation >= 12 || self.slips() { (base, 16) } else { (index, 0) };
        let mode = Mode {
            opcodes: ["SCRATCH_LOAD_DWORD", "SCRATCH_STORE_DWORD"],
            load_operands: format!("{base}, {offset}, 0"),
            store_operands: format!("{{}}, {base}, {offset}, 0"),
        };
        self.load_or_store(pointer, PRIVATE, mode);
    }

    fn local_base(&mut self) -> Register {
        let index = self.index();
        self.define(Kind { ty: "p3", class: "vgpr_32" }, format!("G_INTTOPTR {index}"), format!("COPY {index}"))
    }

    fn local_access(&mut self) {
        let (base, offset) = (self.local_base(), self.dice.pick(&[0, 4, 8, 65532]));
        let pointer = self.displaced("p3", base, offset);
        let offset = if self.slips() { offset / 4 } else { offset };
        self.load_or_store(pointer, LOCAL, plain(["DS_READ_B32_gfx9", "DS_WRITE_B32_gfx9"], base, offset));
    }

    fn two_local_loads(&mut self) {
        let base = self.local_base();
        let [first, second] = self.dice.pick(&[[0, 1], [3, 1], [64, 128]]);
        let (form, unit) = if first == 64 { ("ST64", 64) } else { ("", 1) };
        let form = if first == 64 && self.slips() { "" } else { form };
        let access = "(load (s32), addrspace 3)";
        let (low, high) = (first / unit, second / unit);
        let both = format!("DS_READ2{form}_B32_gfx9 {base}, {low}, {high}, 0, implicit $exec :: {access}, {access}");
        let both = self.selected(WIDE, both);
        for (half, words) in [first, second].into_iter().enumerate() {
            let pointer = self.displaced("p3", base, 4 * words);
            let loaded = self.define(VECTOR, format!("G_LOAD {pointer} :: {access}"), format!("COPY {both}.sub{half}"));
            self.known.vectors.push(loaded);
        }
    }

    /// A constant may move from the vector offset to the instruction's own, and not to the base.
    fn buffer_access(&mut self) {
        if self.cpu == "gfx1250" {
            return self.global_access();
        }
        let [base, high, moved, records, flags] =
            [0x10_0000, 0, 0x10_0008, 16, RAW_BUFFER].map(|it| self.constant(SCALAR, it));
        let (index, zero) = (self.index(), high);
        let offset = self.with_constant("ADD", index, 8);
        let (start, constant) = if self.slips() { (moved, 0) } else { (base, 8) };
        let descriptor = self.define(
            Kind { ty: "<4 x s32>", class: "sgpr_128" },
            format!("G_BUILD_VECTOR {base}, {high}, {records}, {flags}"),
            format!("REG_SEQUENCE {start}, %subreg.sub0, {high}, %subreg.sub1, {records}, %subreg.sub2, {flags}, %subreg.sub3"),
        );
        let value = self.vector();
        let encoding = if self.generation >= 12 { "_VBUFFER_OFFEN" } else { "_OFFEN" };
        let generic = |name: &str, data: &str| {
            format!(
                "G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.amdgcn.raw.buffer.{name}), {data}{descriptor}, {offset}, {zero}, 0"
            )
        };
        let (place, data) = (format!("{index}, {descriptor}, {zero}, {constant}"), format!("{value}, "));
        let (generic, selected, access) = match self.dice.below(3) {
            0 => (generic("load", ""), format!("BUFFER_LOAD_DWORD{encoding} {place}, 0, 0"), "load"),
            1 => (generic("store", &data), format!("BUFFER_STORE_DWORD{encoding} {data}{place}, 0, 0"), "store"),
            _ => (
                generic("atomic.add", &data),
                format!("BUFFER_ATOMIC_ADD{encoding}_RTN {data}{place}, 1"),
                "load store",
            ),
        };
        let [generic, selected] = [generic, selected + ", implicit $exec"]
            .map(|inst| format!("{inst} :: ({access} (s32), align 1, addrspace 8)"));
        if access == "store" {
            return self.lines(generic, selected);
        }
        let loaded = self.define(VECTOR, generic, selected);
        self.known.vectors.push(loaded);
    }

    /// Into the low half of a register, whose high half stays only where no error correction is.
    fn load_of_half(&mut self) {
        let pointer = self.input(DIVERGENT_GLOBAL, "vgpr2_vgpr3");
        let old = self.vector();
        let access = ":: (load (s16), addrspace 1)";
        let selected = format!("GLOBAL_LOAD_USHORT {pointer}, 0, 0, implicit $exec {access}");
        let low = self.define(VECTOR, format!("G_ZEXTLOAD {pointer} {access}"), selected);
        let high = self.with_constant("AND", old, -0x1_0000);
        let selected = if !matches!(self.cpu, "gfx90a" | "gfx1250") || self.slips() {
            format!("GLOBAL_LOAD_SHORT_D16 {pointer}, 0, 0, {old}, implicit $exec {access}")
        } else {
            format!("V_OR_B32_e64 {low}, {high}, implicit $exec")
        };
        let joined = self.define(VECTOR, format!("G_OR {low}, {high}"), selected);
        self.known.vectors.push(joined);
    }

    fn atomic_sum(&mut self) {
        let (pointer, value) = (self.input(DIVERGENT_GLOBAL, "vgpr2_vgpr3"), self.vector());
        let update = if self.slips() { "SUB" } else { "ADD" };
        let access = ":: (load store monotonic (s32), addrspace 1)";
        let selected = format!("GLOBAL_ATOMIC_{update}_RTN {pointer}, {value}, 0, 1, implicit $exec {access}");
        let old = self.define(VECTOR, format!("G_ATOMICRMW_ADD {pointer}, {value} {access}"), selected);
        self.known.vectors.push(old);
    }
}

/// An address in vgprs, and a constant offset.
fn plain(opcodes: [&'static str; 2], base: Register, offset: i64) -> Mode {
    Mode {
        opcodes,
        load_operands: format!("{base}, {offset}, 0"),
        store_operands: format!("{base}, {{}}, {offset}, 0"),
    }
}
