use super::piece::Pieces;
use crate::kernel::{Problem, Tactic};
use crate::search::Finding;
use crate::terms::graph::{Graph, Head, Term};
pub(crate) fn show(g: &Graph, t: Term, d: u32, stop: &dyn Fn(Term) -> bool) -> String {
    match &g[t].head {
        Head::Constant(b) => format!("{b}:{}", g[t].width),
        Head::Variable(v) => {
            format!("{}:{}", format!("{v:?}").replace(' ', "").chars().take(40).collect::<String>(), g[t].width)
        }
        _ if d == 0 || stop(t) => format!("t{}:{}", t.0, g[t].width),
        Head::Call(_) => format!("M#{}[{}]", t.0, show(g, g[t].args[0], d.min(2) - 1, stop)),
        Head::Prim(p) => format!(
            "({} {})",
            format!("{p:?}").replace("Extract { low: ", "X").replace(", width: ", ",").replace(" }", ""),
            g[t].args.iter().take(5).map(|&a| show(g, a, d - 1, stop)).collect::<Vec<_>>().join(" ")
        ),
    }
}
pub(super) fn dump(p: &Pieces, cut: mirtv_semantics::Cut, tactic: Tactic, finding: &Finding, problem: &Problem) {
    let g = &p.induction.terms().graph.borrow();
    let at = p.cuts.position(mirtv_semantics::Side::Source, cut);
    let d: u32 = std::env::var("DBG").unwrap().parse().unwrap_or(4);
    eprintln!(
        "STUCK {} bb.{}+{} marks={} seals={} shapes={} {} left={:?}",
        p.pair.source.name,
        p.pair.source.blocks[at.block].id.0,
        at.offset,
        tactic.marks_poison,
        tactic.seals,
        !p.knowledge.shapes.is_empty(),
        if matches!(finding, Finding::Fails(..)) { "fails" } else { "unknown" },
        p.induction.with_prover(|p| p.solver.time_left())
    );
    let mut n = 0;
    for goal in problem.goals().iter().filter(|it| !g.is_zero(it.broken)) {
        if let Finding::Fails(point, root) = finding {
            if !g.cone([*root], |_| false).contains(&goal.broken)
                || point.evaluate(g, &g.cone([*root, goal.broken], |_| false)).0.is_zero()
            {
                continue;
            }
        }
        n += 1;
        if n > 2 || d == 0 {
            break;
        }
        let a: std::collections::HashSet<_> = g.cone([goal.expected], |_| false).into_iter().collect();
        let b: std::collections::HashSet<_> = g.cone([goal.got], |_| false).into_iter().collect();
        let stop = |t: Term| a.contains(&t) && b.contains(&t);
        let cut = |s: String| s.chars().take(100 * d as usize).collect::<String>();
        eprintln!(
            "   exp {}\n   got {}\n   car {}",
            cut(show(g, goal.expected, d, &stop)),
            cut(show(g, goal.got, d, &stop)),
            cut(show(g, goal.cared, 3, &stop))
        );
    }
}
