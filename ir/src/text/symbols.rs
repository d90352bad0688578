//! Operands that are kept as text and read on demand: symbols with target flags or an offset, and jump tables.

use super::body::Body;
use super::scan::Scanner;
use crate::{Function, Name, Operand, global_name};

impl Operand {
    /// The two numbers of an operand such as `%const.0 + 16`.
    #[doc(hidden)]
    pub fn pool_with_offset(&self) -> Option<(u32, i64)> {
        let Operand::Other(text) = self else { return None };
        let scanner = &mut Scanner::new(text.strip_prefix("%const.")?, 0);
        let id = scanner.number("a constant's number").ok()?;
        let offset = scanner.offset().ok()?;
        scanner.at_end().then_some((id, offset))
    }

    /// The flags and the global or pool constant of an operand such as `target-flags(riscv-hi) @g + 4`.
    #[doc(hidden)]
    pub fn flagged_symbol(&self) -> Option<(&str, Operand)> {
        let Operand::Other(text) = self else { return None };
        let (flags, rest) = text.strip_prefix("target-flags(")?.split_once(')')?;
        let scanner = &mut Scanner::new(rest, 0);
        let symbol = Body::new(Function::default()).known_operand(scanner).ok()??;
        let is_symbol = matches!(symbol, Operand::Global { .. } | Operand::Pool(_));
        (is_symbol && scanner.at_end()).then_some((flags, symbol))
    }

    /// The global or pool constant behind any target flags. Any other operand stays as it is.
    #[doc(hidden)]
    pub fn without_target_flags(&self) -> Operand {
        self.flagged_symbol().map_or_else(|| self.clone(), |(_, symbol)| symbol)
    }

    /// The global that it names, through any target flags and as [`global_name`] spells it, and the offset from that.
    #[doc(hidden)]
    pub fn named_global(&self) -> Option<(Name, i64)> {
        match self {
            Operand::Global { name, offset } => Some((global_name(name), *offset)),
            _ => self.flagged_symbol().and_then(|(_, symbol)| symbol.named_global()),
        }
    }

    /// The `N` of `%jump-table.N`.
    #[doc(hidden)]
    pub fn jump_table(&self) -> Option<u32> {
        let Operand::Other(text) = self else { return None };
        text.strip_prefix("%jump-table.")?.parse().ok()
    }

    /// The same after any target flags, with those. They are empty if there are none.
    #[doc(hidden)]
    pub fn flagged_jump_table(&self) -> Option<(&str, u32)> {
        let Operand::Other(text) = self else { return None };
        let (flags, rest) = match text.strip_prefix("target-flags(") {
            Some(flagged) => flagged.split_once(") ")?,
            None => ("", text.as_str()),
        };
        Some((flags, rest.strip_prefix("%jump-table.")?.parse().ok()?))
    }
}
