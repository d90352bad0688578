//! The head of a function, and its blocks.

use mirtv_ir::{Name, global_name, limits};

use super::{Reader, Result, Stop, exact, starts_entity};
use crate::syntax::{Block, Body, Function, Operand, Type, Value};

/// Gives each unnamed value and block its number.
#[derive(Default)]
struct Numbering {
    next: u64,
}

impl Numbering {
    fn name(&mut self, written: Option<Name>) -> Name {
        let name = written.unwrap_or_else(|| self.next.to_string().into());
        if let Ok(number) = name.parse::<u64>() {
            self.next = number.saturating_add(1);
        }
        name
    }
}

impl Reader<'_> {
    pub(super) fn function(&mut self) -> Result<Function> {
        let line = self.at.line();
        let is_defined = self.at.next() == "define";
        let prefix = self.prefix()?;
        let result = self.ty()?;
        let name = self.name('@', "a function's name")?;
        self.at.expect("(")?;
        let mut numbering = Numbering::default();
        let listed = self.list(")", |reader| reader.parameter(&mut numbering))?;
        let is_variadic = listed.iter().any(Option::is_none);
        let attributes = self.attributes(|at| at.peek() != "{" && !starts_entity(at))?;
        let body = if is_defined { self.body(numbering)? } else { Body::Declared };
        let parameters = exact(listed.into_iter().flatten().collect());
        Ok(Function { name, prefix, result, parameters, is_variadic, attributes, body, line })
    }

    /// `None` for `...`.
    fn parameter(&mut self, numbering: &mut Numbering) -> Result<Option<Operand>> {
        if self.at.eat("...") {
            return Ok(None);
        }
        let ty = self.ty()?;
        let attributes = self.attributes(|at| !matches!(at.peek(), "," | ")") && !at.peek().starts_with('%'))?;
        let name = self.optional_local()?;
        Ok(Some(Operand { ty, attributes, value: Value::Local(numbering.name(name)) }))
    }

    fn body(&mut self, numbering: Numbering) -> Result<Body> {
        let start = self.at;
        self.at.expect("{")?;
        match self.blocks(numbering) {
            Err(Stop::Unread(why)) => {
                self.at = start;
                self.at.skip()?;
                Ok(Body::Unread { text: self.at.since(start).into(), why })
            }
            blocks => blocks.map(Body::Blocks),
        }
    }

    fn blocks(&mut self, mut numbering: Numbering) -> Result<Vec<Block>> {
        let (mut blocks, mut count) = (Vec::new(), 0);
        while blocks.is_empty() || !self.at.eat("}") {
            let label = self.at.peek().strip_suffix(':').map(global_name);
            if label.is_some() {
                self.at.next();
            }
            let mut block = Block { name: numbering.name(label), insts: Vec::new() };
            while block.insts.last().is_none_or(|inst| !inst.is_terminator()) {
                if self.at.peek().starts_with("#dbg_") {
                    self.at.next();
                    self.at.skip()?;
                    continue;
                }
                count += 1;
                if count > limits::INSTRUCTIONS {
                    let limit = limits::INSTRUCTIONS;
                    return Err(self.at.error(format!("the function is over the limit of {limit} instructions")));
                }
                let start = self.at;
                let mut inst = self.inst()?;
                inst.name = match (&inst.ty, inst.name) {
                    (Type::Void, None) => None,
                    (Type::Void, Some(_)) => return Err(start.error("this instruction has no result to name")),
                    (_, written) => Some(numbering.name(written)),
                };
                block.insts.push(inst);
            }
            blocks.push(Block { insts: exact(block.insts), ..block });
        }
        Ok(exact(blocks))
    }
}
