//! The memory instructions: each thing that is moved, in each way to address it.

use crate::isa::amdgpu::cpus::Feature::{FlatAtomicAddF32, Gfx90a, Gfx940, Gfx1030, Gfx1250, Matrix, True16};
use crate::isa::amdgpu::cpus::{Cpus, gfx, only, since};
use crate::isa::amdgpu::encoding::access::Part::{self, Half, High, Low, Whole};
use crate::isa::amdgpu::encoding::access::Update::{self, CompareExchange, Exchange, Float, Integer};
use crate::isa::amdgpu::encoding::access::{Access, Action, Addressing, BufferMode};
use crate::isa::amdgpu::encoding::forms::{Encoding, Form, SCALAR, SGPR, SOP, VGPR};
use crate::isa::amdgpu::encoding::operands::Implicit::{self, Exec, FlatScratch, M0};
use crate::isa::amdgpu::encoding::operands::OpName::{
    self, Address, Descriptor, Gds, Offset, OldResult, Policy, ScalarBase, ScalarOffset, SecondOffset, Swizzled,
};
use crate::isa::amdgpu::encoding::operands::{Data, Kind, Place, Ty};
use crate::isa::amdgpu::instruction::Instruction;
use crate::isa::amdgpu::memory;
use crate::isa::operations::{SIGNED, UNSIGNED};

pub(super) fn all() -> Vec<Instruction> {
    [scalar_loads(), segments(), buffers(), local()].into_iter().flatten().collect()
}

/// What an opcode's name says of what it moves.
#[derive(Clone)]
struct Transfer {
    name: String,
    action: Action,
    bytes: u32,
    returns: bool,
    cpus: Cpus,
}

fn load(name: &str, bytes: u32, signed: bool, part: Part, cpus: Cpus) -> Transfer {
    Transfer { name: name.into(), action: Action::Load { signed, part }, bytes, returns: true, cpus }
}

fn store(name: &str, bytes: u32, part: Part, cpus: Cpus) -> Transfer {
    Transfer { name: name.into(), action: Action::Store { part }, bytes, returns: false, cpus }
}

/// One with a result and one without.
fn atomic(name: &str, bytes: u32, update: Update, cpus: Cpus) -> [Transfer; 2] {
    [false, true].map(|returns| Transfer { name: name.into(), action: Action::Atomic(update), bytes, returns, cpus })
}

const HALVES: Cpus = since(9);
const TRUE16: Cpus = since(11).with(True16);
const DATA: &[Place] = &[Place::Vgpr, Place::Agpr];

type Operand = (OpName, Kind);

fn register(name: OpName, words: u32, places: &'static [Place]) -> Operand {
    (name, Kind::Data(words_in(words, places)))
}

fn words_in(words: u32, places: &'static [Place]) -> Data {
    Data { ty: if words == 1 { Ty::B32 } else { Ty::Tuple(words) }, format: None, places }
}

fn field(name: OpName) -> Operand {
    (name, Kind::Field)
}

impl Transfer {
    fn part(&self) -> Part {
        match self.action {
            Action::Load { part, .. } | Action::Store { part } => part,
            _ => Whole,
        }
    }

    /// A register for so many of its elements.
    fn data(&self, count: u32) -> Data {
        match self.part() {
            Half => Data { ty: Ty::True16, format: None, places: VGPR },
            _ => words_in((count * self.bytes).div_ceil(4), DATA),
        }
    }

    fn is_load(&self) -> bool {
        matches!(self.action, Action::Load { .. } | Action::LoadTwo { .. })
    }

    fn compares(&self) -> bool {
        matches!(self.action, Action::Atomic(CompareExchange { .. }))
    }

    /// The one operand that holds all it writes, if it writes.
    fn written(&self) -> Option<Operand> {
        (!self.is_load()).then(|| (OpName::Data(0), Kind::Data(self.data(1 + u32::from(self.compares())))))
    }

