//! Printing MIR that both `llc` and our parser read.

use std::fmt::{self, Display, Formatter, Write};

use super::yaml::Scalar;
use crate::{Block, Function, Inst, Module, Name, Operand, Reg, RegFlags, RegOperand};

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(ir) = &self.ir {
            // YAML takes a block's indentation from its first line, unless it is stated.
            f.write_str(if ir.starts_with(' ') { "--- |2\n" } else { "--- |\n" })?;
            ir.lines().try_for_each(|line| writeln!(f, "  {line}"))?;
            f.write_str("...\n")?;
        }
        self.functions.iter().try_for_each(|function| function.fmt(f))
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "---\nname: {}", Scalar(&self.name))?;
        let properties = self.properties;
        for (key, is_set) in [
            ("legalized", properties.legalized),
            ("regBankSelected", properties.reg_bank_selected),
            ("selected", properties.selected),
            ("failedISel", properties.failed_isel),
            ("tracksRegLiveness", properties.tracks_reg_liveness),
        ] {
            if is_set {
                writeln!(f, "{key}: true")?;
            }
        }
        let printer = Printer::new(self);
        printer.registers(f)?;
        self.other_keys.iter().try_for_each(|(_, text)| writeln!(f, "{text}"))?;
        printer.frame(f)?;
        f.write_str("body: |\n")?;
        self.blocks.iter().try_for_each(|block| printer.block(f, block))?;
        f.write_str("...\n")
    }
}

impl Function {
    /// Each virtual register as it is printed, `%` included, indexed by [`VReg`](crate::VReg).
    pub(crate) fn reg_names(&self) -> Vec<Name> {
        let numbers = self.regs.iter().filter_map(|info| info.name.as_ref()?.parse::<u32>().ok());
        let mut free = numbers.max().map_or(0, |highest| highest + 1)..;
        let mut name = |own: &Option<Name>| match own {
            Some(own) => smol_str::format_smolstr!("%{own}"),
            None => smol_str::format_smolstr!("%{}", free.next().unwrap_or_default()),
        };
        self.regs.iter().map(|info| name(&info.name)).collect()
    }

    /// One instruction's text. This names all registers anew; for many, use [`Function::display_insts`].
    pub fn display_inst(&self, inst: &Inst) -> String {
        Printer::new(self).inst_text(inst)
    }

    /// One operand's text.
    #[doc(hidden)]
    pub fn display_operand(&self, operand: &Operand) -> String {
        self.display_inst(&Inst::new("", [], [operand.clone()])).trim_start().to_owned()
    }

    /// The text of each of [`Function::insts`].
    pub fn display_insts(&self) -> Vec<String> {
        let printer = Printer::new(self);
        self.insts().map(|inst| printer.inst_text(inst)).collect()
    }
}

struct Printer<'a> {
    function: &'a Function,
    names: Vec<Name>,
    /// Which registers stand left of an `=`, where their class and type are printed.
    defined: Vec<bool>,
}

impl<'a> Printer<'a> {
    fn new(function: &'a Function) -> Self {
        let mut defined = vec![false; function.regs.len()];
        for vreg in function.insts().flat_map(|inst| &inst.defs).filter_map(RegOperand::vreg) {
            defined[vreg.index()] = true;
        }
        Printer { function, names: function.reg_names(), defined }
    }

    /// Declares the registers that only another key names, such as a live-in's copy.
    fn registers(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let keys = self.function.other_keys.iter().flat_map(|(_, text)| text.split(['\'', '"', ' ', ',', '}', '\n']));
        let named: rustc_hash::FxHashSet<&str> = keys.filter(|word| word.starts_with('%')).collect();
        let mut header = "registers:\n";
        for ((info, name), &is_defined) in self.function.regs.iter().zip(&self.names).zip(&self.defined) {
            if !is_defined
                && named.contains(name.as_str())
                && let Some(class) = &info.class
                && let Ok(id) = name[1..].parse::<u32>()
            {
                writeln!(f, "{}  - {{ id: {id}, class: {class} }}", std::mem::take(&mut header))?;
            }
        }
        Ok(())
    }

    /// The stack objects and the constant pool. A list's header is printed with its first entry.
    fn frame(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (mut header, fixed) in [("fixedStack:\n", true), ("stack:\n", false)] {
            for object in self.function.stack.iter().filter(|object| object.fixed == fixed) {
                write!(f, "{}  - {{ id: {}, offset: {}", std::mem::take(&mut header), object.id, object.offset)?;
                if !object.other.iter().any(|(_, value)| value == "variable-sized") {
                    write!(f, ", size: {}", object.size)?;
                }
                write!(f, ", alignment: {}", object.align)?;
                object.other.iter().try_for_each(|(key, value)| write!(f, ", {}: {}", Scalar(key), Scalar(value)))?;
                f.write_str(" }\n")?;
            }
        }
        let mut header = "constants:\n";
        for entry in &self.function.pool {
            write!(f, "{}  - {{ id: {}, value: {}", std::mem::take(&mut header), entry.id, Scalar(&entry.value))?;
            entry.align.iter().try_for_each(|align| write!(f, ", alignment: {align}"))?;
            f.write_str(" }\n")?;
        }
        Ok(())
    }

