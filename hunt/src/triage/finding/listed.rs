//! The bugs of the manual's list, `docs/findings`, which the build embeds. A finding that has the architecture, the pass
//! and the opcodes of one seems to repeat it. That is a guess, as its name is.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use mirtv_frontend::syntax;
use mirtv_ir::{Arch, Function, Inst, Op, Target};

use super::Finding;
use crate::pipeline::{Selector, Verify};
use crate::programs::ir::words;
use crate::programs::shape;
use crate::triage::ir::marks::Class;
use crate::triage::{ir, marks};

/// The name and the text of each file.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/listed.rs"));
const PAGE: &str = include_str!("../../../../docs/findings.md");

static LISTED: LazyLock<Vec<Listed>> =
    LazyLock::new(|| FILES.iter().flat_map(|(file, text)| read(file, text, PAGE).unwrap_or_default()).collect());

/// One function of a reproducer.
#[derive(Debug)]
struct Listed {
    name: String,
    signature: Signature,
}

/// What two bugs are compared by.
#[derive(Debug)]
struct Signature {
    arch: Arch,
    is_dag: bool,
    /// Any of these. Empty if they are not known.
    passes: Vec<String>,
    contents: Contents,
}

#[derive(Debug)]
struct Contents {
    /// What it is about.
    classes: BTreeSet<Class>,
    /// All its opcodes, which decide among several bugs of the same classes.
    ops: BTreeSet<Op>,
}

impl Contents {
    fn of_mir(function: &Function) -> Contents {
        let class = |name: String| Op::from_name(&name).map_or(Class::Other(name), Class::Known);
        let classes = marks::telling_classes(function).into_iter().map(class).collect();
        Contents { classes, ops: shape::core(function).filter_map(Inst::op).collect() }
    }

    fn of_ir(function: &syntax::Function) -> Contents {
        Contents {
            classes: ir::marks::telling_classes(function),
            ops: function.insts().filter_map(words::op_of).collect(),
        }
    }
}

/// `pass_input` is what the pass to blame is given, reduced on its own.
pub(super) fn like_mir(finding: &Finding, source: &Function, pass_input: Option<&Function>) -> Option<String> {
    let like = |function: &Function| like(finding, &source.target, false, Contents::of_mir(function));
    like(source).or_else(|| like(pass_input?)).filter(|_| finding.compiler != super::BUILT_IN)
}

pub(super) fn like_ir(finding: &Finding, verify: &Verify, function: &syntax::Function) -> Option<String> {
    like(finding, &verify.target, verify.isel == Selector::Dag, Contents::of_ir(function))
}

fn like(finding: &Finding, target: &Target, is_dag: bool, contents: Contents) -> Option<String> {
    let signature = Signature { arch: target.arch(), is_dag, passes: Vec::from_iter(finding.pass.clone()), contents };
    nearest(&LISTED, &signature).filter(|_| finding.is_miscompile()).map(str::to_owned)
}

fn nearest<'a>(listed: &'a [Listed], signature: &Signature) -> Option<&'a str> {
    // A pass that runs twice is `NAME,1` the second time.
    let pass = signature.passes.first()?.split(',').next()?;
    let Contents { classes, ops } = &signature.contents;
    let fits = |Listed { signature: other, .. }: &&Listed| {
        let theirs = &other.contents.classes;
        let is_same_pass = other.passes.is_empty() || other.passes.iter().any(|it| it == pass);
        // All targets share most of the legalizer, so there the same opcodes are enough.
        let is_shared = pass == "legalizer" && !other.passes.is_empty() && theirs == classes;
        // Reduction may leave one instruction more. In SelectionDAG, nothing else tells bugs apart.
        let most = theirs.len() + usize::from(!signature.is_dag && !theirs.is_empty());
        let is_alike = theirs.is_subset(classes) && classes.len() <= most;
        other.is_dag == signature.is_dag && is_same_pass && is_alike && (other.arch == signature.arch || is_shared)
    };
    let distance = |Listed { signature: other, .. }: &&Listed| {
        let theirs = &other.contents;
        (theirs.classes != *classes, theirs.ops.symmetric_difference(ops).count(), other.arch != signature.arch)
    };
    listed.iter().filter(fits).min_by_key(distance).map(|it| it.name.as_str())
}

