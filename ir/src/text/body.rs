//! A function's body: labels, block headers and instructions, a line at a time.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::scan::Scanner;
use crate::{
    Block, BlockId, Error, Flags, Function, Inst, MemOperand, Opcode, Operand, RegFlags, RegInfo, RegOperand, VReg,
    limits,
};

/// Refuses a body of too many instructions, before any of them takes memory.
pub(super) fn check_length<'a>(lines: impl Iterator<Item = (&'a str, u32)>) -> Result<(), Error> {
    let is_instruction = |&(line, number): &(&str, u32)| {
        let start = Scanner::new(line, number).rest();
        !start.is_empty() && !["#", "bb.", "successors:", "liveins:"].iter().any(|other| start.starts_with(other))
    };
    match lines.filter(is_instruction).nth(limits::INSTRUCTIONS) {
        Some((line, number)) => {
            let message = format!("a function may have at most {} instructions", limits::INSTRUCTIONS);
            Err(Scanner::new(line, number).error(message))
        }
        None => Ok(()),
    }
}

/// A function in the making. Its vectors get no room to spare, which would be half of a large file's memory.
pub(super) struct Body {
    pub function: Function,
    /// Hashed by the names in `function`, which a map would hold a second time.
    vregs: HashTable<VReg>,
}

impl Body {
    pub(super) fn new(function: Function) -> Body {
        Body { function, vregs: HashTable::new() }
    }

    pub(super) fn reserve_registers(&mut self, count: usize) {
        self.function.regs.reserve_exact(count);
        self.vregs.reserve(count, |&vreg| FxBuildHasher.hash_one(name_of(&self.function, vreg)));
    }

    /// Notes the bank or class of the register `%name`.
    pub(super) fn declare(&mut self, name: &str, class: &str) -> Result<VReg, String> {
        let vreg = self.vreg(name)?;
        if class.is_empty() || !class.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            return Err("expected a register bank, a class or `_`".into());
        }
        let known = &mut self.function.reg_mut(vreg).class;
        match known {
            Some(known) if class != "_" && known != class => Err(format!("%{name} is both {known} and {class}")),
            None if class != "_" => {
                *known = Some(class.into());
                Ok(vreg)
            }
            _ => Ok(vreg),
        }
    }

    /// The register `%name`, which is added if it is new.
    pub(super) fn vreg(&mut self, name: &str) -> Result<VReg, String> {
        let hash = FxBuildHasher.hash_one(name);
        if let Some(&vreg) = self.vregs.find(hash, |&vreg| name_of(&self.function, vreg) == name) {
            return Ok(vreg);
        }
        if name.starts_with(|first: char| first.is_ascii_digit()) {
            match name.parse::<u32>() {
                // `%007` is `%7`.
                Ok(number @ ..=limits::NUMBER) if name.len() > 1 && name.starts_with('0') => {
                    return self.vreg(&number.to_string());
                }
                Ok(..=limits::NUMBER) => {}
                _ => return Err(format!("a register's number must be at most {}", limits::NUMBER)),
            }
        } else if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-$".contains(&byte)) {
            return Err("expected a register's name".into());
        }
        let vreg = self.function.add_reg(RegInfo { name: Some(name.into()), ..RegInfo::default() });
        self.vregs.insert_unique(hash, vreg, |&vreg| FxBuildHasher.hash_one(name_of(&self.function, vreg)));
        Ok(vreg)
    }

    pub(super) fn read_line(&mut self, line: &str, number: u32) -> Result<(), Error> {
        let scanner = &mut Scanner::new(line, number);
        if scanner.at_end() || scanner.rest().starts_with('#') {
            return Ok(());
        }
        if scanner.eat("bb.") {
            self.label(scanner)?;
        } else if scanner.eat("successors:") {
            let successors = self.block().successors.get_or_insert_default();
            list(scanner, |scanner| successor(scanner).map(|successor| successors.push(successor)))?;
        } else if scanner.eat("liveins:") {
            let liveins = &mut self.block().liveins;
            list(scanner, |scanner| {
                scanner.expect("$")?;
                liveins.push(scanner.take_while(|byte| byte.is_ascii_alphanumeric() || b"_:".contains(&byte)).into());
                Ok(())
            })?;
        } else {
            let inst = Inst { line: number, ..self.instruction(scanner)? };
            let insts = &mut self.block().insts;
            if insts.is_empty() {
                insts.reserve_exact(1);
            }
            insts.push(inst);
        }
        if scanner.at_end() { Ok(()) } else { Err(scanner.expected("the end of the line")) }
    }

    pub(super) fn finish(mut self) -> Function {
        crate::typing::infer_result_types(&mut self.function);
        self.function.regs.shrink_to_fit();
        self.function.blocks.shrink_to_fit();
        self.function.other_keys.shrink_to_fit();
        self.close_block();
        self.function
    }

    fn close_block(&mut self) {
        if let Some(block) = self.function.blocks.last_mut() {
            block.insts.shrink_to_fit();
            block.liveins.shrink_to_fit();
        }
    }

    /// The block being read. A pasted body may lack its first label.
    fn block(&mut self) -> &mut Block {
        let blocks = &mut self.function.blocks;
        if blocks.is_empty() {
            blocks.push(Block::default());
        }
        let last = blocks.len() - 1;
        &mut blocks[last]
    }

    fn label(&mut self, scanner: &mut Scanner) -> Result<(), Error> {
        let id = block_number(scanner)?;
        let label = scanner.balanced(|rest| rest[0] == b':')?.to_owned();
        scanner.expect(":")?;
        self.close_block();
        self.function.blocks.push(Block { id, label, ..Block::default() });
        Ok(())
    }

    fn instruction(&mut self, scanner: &mut Scanner) -> Result<Inst, Error> {
        // The end of a bundle.
        if scanner.eat("}") {
            return Ok(Inst::new("}", [], []));
        }
        let mut defs = SmallVec::<[RegOperand; 2]>::new();
        if starts_register(scanner) {
            list(scanner, |scanner| self.register(scanner).map(|def| defs.push(def)))?;
            scanner.expect("=")?;
        }
        let mut flags = Flags::empty();
        while let Some(flag) = Flags::from_word(scanner.peek_word()) {
            flags |= flag;
            scanner.word();
        }
        let opcode = opcode(scanner)?;
        let mut operands = SmallVec::<[Operand; 8]>::new();
        if !scanner.rest().starts_with("::") && !scanner.rest().starts_with('{') {
            list(scanner, |scanner| self.operand(scanner).map(|operand| operands.push(operand)))?;
        }
        let mut memory = SmallVec::<[MemOperand; 1]>::new();
        if scanner.eat("::") {
            let target = &self.function.target;
            list(scanner, |scanner| super::memory::read(scanner, target).map(|access| memory.push(access)))?;
        }
        if scanner.eat("{") {
            operands.push(Operand::Annotation("{".into()));
        }
        Ok(Inst { opcode, flags, defs: exact(defs), operands: exact(operands), memory: exact(memory), line: 0 })
    }
}

