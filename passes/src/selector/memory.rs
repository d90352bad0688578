//! Selection of loads and stores. It goes before that of all else, while their addresses are still generic sums.

use mirtv_ir::{Inst, Op, Operand, RegFlags, RegInfo, RegOperand, Type, VReg};

use super::addresses::{Offsets, fold};
use super::conditions::all_in;
use super::emit::{exec, implicit, new_reg};
use crate::Builder;
use crate::banks::suits_scalar_load;
use crate::cpu::{AddressSpace, Bank, Cpu, LANE_MASK, S32};
use crate::legalizer::is_legal_access;
use crate::table::Table;

const ACCESSES: [Op; 4] = [Op::Load, Op::ZExtLoad, Op::SExtLoad, Op::Store];
/// The value of a cache policy, a scalar offset, `swz` or `gds` that does nothing.
const NONE: Operand = Operand::Imm(0);
/// The last word of a descriptor for global memory: a data format that is valid, and nothing else.
const GLOBAL_FORMAT: u32 = 0xf000;

pub(crate) fn table(cpu: Cpu) -> Table {
    let mut table = Table::new();
    table.other_opcodes().always_legal();
    table.ops_where(|op| !ACCESSES.contains(&op)).always_legal();
    table.ops(&[Op::Load]).rule_if("select-scalar-load", is_scalar_load, scalar_load);
    table
        .ops(&ACCESSES)
        .unsupported_if(|b| !is_legal_access(b) || !all_in(b, Bank::Vgpr))
        .rule_if("select-ds", |b| space(b) == Some(AddressSpace::Local), local)
        .rule_if("select-scratch", |b| space(b) == Some(AddressSpace::Private), scratch)
        .only_if(cpu.has_gfx9(), |set| set.rule_if("select-global", is_global, global))
        .only_if(cpu.has_gfx8(), |set| {
            set.rule_if("select-flat", |b| is_global(b) || space(b) == Some(AddressSpace::Flat), flat)
        })
        .only_if(!cpu.has_gfx8(), |set| set.rule_if("select-addr64", is_global, addr64));
    table
}

/// Whether it is one of the machine instructions that these rules build.
pub(super) fn is_selected(inst: &Inst) -> bool {
    inst.is_machine_code() && (!inst.memory.is_empty() || inst.defs == [RegOperand::physical("m0")])
}

fn space(b: &Builder) -> Option<AddressSpace> {
    AddressSpace::of(b.type_of(b.pointer()))
}

fn is_global(b: &Builder) -> bool {
    matches!(space(b), Some(AddressSpace::Global | AddressSpace::Constant))
}

fn is_scalar_load(b: &Builder) -> bool {
    is_legal_access(b) && suits_scalar_load(b) && all_in(b, Bank::Sgpr)
}

fn stored_bits(b: &Builder) -> u32 {
    b.inst().memory[0].ty.expect("a legal access has a size").bits()
}

/// The register that a store writes to memory.
fn data(b: &Builder) -> Option<Operand> {
    (b.op() == Op::Store).then(|| b.source().into())
}

/// The end of the opcode, as all but DS instructions have it.
fn transfer(b: &Builder) -> String {
    let (direction, sign) = match b.op() {
        Op::Store => ("STORE", ""),
        Op::SExtLoad => ("LOAD", "S"),
        _ => ("LOAD", "U"),
    };
    match stored_bits(b) {
        8 => format!("{direction}_{sign}BYTE"),
        16 => format!("{direction}_{sign}SHORT"),
        32 => format!("{direction}_DWORD"),
        bits => format!("{direction}_DWORDX{}", bits / 32),
    }
}

fn push_access(b: &Builder, opcode: &str, results: &[VReg], operands: impl IntoIterator<Item = Operand>) {
    let results = results.iter().map(|&result| result.into());
    b.push(Inst { memory: b.inst().memory.clone(), ..Inst::new(opcode, results, operands) });
}

fn vector_access(b: &Builder, opcode: &str, operands: impl IntoIterator<Item = Operand>) -> Vec<VReg> {
    let results = Vec::from_iter(b.result_types().map(|ty| new_reg(b, Bank::Vgpr, ty.bits())));
    push_access(b, opcode, &results, operands);
    results
}

