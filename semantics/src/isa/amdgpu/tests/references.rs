//! Every row on integers, and every row of memory, against values from the references.
//!
//! The two files of values say where those come from. A row that has none there fails its test.

use std::collections::BTreeMap;

use mirtv_ir::{Target, parse};

use super::writer::{Writer, address_space, has_floats};
use super::{CPUS, gpu};
use crate::isa::amdgpu::encoding::access::{Access, Action, Addressing, BufferMode, Part, Update};
use crate::isa::amdgpu::encoding::operands::{Implicit, OpName, Ty};
use crate::isa::amdgpu::instruction::Instruction;
use crate::isa::amdgpu::rows;
use crate::{Execution, Inputs, run};

/// These read another lane or another register than they name, and have their values in `tests/values.rs`.
const INDIRECT: [&str; 4] = ["LANE_", "_MOVREL", "_INDIRECT_", "_GPR_IDX"];

/// What a register holds before a load to half of it.
const OLD_REGISTER: u128 = 0x1122_3344;
const OP_SEL_HI: u128 = 8;

/// The words left of `=`, and those right of it.
type Case<'t> = [Vec<&'t str>; 2];

fn cases(file: &str) -> BTreeMap<&str, Vec<Case<'_>>> {
    let lines = file.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(": "));
    let case =
        |text| <[&str; 2]>::from(str::split_once(text, '=').unwrap()).map(|side| side.split_whitespace().collect());
    lines.map(|(name, cases)| (name, cases.split(';').map(case).collect())).collect()
}

fn number(digits: &str) -> u128 {
    u128::from_str_radix(digits, 16).unwrap()
}

/// Each row with the first processor that has it, and with the last.
fn rows_on_cpus(rows: &[Instruction]) -> impl Iterator<Item = (&Instruction, &'static str)> {
    rows.iter().flat_map(|row| {
        let mut cpus = CPUS.into_iter().filter(|cpu| gpu(cpu).is_among(row.cpus));
        [cpus.next(), cpus.next_back()].into_iter().flatten().map(move |cpu| (row, cpu))
    })
}

/// Gives the run, and the results of the row with its implicit flag.
fn execute(cpu: &str, row: &Instruction, mut writer: Writer, inputs: &[String]) -> (Execution, Vec<String>) {
    let line = writer.instruction(row);
    let target = Target::amdgpu(cpu);
    let mut set = Inputs::default();
    inputs.iter().for_each(|input| set.assign(&target, input).unwrap());
    let flag = row.implicit_defs.iter().find(|it| !row.form.clobbers.contains(it));
    let flag = flag.map_or(String::new(), |it| {
        format!("    %flag:sreg_32 = COPY ${}\n", if *it == Implicit::Scc { "scc" } else { "vcc_lo" })
    });
    let text = format!("name: f\nbody: |\n{}{line}{flag}    S_ENDPGM 0\n", writer.body);
    let execution = run(&parse(&text, &target).unwrap().functions[0], &set);
    let execution = execution.unwrap_or_else(|why| panic!("{cpu}: {}\n{text}", why.0));
    assert!(!execution.undefined_behaviour, "{cpu}:\n{text}");
    let results = execution.trace[writer.body.lines().count()..].concat();
    (execution, results)
}

/// The last so many digits of a value, without leading zeros.
fn low_digits(shown: &str, count: usize) -> &str {
    let digits = shown.trim_start_matches("0x");
    let low = &digits[digits.len().saturating_sub(count)..];
    &low[low.find(|digit| digit != '0').unwrap_or(low.len() - 1)..]
}

