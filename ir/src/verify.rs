//! The verifier: types of generic instructions, and SSA form.

use rustc_hash::FxHashSet;

use crate::{Cfg, Error, Function, Inst, Operand, RegFlags, RegOperand, check_types};

/// Checks the type rules of each known opcode, and that each virtual register is defined before it is used.
/// A generic register has one definition; a selected one may have several, as it does late in LLVM's pipeline.
pub fn verify(function: &Function) -> Result<(), Error> {
    let cfg = Cfg::new(function);
    let fail = |inst: &Inst, why: String| {
        Error::on_line(inst.line, format!("in function {}, `{}`: {why}", function.name, function.display_inst(inst)))
    };
    let sites = definitions(function).map_err(|inst| fail(inst, "a register is defined twice".into()))?;
    let objects: FxHashSet<_> = function.stack.iter().map(|object| (object.id, object.fixed)).collect();
    for (position, block) in function.blocks.iter().enumerate() {
        if cfg.position(block.id) != Some(position) {
            return Err(Error::on_line(
                0,
                format!("in function {}, bb.{} is defined twice", function.name, block.id.0),
            ));
        }
        for (index, inst) in block.insts.iter().enumerate().filter(|(_, inst)| !inst.is_debug()) {
            let ty = |reg: &RegOperand| function.reg(reg.vreg()?).ty;
            check_types(inst, ty).map_err(|why| fail(inst, why))?;
            check_references(&objects, &cfg, inst).map_err(|why| fail(inst, why))?;
            check_uses(function, &cfg, &sites, inst, (position, index)).map_err(|why| fail(inst, why))?;
        }
    }
    Ok(())
}

/// A block's position, and an instruction's index in it.
type Site = (usize, usize);

#[derive(Clone, Copy)]
enum Defined {
    Never,
    /// A [`Site`] in half the room, since there is one for each register.
    At(u32, u32),
    Often,
}

/// Where each register is defined. The error is a generic instruction that defines one again.
fn definitions(function: &Function) -> Result<Vec<Defined>, &Inst> {
    let mut sites = vec![Defined::Never; function.regs.len()];
    for (position, block) in function.blocks.iter().enumerate() {
        for (index, inst) in block.insts.iter().enumerate() {
            for vreg in inst.writes().filter_map(RegOperand::vreg) {
                sites[vreg.index()] = match sites[vreg.index()] {
                    Defined::Never => Defined::At(position as u32, index as u32),
                    _ if inst.opcode.is_generic() => return Err(inst),
                    _ => Defined::Often,
                };
            }
        }
    }
    Ok(sites)
}

/// `objects` holds each stack object's number, and whether it is fixed.
fn check_references(objects: &FxHashSet<(u32, bool)>, cfg: &Cfg, inst: &Inst) -> Result<(), String> {
    for operand in &inst.operands {
        match *operand {
            Operand::Block(id) if cfg.position(id).is_none() => return Err(format!("there is no block bb.{}", id.0)),
            Operand::Stack { id, fixed } if !objects.contains(&(id, fixed)) => {
                return Err(format!("there is no stack object {id}"));
            }
            _ => {}
        }
    }
    Ok(())
}

fn check_uses(function: &Function, cfg: &Cfg, sites: &[Defined], inst: &Inst, here: Site) -> Result<(), String> {
    let (own_block, _) = here;
    for (index, operand) in inst.operands.iter().enumerate() {
        let Some(reg) = operand.reg().filter(|reg| !reg.flags.intersects(RegFlags::DEF | RegFlags::UNDEF)) else {
            continue;
        };
        let Some(vreg) = reg.vreg() else { continue };
        // A phi reads its operand at the end of the block that it names.
        let (block, index) = match inst.operands.get(index + 1) {
            Some(Operand::Block(id)) if inst.is_phi() => (cfg.position(*id).unwrap_or(own_block), usize::MAX),
            _ => here,
        };
        let fault = match sites[vreg.index()] {
            Defined::Never => "is never defined",
            Defined::At(home, at) if home as usize == block && at as usize >= index => "is used before its definition",
            Defined::At(home, _) if !cfg.dominates(home as usize, block) => "is not defined on every path to this use",
            _ => continue,
        };
        return Err(format!("{} {fault}", function.reg_names()[vreg.index()]));
    }
    Ok(())
}
