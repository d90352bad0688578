//! A function's body: labels, block headers and instructions, a line at a time.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::scan::Scanner;
use crate::{Block, BlockId, Error, Flags, Function, Inst, Name, Opcode, Operand, RegFlags, RegInfo, VReg, limits};

pub(super) struct Body {
    pub function: Function,
    vregs: FxHashMap<Name, VReg>,
    instructions: usize,
}

impl Body {
    pub(super) fn new(function: Function) -> Body {
        Body { function, vregs: FxHashMap::default(), instructions: 0 }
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
            None if class != "_" => Ok((*known = Some(class.into()), vreg).1),
            _ => Ok(vreg),
        }
    }

    pub(super) fn vreg(&mut self, name: &str) -> Result<VReg, String> {
        if let Some(&vreg) = self.vregs.get(name) {
            return Ok(vreg);
        }
        if name.starts_with(|first: char| first.is_ascii_digit()) {
            match name.parse::<u32>() {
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
        self.vregs.insert(name.into(), vreg);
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
            list(scanner, |scanner| {
                scanner.expect("%bb.")?;
                let id = block_reference(scanner)?;
                let weight =
                    if scanner.eat("(") { Some((scanner.number("a weight")?, scanner.expect(")")?).0) } else { None };
                successors.push((id, weight));
                Ok(())
            })?;
        } else if scanner.eat("liveins:") {
            let liveins = &mut self.block().liveins;
            list(scanner, |scanner| {
                scanner.expect("$")?;
                liveins.push(scanner.take_while(|byte| byte.is_ascii_alphanumeric() || b"_:".contains(&byte)).into());
                Ok(())
            })?;
        } else {
            let inst = Inst { line: number, ..self.instruction(scanner)? };
            self.block().insts.push(inst);
        }
        if scanner.at_end() { Ok(()) } else { Err(scanner.expected("the end of the line")) }
    }

    pub(super) fn finish(mut self) -> Function {
        crate::typing::infer_result_types(&mut self.function);
        self.function.regs.shrink_to_fit();
        self.function.blocks.iter_mut().for_each(|block| block.insts.shrink_to_fit());
        self.function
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
        self.function.blocks.push(Block { id, label, ..Block::default() });
        Ok(())
    }

    fn instruction(&mut self, scanner: &mut Scanner) -> Result<Inst, Error> {
        self.instructions += 1;
        if self.instructions > limits::INSTRUCTIONS {
            return Err(scanner.error(format!("a function may have at most {} instructions", limits::INSTRUCTIONS)));
        }
        // The end of a bundle.
        if scanner.eat("}") {
            return Ok(Inst::new("}", [], []));
        }
        let mut defs = Vec::new();
        if starts_register(scanner) {
            // A vector's spare room would be half of a large file's memory.
            defs.reserve_exact(1);
            list(scanner, |scanner| self.register(scanner).map(|def| defs.push(def)))?;
            scanner.expect("=")?;
        }
        let mut flags = Flags::empty();
        while let Some(flag) = Flags::from_word(scanner.peek_word()) {
            flags |= flag;
            scanner.word();
        }
        let mut inst = Inst { flags, defs, ..Inst::new(opcode(scanner)?, [], []) };
        if !scanner.rest().starts_with("::") && !scanner.rest().starts_with('{') {
            let mut operands = SmallVec::<[Operand; 8]>::new();
            list(scanner, |scanner| self.operand(scanner).map(|operand| operands.push(operand)))?;
            inst.operands.reserve_exact(operands.len());
            inst.operands.extend(operands);
        }
        if scanner.eat("::") {
            let target = &self.function.target;
            list(scanner, |scanner| super::memory::read(scanner, target).map(|access| inst.memory.push(access)))?;
        }
        if scanner.eat("{") {
            inst.operands.push(Operand::Annotation("{".into()));
        }
        Ok(inst)
    }
}

/// A flag that we do not know becomes part of the opcode's name, which makes the instruction an unknown one.
fn opcode(scanner: &mut Scanner) -> Result<Opcode, Error> {
    if !scanner.rest().starts_with(|first: char| first.is_ascii_alphabetic()) {
        return Err(scanner.expected("an instruction"));
    }
    let word = scanner.word();
    if word.bytes().any(|byte| byte.is_ascii_uppercase()) {
        return Ok(word.into());
    }
    let mut name = word.to_owned();
    while !name.bytes().any(|byte| byte.is_ascii_uppercase()) {
        match scanner.word() {
            "" => return Err(scanner.error(format!("expected an instruction, found `{word}`"))),
            next => name.extend([" ", next]),
        }
    }
    Ok(Opcode::Other(name.into()))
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
