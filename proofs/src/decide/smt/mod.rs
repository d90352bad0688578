//! A query as SMT-LIB text, which is what Z3, other solvers and `--dump-smt` all get.

mod floats;

use std::fmt::Write;

pub(super) use floats::{Arithmetic, is_costly};
use floats::{Encoding, encode};
use mirtv_semantics::{Bits, FloatPrim, Prim, Symbol};
use num_bigint::BigInt;
use rustc_hash::FxHashMap;

use crate::terms::graph::{Graph, Head, Term};

pub(crate) struct Script {
    pub logic: &'static str,
    /// Whether it uses the theory of floats.
    pub has_floats: bool,
    pub is_quantified: bool,
    /// Declarations and assertions.
    pub body: String,
    /// The variables and calls that a model gives values to.
    pub leaves: Vec<Term>,
}

/// Asks whether the one-bit `root` can be 1. With `for_all_choices` it must be 1 whatever the source chooses; without,
/// choices are variables like any other.
///
/// Terms are named by `let`. Z3 keeps each `define-fun` for as long as its thread lives, and copies them all in later queries.
pub(crate) fn script(graph: &Graph, root: Term, for_all_choices: bool, arithmetic: Arithmetic) -> Script {
    let (mut outer, mut inner) = (Bindings::default(), Bindings::default());
    let mut leaves = Vec::new();
    let mut functions = Functions::default();
    let mut has_floats = false;
    for term in graph.full_cone([root]) {
        let (node, is_inner) = (&graph[term], for_all_choices && graph[term].has_choice);
        let scope = if is_inner { &mut inner } else { &mut outer };
        match node.head {
            Head::Constant(ref bits) => scope.bind(term, &format!("(_ bv{} {})", bits.unsigned(), node.width)),
            Head::Variable(_) => scope.variables.push(term),
            Head::Call(symbol) => {
                let call = functions.call(graph, Uninterpreted::Memory(symbol), term);
                // A model gives values only to variables.
                if is_inner { scope.bind(term, &call) } else { scope.define(term, &format!("(= t{} {call})", term.0)) }
            }
            Head::Prim(Prim::Float(prim)) => {
                let encoding = encode(graph, term, prim, arithmetic);
                has_floats |= !matches!(encoding, Encoding::Uninterpreted { .. });
                match encoding {
                    Encoding::Uninterpreted { set_bits } => {
                        let call = functions.call(graph, Uninterpreted::Float(prim), term);
                        scope.bind(term, &format!("(bvor {call} (_ bv{set_bits} {}))", node.width));
                    }
                    Encoding::Value(value) => scope.bind(term, &value),
                    Encoding::Constraint(constraint) => scope.define(term, &constraint),
                }
            }
            Head::Prim(prim) => scope.bind(term, &expression(prim, &node.args)),
        }
        if !is_inner && graph.is_input(term) {
            leaves.push(term);
        }
    }
    let (is_quantified, has_functions) = (!inner.variables.is_empty(), !functions.numbers.is_empty());
    let mut claim = inner.around("=>", &format!("(= t{} #b1)", root.0));
    if is_quantified {
        let bound: Vec<String> = inner.variables.iter().map(|&it| format!("(t{} {})", it.0, sort(graph, it))).collect();
        claim = format!("(forall ({})\n{claim})", bound.concat());
    }
    let mut body = functions.declarations;
    for &variable in &outer.variables {
        let _ = writeln!(body, "(declare-const t{} {})", variable.0, sort(graph, variable));
    }
    let _ = writeln!(body, "(assert {})", outer.around("and", &claim));
    let logic = match (has_floats, is_quantified, has_functions) {
        (true, ..) => "ALL",
        (_, false, false) => "QF_BV",
        (_, false, true) => "QF_UFBV",
        (_, true, false) => "BV",
        (_, true, true) => "UFBV",
    };
    Script { logic, has_floats, is_quantified, body, leaves }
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

/// The terms outside the quantifier, or those under it.
#[derive(Default)]
struct Bindings {
    variables: Vec<Term>,
    /// Nested bindings, each of which sees those before it.
    lets: String,
    depth: usize,
    /// What defines some of the variables.
    constraints: String,
}

impl Bindings {
    fn bind(&mut self, term: Term, value: &str) {
        let _ = writeln!(self.lets, "(let ((t{} {value}))", term.0);
        self.depth += 1;
    }

    fn define(&mut self, term: Term, constraint: &str) {
        self.variables.push(term);
        let _ = writeln!(self.constraints, "{constraint}");
    }

    /// `body` within the bindings, joined to the constraints by `connective`.
    fn around(&self, connective: &str, body: &str) -> String {
        let (lets, constraints, ends) = (&self.lets, &self.constraints, ")".repeat(self.depth));
        if constraints.is_empty() {
            format!("{lets}{body}{ends}")
        } else {
            format!("{lets}({connective} {constraints}{body}){ends}")
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Uninterpreted {
    Memory(Symbol),
    Float(FloatPrim),
}

/// The uninterpreted functions of a script.
#[derive(Default)]
struct Functions {
    /// By the function and the widths of its arguments.
    numbers: FxHashMap<(Uninterpreted, Vec<u32>), usize>,
    declarations: String,
}

impl Functions {
    /// `function` of the arguments of `term`.
    fn call(&mut self, graph: &Graph, function: Uninterpreted, term: Term) -> String {
        let (args, next) = (&graph[term].args, self.numbers.len());
        let number =
            *self.numbers.entry((function, args.iter().map(|&arg| graph[arg].width).collect())).or_insert(next);
        if number == next {
            let sorts: Vec<String> = args.iter().map(|&arg| sort(graph, arg)).collect();
            let _ = writeln!(self.declarations, "(declare-fun f{number} ({}) {})", sorts.join(" "), sort(graph, term));
        }
        format!("(f{number}{})", names(args))
    }
}

fn sort(graph: &Graph, term: Term) -> String {
    format!("(_ BitVec {})", graph[term].width)
}

/// Each after a space.
fn names(terms: &[Term]) -> String {
    terms.iter().fold(String::new(), |text, term| text + &format!(" t{}", term.0))
}

fn expression(prim: Prim, operands: &[Term]) -> String {
    let args = names(operands);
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
        Prim::Ite => return format!("(ite (= t{} #b1) t{} t{})", operands[0].0, operands[1].0, operands[2].0),
        Prim::Extract { low, width } => return format!("((_ extract {} {low}){args})", low + width - 1),
        Prim::Repeat(width) => return format!("((_ sign_extend {}){args})", width - 1),
        Prim::Concat => return concat(operands),
        Prim::Float(prim) => unreachable!("{prim} has an encoding of its own"),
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

/// A value of a model: `#b101`, `#xff` or the `bv5` of `(_ bv5 8)`.
pub(super) fn literal(text: &str, width: u32) -> Option<Bits> {
    let (radix, digits) = [("#b", 2), ("#x", 16), ("bv", 10)]
        .iter()
        .find_map(|(prefix, radix)| Some((*radix, text.strip_prefix(prefix)?)))?;
    BigInt::parse_bytes(digits.as_bytes(), radix).map(|value| Bits::from_integer(width, &value))
}