/// The hardware drops the low bits of the base, so the offset must be of whole words. Tahiti counts it in words.
fn scalar_load(b: &Builder) -> VReg {
    let (bits, unit) = if b.cpu().has_gfx8() { (20, 1) } else { (10, 4) };
    let (base, offset) = fold(b, b.pointer(), Bank::Sgpr, Offsets::unsigned(bits).in_steps_of(4));
    // A scalar load can write neither `$m0` nor `$exec`.
    let class = match stored_bits(b) {
        32 => "sreg_32_xm0_xexec".into(),
        64 => LANE_MASK.into(),
        bits => Bank::Sgpr.class(bits),
    };
    let result = b.add_reg(RegInfo { name: None, ty: None, class: Some(class) });
    push_access(b, &format!("S_{}_IMM", transfer(b)), &[result], [base.into(), Operand::Imm(offset / unit), NONE]);
    result
}

fn global(b: &Builder) -> Vec<VReg> {
    let (base, offset) = fold(b, b.pointer(), Bank::Vgpr, Offsets::signed(13));
    let operands = [base.into()].into_iter().chain(data(b)).chain([Operand::Imm(offset), NONE, exec()]);
    vector_access(b, &format!("GLOBAL_{}", transfer(b)), operands)
}

/// Fiji has no offset here. On gfx900 the base alone says which memory is meant, and it may lie in another than the sum.
fn flat(b: &Builder) -> Vec<VReg> {
    let rest = [Operand::Imm(0), NONE, exec(), implicit("flat_scr", RegFlags::empty())];
    vector_access(b, &format!("FLAT_{}", transfer(b)), [b.pointer().into()].into_iter().chain(data(b)).chain(rest))
}

/// Tahiti reaches global memory as a buffer that starts at address 0.
fn addr64(b: &Builder) -> Vec<VReg> {
    let [zero, format] = [0, GLOBAL_FORMAT]
        .map(|word| b.on(Bank::Sgpr).emit_with(Op::Constant, S32, [Operand::Const { bits: 32, value: word.into() }]));
    let descriptor = b.emit(Op::BuildVector, Type::vector(4, S32), &[zero, zero, zero, format]);
    buffer(b, "ADDR64", descriptor.into(), Offsets::unsigned(12))
}

/// Before gfx9 the base is checked against the range on its own, so it must be the whole address.
fn scratch(b: &Builder) -> Option<Vec<VReg>> {
    let offsets = if b.cpu().has_gfx9() { Offsets::unsigned(12) } else { Offsets::NONE };
    Some(buffer(b, "OFFEN", RegOperand::physical(b.scratch_descriptor()?).into(), offsets))
}

fn buffer(b: &Builder, mode: &str, descriptor: Operand, offsets: Offsets) -> Vec<VReg> {
    let (base, offset) = fold(b, b.pointer(), Bank::Vgpr, offsets);
    let rest = [base.into(), descriptor, NONE, Operand::Imm(offset), NONE, NONE, exec()];
    vector_access(b, &format!("BUFFER_{}_{mode}", transfer(b)), data(b).into_iter().chain(rest))
}

/// Tahiti checks the base on its own. Before gfx9, `$m0` holds a limit on the address.
fn local(b: &Builder) -> Vec<VReg> {
    let offsets = if b.cpu().has_gfx8() { Offsets::unsigned(16) } else { Offsets::NONE };
    let (base, offset) = fold(b, b.pointer(), Bank::Vgpr, offsets);
    let opcode = match (b.op(), stored_bits(b)) {
        (Op::Store, bits) => format!("DS_WRITE_B{bits}"),
        (_, bits @ 32..) => format!("DS_READ_B{bits}"),
        (Op::SExtLoad, bits) => format!("DS_READ_I{bits}"),
        (_, bits) => format!("DS_READ_U{bits}"),
    };
    let explicit = [base.into()].into_iter().chain(data(b)).chain([Operand::Imm(offset), NONE]);
    if b.cpu().has_gfx9() {
        return vector_access(b, &format!("{opcode}_gfx9"), explicit.chain([exec()]));
    }
    b.push(Inst::new("S_MOV_B32", [RegOperand::physical("m0")], [Operand::Imm(-1)]));
    vector_access(b, &opcode, explicit.chain([implicit("m0", RegFlags::empty()), exec()]))
}