/// Each function of a file, for the target of each of its `RUN` lines.
fn read(file: &str, text: &str, page: &str) -> Option<Vec<Listed>> {
    let (name, extension) = file.rsplit_once('.')?;
    let mut listed = Vec::new();
    for command in text.lines().filter_map(|line| line.split_once("RUN:")).map(|(_, command)| command) {
        let options = || command.split_whitespace().map(|word| word.trim_start_matches('-'));
        let stated = Target {
            triple: options().find_map(|it| it.strip_prefix("mtriple=")).map(Into::into),
            ..Target::default()
        };
        let is_global = options().any(|it| matches!(it, "global-isel" | "global-isel=1" | "global-isel=true"));
        let (target, all): (Target, Vec<Contents>) = if extension == "ll" {
            let functions = mirtv_frontend::parse(text).ok()?.functions;
            (stated.or(&mirtv_ir::ir_target(text)), functions.iter().map(Contents::of_ir).collect())
        } else {
            let functions = mirtv_ir::parse(text, &stated).ok()?.functions;
            (functions.first()?.target.clone(), functions.iter().map(Contents::of_mir).collect())
        };
        let (arch, is_dag) = (target.arch(), extension == "ll" && !is_global);
        // SelectionDAG is one pass, under a name for each target.
        let passes = if is_dag { Vec::new() } else { passes_of(name, page) };
        let signature = |contents| Signature { arch, is_dag, passes: passes.clone(), contents };
        listed.extend(all.into_iter().map(|contents| Listed { name: name.to_owned(), signature: signature(contents) }));
    }
    Some(listed)
}

/// What the column `Pass` of the page's tables holds in a bug's row.
fn passes_of(name: &str, page: &str) -> Vec<String> {
    let mut column = None;
    for cells in page.lines().map(|line| Vec::from_iter(line.split('|').map(str::trim))) {
        column = cells.iter().position(|cell| *cell == "Pass").or(column);
        if cells.get(1).is_some_and(|cell| cell.starts_with(&format!("[{name}]"))) {
            let cell = column.and_then(|at| cells.get(at)).unwrap_or(&"");
            // The words between backticks.
            return cell.split('`').skip(1).step_by(2).map(str::to_owned).collect();
        }
    }
    Vec::new()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::programs::ops;

    fn signature(arch: Arch, is_dag: bool, pass: &str, op: Op) -> Signature {
        let contents = Contents { classes: [Class::Known(ops::class(op))].into(), ops: [op].into() };
        Signature { arch, is_dag, passes: vec![pass.into()], contents }
    }

    fn seems(arch: Arch, is_dag: bool, pass: &str, op: Op) -> Option<&'static str> {
        nearest(&LISTED, &signature(arch, is_dag, pass, op))
    }

    #[test]
    fn each_listed_file_is_read() {
        let unread = FILES.iter().filter(|(file, text)| read(file, text, PAGE).is_none_or(|it| it.is_empty()));
        assert_eq!(Vec::from_iter(unread.map(|(file, _)| *file)), [""; 0]);
    }

    #[test]
    fn a_match_needs_the_architecture_the_selector_the_pass_and_the_opcodes() {
        assert_eq!(seems(Arch::RiscV, false, "instruction-select", Op::LShr), Some("srliw-by-zero"));
        assert_ne!(seems(Arch::AArch64, false, "instruction-select", Op::LShr), Some("srliw-by-zero"));
        assert_ne!(seems(Arch::RiscV, true, "instruction-select", Op::LShr), Some("srliw-by-zero"));
        assert_ne!(seems(Arch::RiscV, false, "legalizer", Op::LShr), Some("srliw-by-zero"));
        assert_eq!(seems(Arch::RiscV, false, "instruction-select", Op::FSin), None);
    }

    #[test]
    fn a_bug_of_selection_dag_needs_only_its_file() {
        let text = "; RUN: llc -mtriple=x86_64 %s -o -\ndefine i8 @f(i8 %x) {\n  %y = shl i8 %x, 1\n  ret i8 %y\n}\n";
        let listed = read("new.ll", text, "").unwrap();
        assert_eq!(nearest(&listed, &signature(Arch::X86, true, "x86-isel", Op::Shl)), Some("new"));
    }
}
