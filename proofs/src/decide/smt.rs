//! A query as SMT-LIB text, which is what Z3, other solvers and `--dump-smt` all get.

use std::fmt::Write;

use mirtv_semantics::{Prim, Symbol};

use crate::terms::graph::{Graph, Head, Term};

pub(crate) struct Script {
    pub logic: &'static str,
    /// Declarations and assertions.
    pub body: String,
    /// The variables and calls that a model gives values to.
    pub leaves: Vec<Term>,
}

/// Asks whether the one-bit `root` can be 1. With `for_all_choices` it must be 1 whatever the source chooses; without,
/// choices are variables like any other.
///
/// Terms are named by `let`. Z3 keeps each `define-fun` for as long as its thread lives, and copies them all in later queries.
pub(crate) fn script(graph: &Graph, root: Term, for_all_choices: bool) -> Script {
    let (mut declarations, mut bound, mut calls) = (String::new(), String::new(), String::new());
    let (mut outer, mut inner) = (Lets::default(), Lets::default());
    let (mut leaves, mut functions) = (Vec::new(), Functions::default());
    for term in graph.cone([root], |_| false) {
        let (node, id) = (&graph[term], term.0);
        let (sort, is_inner) = (format_args!("(_ BitVec {})", node.width), for_all_choices && node.has_choice);
        if let Head::Call(symbol) = node.head {
            let (bits, number) = (graph[node.args[0]].width, functions.0.len());
            if *functions.0.entry((symbol, bits)).or_insert(number) == number {
                let _ = writeln!(declarations, "(declare-fun f{number} ((_ BitVec {bits})) {sort})");
            }
        }
        match node.head {
            Head::Variable(_) if is_inner => bound += &format!("(t{id} {sort})"),
            _ if is_inner => inner.bind(term, &expression(graph, term, &functions)),
            Head::Variable(_) | Head::Call(_) => {
                leaves.push(term);
                declarations += &format!("(declare-const t{id} {sort})\n");
                if !node.args.is_empty() {
                    calls += &format!("(= t{id} {})\n", expression(graph, term, &functions));
                }
            }
            _ => outer.bind(term, &expression(graph, term, &functions)),
        }
    }
    let claim = inner.around(&format!("(= t{} #b1)", root.0));
    let claim = if bound.is_empty() { claim } else { format!("(forall ({bound})\n{claim})") };
    let assertion = outer.around(&if calls.is_empty() { claim } else { format!("(and {calls}{claim})") });
    let logic =
        [["QF_BV", "QF_UFBV"], ["BV", "UFBV"]][usize::from(!bound.is_empty())][usize::from(!functions.0.is_empty())];
    Script { logic, body: format!("{declarations}(assert {assertion})\n"), leaves }
}

impl Script {
    /// The whole file. With `with_model` it also asks for the values of the leaves.
    pub(crate) fn text(&self, with_model: bool) -> String {
        let (logic, body) = (self.logic, &self.body);
        if !with_model || self.leaves.is_empty() {
            return format!("(set-logic {logic})\n{body}(check-sat)\n");
        }
        let names: Vec<String> = self.leaves.iter().map(|leaf| format!("t{}", leaf.0)).collect();
        format!(
            "(set-option :produce-models true)\n(set-logic {logic})\n{body}(check-sat)\n(get-value ({}))\n",
            names.join(" ")
        )
    }
}

/// Nested bindings, each of which sees those before it.
#[derive(Default)]
struct Lets {
    text: String,
    depth: usize,
}

impl Lets {
    fn bind(&mut self, term: Term, value: &str) {
        let _ = writeln!(self.text, "(let ((t{} {value}))", term.0);
        self.depth += 1;
    }

    fn around(self, body: &str) -> String {
        self.text + body + &")".repeat(self.depth)
    }
}

/// A number for each uninterpreted function of a script, by its symbol and the width of its argument.
#[derive(Default)]
struct Functions(rustc_hash::FxHashMap<(Symbol, u32), usize>);

fn expression(graph: &Graph, term: Term, functions: &Functions) -> String {
    let node = &graph[term];
    let args = node.args.iter().fold(String::new(), |text, arg| text + &format!(" t{}", arg.0));
    let prim = match &node.head {
        Head::Constant(bits) => return format!("(_ bv{} {})", bits.unsigned(), node.width),
        Head::Variable(_) => return format!("t{}", term.0),
        Head::Call(symbol) => return format!("(f{}{args})", functions.0[&(*symbol, graph[node.args[0]].width)]),
        Head::Prim(prim) => *prim,
    };
    let name = match prim {
        Prim::Not => "bvnot",
        Prim::And => "bvand",
        Prim::Or => "bvor",
        Prim::Xor => "bvxor",
        Prim::Add => "bvadd",
        Prim::Sub => "bvsub",
        Prim::Mul => "bvmul",
        Prim::UDiv => "bvudiv",
        Prim::URem => "bvurem",
        Prim::SDiv => "bvsdiv",
        Prim::SRem => "bvsrem",
        Prim::Shl => "bvshl",
        Prim::LShr => "bvlshr",
        Prim::AShr => "bvashr",
        Prim::Eq => return format!("(ite (={args}) #b1 #b0)"),
        Prim::Ult => return format!("(ite (bvult{args}) #b1 #b0)"),
        Prim::Slt => return format!("(ite (bvslt{args}) #b1 #b0)"),
        Prim::Ite => return format!("(ite (= t{} #b1) t{} t{})", node.args[0].0, node.args[1].0, node.args[2].0),
        Prim::Extract { low, width } => return format!("((_ extract {} {low}){args})", low + width - 1),
        Prim::Repeat(width) => return format!("((_ sign_extend {}){args})", width - 1),
        Prim::Concat => return concat(&node.args),
    };
    format!("({name}{args})")
}

/// SMT-LIB's concat takes two operands, the higher first. A chain of them would cost Z3 quadratic time and memory.
fn concat(parts: &[Term]) -> String {
    match parts.split_at(parts.len() / 2) {
        ([], _) => format!("t{}", parts[0].0),
        (low, high) => format!("(concat {} {})", concat(high), concat(low)),
    }
}
