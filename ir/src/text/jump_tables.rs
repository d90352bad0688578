//! The key `jumpTable:`, which stays among a function's other keys and is read from there on demand.

use super::body::block_reference;
use super::scan::Scanner;
use super::yaml::{Excerpt, Node, Reader};
use crate::{BlockId, Error, Function, JumpTable, JumpTables};

impl Function {
    /// The function's jump tables, of which there may be none. An error's line is counted from the key.
    #[doc(hidden)]
    pub fn jump_tables(&self) -> Result<JumpTables, Error> {
        let Some((_, text)) = self.other_keys.iter().find(|(key, _)| key == "jumpTable") else {
            return Ok(JumpTables::default());
        };
        let document = Reader::new(Excerpt { text, first_line: 1 }).value()?;
        let value = document.require("jumpTable")?;
        let mut found = JumpTables { kind: value.require("kind")?.text()?.into(), tables: Vec::new() };
        for entry in value.get("entries")?.map_or(Ok(&[][..]), Node::list)? {
            let blocks = entry.get("blocks")?.map_or(Ok(&[][..]), Node::list)?;
            let blocks = blocks.iter().map(block).collect::<Result<_, _>>()?;
            found.tables.push(JumpTable { id: entry.require("id")?.integer("a number")?, blocks });
        }
        found.tables.sort_by_key(|table| table.id);
        match found.tables.windows(2).find(|pair| pair[0].id == pair[1].id) {
            Some(pair) => Err(Error::on_line(value.line, format!("%jump-table.{} is defined twice", pair[0].id))),
            None => Ok(found),
        }
    }
}

fn block(node: &Node) -> Result<BlockId, Error> {
    let scanner = &mut Scanner::new(node.text()?, node.line);
    scanner.expect("%bb.")?;
    let id = block_reference(scanner)?;
    if scanner.at_end() { Ok(id) } else { Err(scanner.expected("only a block")) }
}