    fn suffix_of_result(&self) -> &'static str {
        if self.returns && !self.is_load() { "_RTN" } else { "" }
    }

    fn row(
        &self,
        opcode: String,
        addressing: Addressing,
        cpus: Cpus,
        mut operands: Vec<Operand>,
        uses: &[Implicit],
    ) -> Instruction {
        if self.is_load() && matches!(self.part(), Low | High) {
            operands.push(register(OldResult, 1, DATA));
        }
        let is_double = matches!(self.action, Action::LoadTwo { .. })
            || self.compares() && matches!(addressing, Addressing::Buffer(_));
        let mut result = self.data(1 + u32::from(is_double));
        if addressing == Addressing::Scalar {
            result.places = SGPR;
        }
        Instruction {
            opcode,
            cpus: cpus.and(self.cpus),
            form: Form { encoding: Encoding::Memory, ..SOP },
            results: Vec::from_iter(self.returns.then_some(result)),
            operands,
            implicit_uses: uses.to_vec(),
            implicit_defs: Vec::new(),
            meaning: memory::execute,
            access: Some(Access { addressing, action: self.action, bytes: self.bytes }),
        }
    }
}

fn scalar_loads() -> Vec<Instruction> {
    let words = |name, count: u32, cpus| load(name, 4 * count, UNSIGNED, Whole, cpus);
    let transfers = [
        words("DWORD", 1, Cpus::ALL),
        words("DWORDX2", 2, Cpus::ALL),
        words("DWORDX3", 3, since(12)),
        words("DWORDX4", 4, Cpus::ALL),
        words("DWORDX8", 8, Cpus::ALL),
        words("DWORDX16", 16, Cpus::ALL),
        load("U8", 1, UNSIGNED, Whole, since(12)),
        load("I8", 1, SIGNED, Whole, since(12)),
        load("U16", 2, UNSIGNED, Whole, since(12)),
        load("I16", 2, SIGNED, Whole, since(12)),
    ];
    let variable = register(ScalarOffset, 1, SGPR);
    let forms = [
        ("_IMM", Cpus::ALL, vec![field(Offset)]),
        ("_IMM_ci", only(7), vec![field(Offset)]),
        ("_SGPR", gfx(6..=11), vec![variable]),
        ("_SGPR_IMM", since(9), vec![variable, field(Offset)]),
    ];
    let mut rows = Vec::new();
    for transfer in &transfers {
        for (suffix, cpus, offsets) in &forms {
            let operands = [&[register(ScalarBase, 2, SGPR)], &offsets[..], &[field(Policy)]].concat();
            // A wide load has a twin whose result may not overlap its operands.
            let twin = (transfer.bytes > 4 && *suffix != "_IMM_ci").then_some("_ec");
            for ending in [""].into_iter().chain(twin) {
                let opcode = format!("S_LOAD_{}{suffix}{ending}", transfer.name);
                rows.push(transfer.row(opcode, Addressing::Scalar, *cpus, operands.clone(), &[]));
            }
        }
    }
    rows
}

/// The loads and stores that flat, global, scratch and buffer instructions share.
fn vector_moves() -> Vec<Transfer> {
    let mut all = Vec::new();
    for (name, words, cpus) in
        [("DWORD", 1, Cpus::ALL), ("DWORDX2", 2, Cpus::ALL), ("DWORDX3", 3, since(7)), ("DWORDX4", 4, Cpus::ALL)]
    {
        all.push(load(&format!("LOAD_{name}"), 4 * words, UNSIGNED, Whole, cpus));
        all.push(store(&format!("STORE_{name}"), 4 * words, Whole, cpus));
    }
    for (name, bytes, signed) in
        [("UBYTE", 1, UNSIGNED), ("SBYTE", 1, SIGNED), ("USHORT", 2, UNSIGNED), ("SSHORT", 2, SIGNED)]
    {
        all.push(load(&format!("LOAD_{name}"), bytes, signed, Whole, Cpus::ALL));
    }
    for (name, bytes, signed) in [("UBYTE", 1, UNSIGNED), ("SBYTE", 1, SIGNED), ("SHORT", 2, UNSIGNED)] {
        all.push(load(&format!("LOAD_{name}_D16"), bytes, signed, Low, HALVES));
        all.push(load(&format!("LOAD_{name}_D16_HI"), bytes, signed, High, HALVES));
        all.push(load(&format!("LOAD_{name}_D16"), bytes, signed, Half, TRUE16));
    }
    for (name, bytes) in [("BYTE", 1), ("SHORT", 2)] {
        all.push(store(&format!("STORE_{name}"), bytes, Whole, Cpus::ALL));
        all.push(store(&format!("STORE_{name}_D16_HI"), bytes, High, HALVES));
        all.push(store(&format!("STORE_{name}"), bytes, Half, TRUE16));
    }
    all
}