    fn block(&self, f: &mut Formatter<'_>, block: &Block) -> fmt::Result {
        let gap = if block.label.is_empty() || block.label.starts_with('.') { "" } else { " " };
        writeln!(f, "  bb.{}{gap}{}:", block.id.0, block.label)?;
        if let Some(successors) = &block.successors {
            f.write_str("    successors:")?;
            for (index, (id, weight)) in successors.iter().enumerate() {
                write!(f, "{} %bb.{}", if index == 0 { "" } else { "," }, id.0)?;
                weight.iter().try_for_each(|weight| write!(f, "({weight:#010x})"))?;
            }
            f.write_char('\n')?;
        }
        if !block.liveins.is_empty() {
            writeln!(f, "    liveins: ${}", block.liveins.join(", $"))?;
        }
        for inst in &block.insts {
            f.write_str("    ")?;
            self.inst(f, inst)?;
            f.write_char('\n')?;
        }
        Ok(())
    }

    fn inst_text(&self, inst: &Inst) -> String {
        let mut text = String::new();
        let _ = self.inst(&mut text, inst);
        text
    }

    fn inst(&self, f: &mut impl Write, inst: &Inst) -> fmt::Result {
        for (index, def) in inst.defs.iter().enumerate() {
            self.register(f, def, true)?;
            f.write_str(if index + 1 == inst.defs.len() { " = " } else { ", " })?;
        }
        inst.flags.words().try_for_each(|word| write!(f, "{word} "))?;
        f.write_str(inst.opcode.name())?;
        let opens_bundle = matches!(inst.operands.last(), Some(Operand::Annotation(text)) if text == "{");
        for (index, operand) in inst.operands[..inst.operands.len() - usize::from(opens_bundle)].iter().enumerate() {
            f.write_str(if index == 0 { " " } else { ", " })?;
            self.operand(f, operand)?;
        }
        for (index, access) in inst.memory.iter().enumerate() {
            write!(f, "{}{access}", if index == 0 { " :: " } else { ", " })?;
        }
        f.write_str(if opens_bundle { " {" } else { "" })
    }

    fn operand(&self, f: &mut impl Write, operand: &Operand) -> fmt::Result {
        match operand {
            Operand::Reg(reg) => self.register(f, reg, false),
            Operand::Imm(value) => write!(f, "{value}"),
            Operand::Const { bits, value } => write!(f, "i{bits} {value}"),
            Operand::Pred(pred) => write!(f, "intpred({})", pred.name()),
            Operand::Float { format, bits } => crate::float::write_literal(f, *format, bits.get()),
            Operand::FloatPred(pred) => write!(f, "floatpred({})", pred.name()),
            Operand::ShuffleMask(mask) => {
                let lanes = mask.iter().map(|lane| lane.map_or("undef".into(), |lane| lane.to_string()));
                write!(f, "shufflemask({})", lanes.collect::<Vec<_>>().join(", "))
            }
            Operand::SubRegIndex(name) => write!(f, "%subreg.{name}"),
            Operand::Block(id) => write!(f, "%bb.{}", id.0),
            Operand::Stack { id, fixed } => write!(f, "%{}stack.{id}", if *fixed { "fixed-" } else { "" }),
            Operand::Pool(id) => write!(f, "%const.{id}"),
            Operand::Global { name, offset: bytes } => write!(f, "@{name}").and_then(|()| offset(f, *bytes)),
            Operand::Annotation(text) | Operand::Other(text) => f.write_str(text),
        }
    }

    fn register(&self, f: &mut impl Write, operand: &RegOperand, is_result: bool) -> fmt::Result {
        let mut flags = operand.flags;
        if flags.contains(RegFlags::IMPLICIT | RegFlags::DEF) {
            flags -= RegFlags::IMPLICIT | RegFlags::DEF;
            f.write_str("implicit-def ")?;
        }
        flags.words().try_for_each(|word| write!(f, "{word} "))?;
        match &operand.reg {
            Reg::Physical(name) => write!(f, "${name}")?,
            Reg::Virtual(vreg) => f.write_str(&self.names[vreg.index()])?,
        }
        operand.sub.iter().try_for_each(|sub| write!(f, ".{sub}"))?;
        if let Some(vreg) = operand.vreg().filter(|vreg| is_result || !self.defined[vreg.index()]) {
            let info = self.function.reg(vreg);
            if info.class.is_some() || info.ty.is_some() {
                write!(f, ":{}", info.class.as_deref().unwrap_or("_"))?;
            }
            info.ty.iter().try_for_each(|ty| write!(f, "({ty})"))?;
        }
        operand.tied.iter().try_for_each(|index| write!(f, "(tied-def {index})"))
    }
}

pub(super) fn offset(f: &mut impl Write, bytes: i64) -> fmt::Result {
    if bytes == 0 { Ok(()) } else { write!(f, " {} {}", if bytes < 0 { '-' } else { '+' }, bytes.unsigned_abs()) }
}
