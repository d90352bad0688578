//! Calls that the compiled function no longer makes, as SelectionDAG has made an operation of each.

use mirtv_ir::{FloatFormat, MathFunction, Name, Op, VReg};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Result, Translator};
use crate::syntax::{self, Attribute, Call, Type};
use crate::{Machine, unsupported};

/// The functions that `source` calls by name more often than its compiled function does.
pub(super) fn dropped_callees<'a>(source: &'a syntax::Function, machine: &Machine) -> FxHashSet<&'a Name> {
    let Some(kept) = &machine.callees else { return FxHashSet::default() };
    let mut counts: FxHashMap<&Name, usize> = FxHashMap::default();
    for callee in source.insts().filter_map(syntax::Inst::callee) {
        *counts.entry(callee).or_default() += 1;
    }
    let mut kept_counts: FxHashMap<&Name, usize> = FxHashMap::default();
    for callee in kept {
        *kept_counts.entry(callee).or_default() += 1;
    }
    counts.retain(|callee, count| *count > kept_counts.get(callee).copied().unwrap_or(0));
    counts.into_keys().collect()
}

impl Translator<'_> {
    /// A call that [seems gone](Self::seems_gone), as the operation of its callee.
    pub(super) fn builtin(
        &mut self,
        inst: &syntax::Inst,
        call: &Call,
        declared: &syntax::Function,
    ) -> Result<Vec<VReg>> {
        match self.math_operation(inst, declared) {
            Some(op) if !self.is_no_builtin(call, declared) => self.operation(op, inst, &inst.operands[1..], None),
            _ => unsupported("the dropping of a call that writes no memory"),
        }
    }

    /// Whether the call writes no memory, and the compiled function has fewer calls of its callee.
    pub(super) fn seems_gone(&self, call: &Call, declared: &syntax::Function) -> bool {
        let writes_nothing = |it: &Attribute| match it.name() {
            "memory" => !it.argument().contains("write"),
            name => matches!(name, "readnone" | "readonly"),
        };
        let lists = [&call.attributes, &declared.attributes];
        self.dropped_callees.contains(&declared.name)
            && lists.iter().any(|list| self.program.module.all_attributes(list).any(writes_nothing))
    }

    fn math_operation(&self, inst: &syntax::Inst, declared: &syntax::Function) -> Option<Op> {
        let suffix = match inst.ty {
            Type::Float(FloatFormat::Single) => "f",
            Type::Float(FloatFormat::Double) => "",
            Type::Float(FloatFormat::Quad) => "l",
            _ => return None,
        };
        let stem = declared.name.strip_suffix(suffix)?;
        let op = MathFunction::of_c_name(stem).filter(|function| function.is_folded)?.op;
        let count = op.signature().split_once('=').map_or(0, |(_, operands)| operands.len());
        let fits = inst.operands.len() == count + 1 && self.check_floats(op, &inst.ty, &inst.operands[1..]).is_ok();
        let is_own = declared.prefix.has("internal") || declared.prefix.has("private");
        (fits && !is_own).then_some(op)
    }

    /// Whether `-fno-builtin` or the like makes it a function like any other.
    fn is_no_builtin(&self, call: &Call, declared: &syntax::Function) -> bool {
        let has = |list, name: &str| self.program.module.attribute(list, name).is_some();
        let of_caller = ["no-builtins".to_owned(), format!("no-builtin-{}", declared.name)];
        of_caller.iter().any(|name| has(&self.source.attributes, name))
            || [&call.attributes, &declared.attributes].into_iter().any(|list| has(list, "nobuiltin"))
    }
}