/// Each as vector instructions name it, as DS instructions do with the letter of its type, and its meaning.
const UPDATES: &[(&str, &str, char, Update)] = &[
    ("ADD", "ADD", 'U', Integer("ADD")),
    ("SUB", "SUB", 'U', Integer("SUB")),
    ("SMIN", "MIN", 'I', Integer("MIN")),
    ("UMIN", "MIN", 'U', Integer("UMIN")),
    ("SMAX", "MAX", 'I', Integer("MAX")),
    ("UMAX", "MAX", 'U', Integer("UMAX")),
    ("AND", "AND", 'B', Integer("AND")),
    ("OR", "OR", 'B', Integer("OR")),
    ("XOR", "XOR", 'B', Integer("XOR")),
    ("INC", "INC", 'U', Integer("UINC_WRAP")),
    ("DEC", "DEC", 'U', Integer("UDEC_WRAP")),
];

const GFX90A: Cpus = only(9).with(Gfx90a);
const GFX940: Cpus = only(9).with(Gfx940);

fn vector_atomics(addressing: Addressing) -> Vec<Transfer> {
    let exchanges = [("SWAP", Exchange), ("CMPSWAP", CompareExchange { compared_first: false })];
    let mut all = Vec::new();
    for (name, update) in UPDATES.iter().map(|&(name, .., update)| (name, update)).chain(exchanges) {
        all.extend(atomic(&format!("ATOMIC_{name}"), 4, update, Cpus::ALL));
        all.extend(atomic(&format!("ATOMIC_{name}_X2"), 8, update, Cpus::ALL));
    }
    let sums = if addressing == Addressing::Flat { only(9).with(FlatAtomicAddF32) } else { GFX90A };
    let others: &[(&str, u32, Update, &[Cpus])] = &[
        ("ADD_F32", 4, Float("FADD", 1), &[sums, since(11)]),
        ("ADD_F64", 8, Float("FADD", 1), &[GFX90A, Cpus::GFX1250]),
        ("FMIN", 4, Float("FMIN", 1), &[gfx(6..=7), since(10)]),
        ("FMAX", 4, Float("FMAX", 1), &[gfx(6..=7), since(10)]),
        ("MIN_F64", 8, Float("FMIN", 1), &[gfx(6..=7), GFX90A, only(10), Cpus::GFX1250]),
        ("MAX_F64", 8, Float("FMAX", 1), &[gfx(6..=7), GFX90A, only(10), Cpus::GFX1250]),
        ("PK_ADD_F16", 4, Float("FADD", 2), &[if addressing == Addressing::Flat { GFX940 } else { GFX90A }, since(12)]),
        ("COND_SUB_U32", 4, Integer("USUB_COND"), &[since(12)]),
    ];
    for &(name, bytes, update, sets) in others {
        all.extend(sets.iter().flat_map(|&cpus| atomic(&format!("ATOMIC_{name}"), bytes, update, cpus)));
    }
    // gfx908 has two sums, and neither gives a result.
    for (name, lanes) in [("ADD_F32", 1), ("PK_ADD_F16", 2)].into_iter().filter(|_| addressing != Addressing::Flat) {
        let [sum, _] = atomic(&format!("ATOMIC_{name}"), 4, Float("FADD", lanes), only(9).with(Matrix).without(Gfx90a));
        all.push(sum);
    }
    all
}