fn name_of(function: &Function, vreg: VReg) -> &str {
    function.reg(vreg).name.as_deref().unwrap_or("")
}

/// A vector with no room to spare.
fn exact<A: smallvec::Array>(items: SmallVec<A>) -> Vec<A::Item> {
    if items.spilled() {
        return items.into_boxed_slice().into_vec();
    }
    let mut vector = Vec::with_capacity(items.len());
    vector.extend(items);
    vector
}

/// A flag that we do not know becomes part of the opcode's name, which makes the instruction an unknown one.
fn opcode(scanner: &mut Scanner) -> Result<Opcode, Error> {
    if !scanner.rest().starts_with(|first: char| first.is_ascii_alphabetic()) {
        return Err(scanner.expected("an instruction"));
    }
    let is_opcode = |word: &str| word.bytes().any(|byte| byte.is_ascii_uppercase());
    let first = scanner.word();
    if is_opcode(first) {
        return Ok(first.into());
    }
    let mut name = first.to_owned();
    loop {
        let word = scanner.word();
        if word.is_empty() {
            return Err(scanner.error(format!("expected an instruction, found `{first}`")));
        }
        name.extend([" ", word]);
        if is_opcode(word) {
            return Ok(Opcode::Other(name.into()));
        }
    }
}

pub(super) fn starts_register(scanner: &Scanner) -> bool {
    match scanner.rest().as_bytes().first() {
        Some(b'%' | b'$') => true,
        Some(b'a'..=b'z' | b'_') => {
            let word = scanner.peek_word();
            matches!(word, "implicit-def" | "_") || RegFlags::from_word(word).is_some()
        }
        _ => false,
    }
}

/// Items with commas between them; none at the end of the line.
pub(super) fn list<'a>(
    scanner: &mut Scanner<'a>,
    mut item: impl FnMut(&mut Scanner<'a>) -> Result<(), Error>,
) -> Result<(), Error> {
    while !scanner.at_end() {
        item(scanner)?;
        if !scanner.eat(",") {
            break;
        }
    }
    Ok(())
}

/// An item of `successors:`, such as `%bb.2(0x40000000)`.
fn successor(scanner: &mut Scanner) -> Result<(BlockId, Option<u32>), Error> {
    scanner.expect("%bb.")?;
    let id = block_reference(scanner)?;
    if !scanner.eat("(") {
        return Ok((id, None));
    }
    let weight = scanner.number("a weight")?;
    scanner.expect(")")?;
    Ok((id, Some(weight)))
}

fn block_number(scanner: &mut Scanner) -> Result<BlockId, Error> {
    match scanner.number("a block's number")? {
        id @ ..=limits::NUMBER => Ok(BlockId(id)),
        _ => Err(scanner.error(format!("a block's number must be at most {}", limits::NUMBER))),
    }
}

/// What follows `%bb.`: a number, and perhaps the name of an IR block.
pub(super) fn block_reference(scanner: &mut Scanner) -> Result<BlockId, Error> {
    let id = block_number(scanner)?;
    skip_ir_name(scanner);
    Ok(id)
}

pub(super) fn skip_ir_name(scanner: &mut Scanner) {
    if scanner.rest().starts_with('.') {
        scanner.take_while(|byte| byte.is_ascii_alphanumeric() || b"_-$.".contains(&byte));
    }
}