#[test]
fn each_operation_on_integers_gives_the_values_of_its_reference() {
    let table = cases(include_str!("alu.txt"));
    let rows = rows::all();
    let mut wrong = Vec::new();
    let is_plain = |row: &Instruction| {
        let is_of_floats = has_floats(row) || row.source(0).is_some_and(|data| data.format.is_some());
        row.access.is_none() && !is_of_floats && !INDIRECT.iter().any(|part| row.opcode.contains(part))
    };
    let has_lane = |row: &Instruction, cpu| lane_for(row) < gpu(cpu).wave;
    for (row, cpu) in rows_on_cpus(&rows).filter(|&(row, cpu)| is_plain(row) && has_lane(row, cpu)) {
        let name = row.opcode.strip_suffix(row.form.suffix).unwrap();
        let Some(cases) = table.get(name) else {
            wrong.push(format!("{name} has no values"));
            continue;
        };
        for [given, expected] in cases {
            let got = results_of_operation(cpu, row, given);
            if got != *expected {
                wrong.push(format!("{} on {cpu}: {given:?} gives {got:?}, not {expected:?}", row.opcode));
            }
        }
    }
    wrong.dedup();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn lane_for(row: &Instruction) -> u32 {
    if row.opcode.contains("MBCNT") { 37 } else { 0 }
}

/// The value, and the flag if there is one.
fn results_of_operation(cpu: &str, row: &Instruction, given: &[&str]) -> Vec<String> {
    let (mut writer, last) = (Writer::new(gpu(cpu)), number(given[given.len() - 1]));
    writer.values.extend(given.iter().enumerate().map(|(index, digits)| (OpName::Src(index), number(digits))));
    writer.values.extend([(OpName::MaskIn, last), (OpName::BitOp3, last)]);
    if row.form.half == Ty::Packed {
        writer.values.extend((0..3).map(|index| (OpName::SrcModifiers(index), OP_SEL_HI)));
    }
    let (lane, flag) = (lane_for(row), last & 1);
    let inputs = [format!("$scc={flag}"), format!("$vcc={flag}"), format!("lane={lane}")];
    let (_, results) = execute(cpu, row, writer, &inputs);
    let flags = row.implicit_defs.iter().filter(|it| !row.form.clobbers.contains(it)).map(|_| Ty::Mask);
    let types = row.results.iter().map(|data| data.ty).chain(flags);
    let shown = |(ty, result): (Ty, String)| match ty {
        Ty::Mask => (number(low_digits(&result, 1)) & 1).to_string(),
        _ => low_digits(&result, ty.bits(gpu(cpu)) as usize / 4).to_owned(),
    };
    types.zip(results).map(shown).collect()
}

#[test]
fn each_access_moves_the_bytes_of_its_reference() {
    let table = cases(include_str!("memory.txt"));
    let rows = rows::all();
    let mut wrong = Vec::new();
    for (row, cpu) in rows_on_cpus(&rows) {
        // The arithmetic of an atomic update on floats is not modelled.
        let Some(access) = row.access.filter(|it| !matches!(it.action, Action::Atomic(Update::Float(..)))) else {
            continue;
        };
        // Nor is what error correction leaves of a register.
        let keeps_half = matches!(access.action, Action::Load { part: Part::Low | Part::High, .. });
        if keeps_half && gpu(cpu).may_correct_errors() {
            continue;
        }
        let Some(cases) = table.get(&*transfer_name(row, access)) else {
            wrong.push(format!("{} has no values", row.opcode));
            continue;
        };
        for [given, expected] in cases {
            let got = effects_of_access(cpu, row, access, given);
            let expected =
                Vec::from_iter(expected.iter().filter_map(|word| match (word.starts_with('@'), row.results.first()) {
                    (true, _) => Some(*word),
                    (false, result) => Some(low_digits(word, result?.ty.bits(gpu(cpu)) as usize / 4)),
                }));
            if got != expected {
                wrong.push(format!("{} on {cpu}: {given:?} gives {got:?}, not {expected:?}", row.opcode));
            }
        }
    }
    wrong.dedup();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// The opcode without what says where its bytes are. A 16-bit register gets what the low half of a whole one would.
fn transfer_name(row: &Instruction, access: Access) -> String {
    let others = "SADDR SVS ST OFFSET OFFEN IDXEN BOTHEN ADDR64 VBUFFER IMM SGPR RTN ci ec exact gfx9 t16";
    let words = row.opcode.split('_').skip(1).filter(|word| !others.split(' ').any(|other| other == *word));
    let name = Vec::from_iter(words).join("_");
    let is_half = matches!(access.action, Action::Load { part: Part::Half, .. });
    if is_half && access.addressing == Addressing::Local { name + "_D16" } else { name }
}

/// The parts of an address, and their sum by the references.
fn address(cpu: &str, row: &Instruction, access: Access) -> (Vec<(OpName, u128)>, u128) {
    const STRIDE: u128 = 0x400;
    let generation = gpu(cpu).generation;
    let (field, offset) = match (access.addressing, access.action) {
        (_, Action::LoadTwo { .. } | Action::StoreTwo { .. }) => (1, 0),
        (Addressing::Scalar, _) if generation < 8 => (4, 16),
        (Addressing::Flat, _) if generation < 9 => (0, 0),
        _ => (16, 16),
    };
    let (vector, from_vector, stride) = match access.addressing {
        Addressing::Buffer(BufferMode::Index) => (2, 2 * STRIDE, STRIDE),
        Addressing::Buffer(BufferMode::Both) => (0x100 << 32 | 2, 2 * STRIDE + 0x100, STRIDE),
        _ => (0x100, 0x100, 0),
    };
    let descriptor = 0x2000 | stride << 48 | 0x1_0000 << 64 | 0x3101_6fac << 96;
    let parts = [
        (OpName::Offset, field, offset),
        (OpName::Address, vector, from_vector),
        (OpName::ScalarBase, 0x1000, 0x1000),
        (OpName::ScalarOffset, 0x20, 0x20),
        (OpName::Descriptor, descriptor, 0x2000),
    ];
    let present = parts.into_iter().filter(|&(name, ..)| row.position(name).is_some());
    (present.clone().map(|(name, value, _)| (name, value)).collect(), present.map(|(.., bytes)| bytes).sum())
}

/// The result if there is one, and each run of bytes that is written.
fn effects_of_access(cpu: &str, row: &Instruction, access: Access, given: &[&str]) -> Vec<String> {
    let (mut writer, (parts, start)) = (Writer::new(gpu(cpu)), address(cpu, row, access));
    writer.values = parts;
    writer.values.extend(given.iter().enumerate().map(|(index, digits)| (OpName::Data(index), number(digits))));
    writer.values.push((OpName::OldResult, OLD_REGISTER));
    let space = if matches!(access.addressing, Addressing::Buffer(_)) { 1 } else { address_space(access.addressing) };
    let byte = |past: u128| (0x9d * past + 0x81 + (past >> 8) * 0x35) as u8;
    let length = if matches!(access.action, Action::LoadTwo { .. }) { 0x410 } else { 0x40 };
    let bytes = Vec::from_iter((0..length).map(|past| format!("{:02x}", byte(past)))).join(" ");
    let mut inputs =
        vec![format!("p{space}[{start}]={bytes}"), "$src_shared_base_hi=1".into(), "$src_private_base_hi=2".into()];
    // What an atomic access reads goes by its time.
    inputs.extend((0..8).map(|past| format!("volatile[{past}]={}", byte(past))));
    inputs.extend(row.implicit_uses.contains(&Implicit::M0).then(|| "$m0=0xffffffff".into()));
    let (execution, results) = execute(cpu, row, writer, &inputs);

    let is_checked = matches!(access.addressing, Addressing::Buffer(mode) if mode != BufferMode::Wide);
    let is_stored_by_words = is_checked && matches!(access.action, Action::Store { .. });
    let size = if is_stored_by_words { access.bytes.min(4) } else { access.bytes };
    let mut written = BTreeMap::new();
    for (place, value) in &execution.outputs {
        let Some((_, at)) = place.strip_suffix(']').and_then(|place| place.split_once("[0x")) else { continue };

        let bytes = number(value.trim_start_matches("0x")).to_le_bytes().into_iter().take(size as usize);
        written.extend((number(at) - start..).zip(bytes));
    }
    let mut effects = Vec::from_iter(
        results.iter().map(|result| low_digits(result, usize::MAX).trim_start_matches(['?', '0']).to_owned()),
    );
    for (&past, byte) in &written {
        if past == 0 || !written.contains_key(&(past - 1)) {
            effects.push(format!("@{past:x}:"));
        }
        *effects.last_mut().unwrap() += &format!("{byte:02x}");
    }
    effects
}