fn segments() -> Vec<Instruction> {
    let (whole, narrow) = (register(Address, 2, VGPR), register(Address, 1, VGPR));
    let (base, frame) = (register(ScalarBase, 2, SGPR), register(ScalarBase, 1, SGPR));
    let both_in_scratch = [GFX940, since(11)];
    // Each with its suffix, its processors, and the vector and the scalar part of its address.
    type Segment<'f> = (Addressing, &'f str, &'f [Cpus], Option<Operand>, Option<Operand>);
    let forms: &[Segment] = &[
        (Addressing::Flat, "", &[since(7)], Some(whole), None),
        (Addressing::Flat, "_SADDR", &[Cpus::GFX1250], Some(narrow), Some(base)),
        (Addressing::Global, "", &[since(9)], Some(whole), None),
        (Addressing::Global, "_SADDR", &[since(9)], Some(narrow), Some(base)),
        (Addressing::Scratch, "", &[since(9)], Some(narrow), None),
        (Addressing::Scratch, "_SADDR", &[since(9)], None, Some(frame)),
        (Addressing::Scratch, "_SVS", &both_in_scratch, Some(narrow), Some(frame)),
        (Addressing::Scratch, "_ST", &[GFX940, since(10).with(Gfx1030)], None, None),
    ];
    let mut rows = Vec::new();
    for &(addressing, suffix, sets, vector, scalar) in forms {
        let (prefix, uses): (_, &[_]) = match addressing {
            Addressing::Flat => ("FLAT", &[Exec, FlatScratch]),
            Addressing::Global => ("GLOBAL", &[Exec]),
            _ => ("SCRATCH", &[Exec, FlatScratch]),
        };
        let atomics = if addressing == Addressing::Scratch { Vec::new() } else { vector_atomics(addressing) };
        for transfer in vector_moves().iter().chain(&atomics) {
            let registers = match addressing {
                Addressing::Scratch => [transfer.written(), vector, scalar],
                _ if transfer.is_load() => [scalar, vector, None],
                _ => [vector, transfer.written(), scalar],
            };
            let operands = Vec::from_iter(registers.into_iter().flatten().chain([Offset, Policy].map(field)));
            let (name, result) = (&transfer.name, transfer.suffix_of_result());
            let opcode = match transfer.part() {
                Half if addressing == Addressing::Flat && transfer.is_load() => format!("{prefix}_{name}_t16{suffix}"),
                Half => format!("{prefix}_{name}{suffix}_t16"),
                _ => format!("{prefix}_{name}{suffix}{result}"),
            };
            rows.extend(
                sets.iter().map(|&cpus| transfer.row(opcode.clone(), addressing, cpus, operands.clone(), uses)),
            );
        }
    }
    rows
}

fn buffers() -> Vec<Instruction> {
    let modes = [
        ("OFFSET", BufferMode::Nothing, 0, Cpus::ALL),
        ("OFFEN", BufferMode::Offset, 1, Cpus::ALL),
        ("IDXEN", BufferMode::Index, 1, Cpus::ALL),
        ("BOTHEN", BufferMode::Both, 2, Cpus::ALL),
        ("ADDR64", BufferMode::Wide, 2, gfx(6..=7)),
    ];
    // gfx12 has other opcodes, whose scalar offset is a register.
    let encodings = [("", gfx(6..=11), SCALAR), ("_VBUFFER", only(12).without(Gfx1250), SGPR)];
    let mut rows = Vec::new();
    for (mode_name, mode, words, of_mode) in modes {
        let addressing = Addressing::Buffer(mode);
        let mut transfers = vector_moves();
        transfers.retain(|transfer| transfer.part() != Half);
        transfers.extend(vector_atomics(addressing));
        for transfer in &transfers {
            for (encoding, cpus, scalar) in encodings {
                let is_atomic = matches!(transfer.action, Action::Atomic(_));
                let mut operands = Vec::from_iter(transfer.written());
                operands.extend((words > 0).then(|| register(Address, words, VGPR)));
                operands.extend([
                    register(Descriptor, 4, SGPR),
                    register(ScalarOffset, 1, scalar),
                    field(Offset),
                    field(Policy),
                ]);
                operands.extend((!is_atomic).then(|| field(Swizzled)));
                // An intrinsic's store has a twin that turns the helper lanes of a pixel shader off.
                let twin = matches!(transfer.action, Action::Store { .. }) && mode != BufferMode::Wide;
                for ending in [transfer.suffix_of_result()].into_iter().chain(twin.then_some("_exact")) {
                    let opcode = format!("BUFFER_{}{encoding}_{mode_name}{ending}", transfer.name);
                    rows.push(transfer.row(opcode, addressing, cpus.and(of_mode), operands.clone(), &[Exec]));
                }
            }
        }
    }
    rows
}

fn local_moves() -> Vec<Transfer> {
    let mut all = Vec::new();
    for (bits, cpus) in [(32, Cpus::ALL), (64, Cpus::ALL), (96, since(7)), (128, since(7))] {
        all.push(load(&format!("READ_B{bits}"), bits / 8, UNSIGNED, Whole, cpus));
        all.push(store(&format!("WRITE_B{bits}"), bits / 8, Whole, cpus));
    }
    for (name, bytes, signed) in [("U8", 1, UNSIGNED), ("I8", 1, SIGNED), ("U16", 2, UNSIGNED), ("I16", 2, SIGNED)] {
        all.push(load(&format!("READ_{name}"), bytes, signed, Whole, Cpus::ALL));
        if name != "I16" {
            all.push(load(&format!("READ_{name}_D16"), bytes, signed, Low, HALVES));
            all.push(load(&format!("READ_{name}_D16_HI"), bytes, signed, High, HALVES));
            all.push(load(&format!("READ_{name}_t16"), bytes, signed, Half, TRUE16));
        }
    }
    for bits in [8, 16] {
        all.push(store(&format!("WRITE_B{bits}"), bits / 8, Whole, Cpus::ALL));
        all.push(store(&format!("WRITE_B{bits}_D16_HI"), bits / 8, High, HALVES));
        all.push(store(&format!("WRITE_B{bits}_t16"), bits / 8, Half, TRUE16));
    }
    for bits in [32, 64] {
        for (infix, stride) in [("", 1), ("ST64", 64)] {
            let two = |name, action, returns| Transfer { name, action, bytes: bits / 8, returns, cpus: Cpus::ALL };
            all.push(two(format!("READ2{infix}_B{bits}"), Action::LoadTwo { stride }, true));
            all.push(two(format!("WRITE2{infix}_B{bits}"), Action::StoreTwo { stride }, false));
        }
    }
    all
}

/// gfx11 gave the exchange another name, and swapped its operands.
fn local_atomics() -> Vec<Transfer> {
    let mut kinds = Vec::new();
    for bits in [32, 64] {
        kinds.extend(UPDATES.iter().map(|&(_, name, letter, update)| (name, letter, bits, update, Cpus::ALL)));
        kinds.extend([
            ("WRXCHG", 'B', bits, Exchange, Cpus::ALL),
            ("CMPST", 'B', bits, CompareExchange { compared_first: true }, gfx(6..=10)),
            ("CMPSTORE", 'B', bits, CompareExchange { compared_first: false }, since(11)),
            ("MIN", 'F', bits, Float("FMIN", 1), Cpus::ALL),
            ("MAX", 'F', bits, Float("FMAX", 1), Cpus::ALL),
        ]);
    }
    kinds.push(("ADD", 'F', 32, Float("FADD", 1), since(8)));
    let named = |(name, letter, bits, update, cpus): (&str, char, u32, Update, Cpus)| {
        let both = atomic(name, bits / 8, update, cpus).into_iter().filter(move |it| it.returns || update != Exchange);
        both.map(move |it| Transfer { name: format!("{}{}_{letter}{bits}", it.name, it.suffix_of_result()), ..it })
    };
    kinds.into_iter().flat_map(named).collect()
}

/// Those that came with gfx9 or later, and so have only one name.
fn late_local_atomics() -> Vec<Transfer> {
    let kinds = [
        ("ADD", "F64", 8, Float("FADD", 1), GFX90A),
        ("ADD", "F64", 8, Float("FADD", 1), Cpus::GFX1250),
        ("PK_ADD", "F16", 4, Float("FADD", 2), GFX940),
        ("PK_ADD", "F16", 4, Float("FADD", 2), since(12)),
        ("COND_SUB", "U32", 4, Integer("USUB_COND"), since(12)),
        ("SUB_CLAMP", "U32", 4, Integer("USUB_SAT"), since(12)),
    ];
    let named = |(name, ty, bytes, update, cpus): (&str, &str, u32, Update, Cpus)| {
        atomic(name, bytes, update, cpus)
            .map(|it| Transfer { name: format!("{name}{}_{ty}", it.suffix_of_result()), ..it })
    };
    kinds.into_iter().flat_map(named).collect()
}

fn local() -> Vec<Instruction> {
    let row = |transfer: &Transfer, suffix: &str, cpus: Cpus, uses: &[Implicit]| {
        let has_two = matches!(transfer.action, Action::LoadTwo { .. } | Action::StoreTwo { .. });
        let written = if transfer.is_load() { 0 } else { 1 + usize::from(has_two || transfer.compares()) };
        let mut operands = vec![register(Address, 1, VGPR)];
        operands.extend((0..written).map(|number| (OpName::Data(number), Kind::Data(transfer.data(1)))));
        operands.extend([Some(Offset), has_two.then_some(SecondOffset), Some(Gds)].into_iter().flatten().map(field));
        transfer.row(format!("DS_{}{suffix}", transfer.name), Addressing::Local, cpus, operands, uses)
    };
    let (early, mut late): (Vec<_>, Vec<_>) =
        local_moves().into_iter().chain(local_atomics()).partition(|it| it.part() == Whole);
    late.extend(late_local_atomics());

    let twins = early.iter().flat_map(|it| [row(it, "", gfx(6..=9), &[M0, Exec]), row(it, "_gfx9", since(9), &[Exec])]);
    twins.chain(late.iter().map(|it| row(it, "", Cpus::ALL, &[Exec]))).collect()
}
