//! Holds the algebra to integers and to Z3 at small widths, and has it refuse what is wrong by one at full width.

use fastrand::Rng;
use mirtv_semantics::{Bits, Prim};
use num_bigint::BigInt;

use super::floors::Floors;
use super::poly::{Monomial, Poly, power};
use super::prove;
use super::quotient::Line;
use crate::decide::lemma::Lemma;
use crate::terms::graph::{Graph, Term};
use crate::testing::{can_be_true, later, random_lemma, variable};

#[test]
fn what_is_proved_of_random_terms_is_true() {
    let (mut rng, mut proofs) = (Rng::with_seed(3), 0);
    for round in 0..6000 {
        let (mut graph, lemma) = random_lemma(&mut rng, [2, 3, 5, 6][round % 4]);
        if lemma.left != lemma.right && prove(&graph, &lemma, later()) {
            proofs += 1;
            let failure = lemma.failure(&mut graph);
            assert!(!can_be_true(&graph, failure), "round {round}");
        }
    }
    assert!(proofs > 90, "{proofs} proofs");
}

/// Each round nests floors of sums of two unknowns and of earlier floors, and tries every value of the two.
#[test]
fn a_simplified_floor_has_the_value_of_the_floor() {
    let mut rng = Rng::with_seed(5);
    for round in 0..3000 {
        let mut floors = Floors::new(later());
        let most = [(); 2].map(|()| [1, 3, 7, 12][rng.usize(..4)]);
        let unknowns = most.map(|most| floors.monomials.unknown(most.into()));
        let (mut polys, mut steps) = (unknowns.map(Poly::of).to_vec(), Vec::new());
        for _ in 0..5 {
            let mut sum = Poly::constant(if rng.bool() { rng.i32(-9..10) } else { 0 });
            for _ in 0..rng.u8(1..4) {
                let factor = [1, 1, -1, -1, 2, -2, 4, -4, 8, rng.i32(-20..20)][rng.usize(..10)];
                sum = sum + &polys[rng.usize(..polys.len())] * &factor.into();
            }
            let exponent = rng.u32(0..5);
            polys.push(floors.floor(&sum, exponent).unwrap());
            steps.push((sum, exponent));
        }
        for (x, y) in (0..=most[0]).flat_map(|x| (0..=most[1]).map(move |y| (x, y))) {
            let mut values = vec![(Monomial::ONE, BigInt::from(1)), (unknowns[0], x.into()), (unknowns[1], y.into())];
            for (unknown, floor) in floors.all_named() {
                let value = evaluate(&floor.numerator, &values) >> floor.exponent;
                assert!(BigInt::ZERO <= value && value <= *floors.monomials.most(*unknown), "round {round}");
                values.push((*unknown, value));
            }
            for ((sum, exponent), floor) in steps.iter().zip(&polys[2..]) {
                assert_eq!(evaluate(sum, &values) >> exponent, evaluate(floor, &values), "round {round} at {x}, {y}");
            }
        }
    }
}

fn evaluate(poly: &Poly, values: &[(Monomial, BigInt)]) -> BigInt {
    values.iter().map(|(monomial, value)| poly.coefficient(*monomial) * value).sum()
}

#[test]
fn the_closed_condition_says_what_trying_each_dividend_does() {
    let (mut rng, mut holding) = (Rng::with_seed(6), 0);
    for round in 0..20_000 {
        let (divisor, exponent, least) = (rng.i64(1..20), rng.u32(2..12), rng.i64(0..30));
        let (multiplier, offset) = ((1 << exponent) / divisor + rng.i64(0..3), rng.i64(-40..200) * rng.i64(0..2));
        let most = least + rng.i64(0..100);
        let excess = |x: i64| ((multiplier * x + offset) >> exponent) - x / divisor;
        let expected = (least..=most).all(|x| excess(x) == excess(least)).then(|| excess(least).into());
        holding += usize::from(expected.is_some());
        let line = Line { multiplier: multiplier.into(), offset: offset.into(), exponent };
        assert_eq!(line.constant_excess(&[least.into(), most.into()], &divisor.into()), expected, "round {round}");
    }
    assert!(holding > 2000, "{holding}");
}

/// Builds terms of one width as a target's instructions would.
struct Machine {
    graph: Graph,
    width: u32,
}

impl Machine {
    fn new(width: u32) -> Machine {
        Machine { graph: Graph::new(true), width }
    }

    fn apply(&mut self, prim: Prim, a: Term, b: Term) -> Term {
        self.graph.apply(prim, &[a, b])
    }

    /// With the low bits of `value`.
    fn by(&mut self, prim: Prim, a: Term, value: impl Into<BigInt>) -> Term {
        let low: BigInt = value.into() & (power(self.width) - 1);
        let constant = self.graph.constant(Bits::new(self.width, low.try_into().unwrap()));
        self.apply(prim, a, constant)
    }

    fn extend(&mut self, a: Term, width: u32, is_signed: bool) -> Term {
        let own = self.graph[a].width;
        let fill = if is_signed { self.graph.slice(a, own - 1, 1) } else { self.graph.number(1, 0) };
        let high = self.graph.repeat(fill, width - own);
        self.graph.concat(&[a, high])
    }

    fn high_product(&mut self, a: Term, b: Term, is_signed: bool) -> Term {
        let [a, b] = [a, b].map(|factor| self.extend(factor, 2 * self.width, is_signed));
        let product = self.apply(Prim::Mul, a, b);
        self.graph.slice(product, self.width, self.width)
    }

    /// `floor(multiplier x / 2^(width + shift))`, and one more for a negative `x`. The multiplier may have a bit more
    /// than fits, which Granlund and Montgomery make up for with an addition.
    fn divide(&mut self, x: Term, multiplier: &BigInt, shift: u32, is_signed: bool) -> Term {
        let low = self.graph.number(self.width, 0);
        let low = self.by(Prim::Add, low, multiplier.clone());
        let high = self.high_product(x, low, is_signed);
        let fits = *multiplier < power(self.width - u32::from(is_signed));
        if is_signed {
            let sum = if fits { high } else { self.apply(Prim::Add, high, x) };
            let (floor, sign) = (self.by(Prim::AShr, sum, shift), self.by(Prim::LShr, x, self.width - 1));
            self.apply(Prim::Add, floor, sign)
        } else if fits {
            self.by(Prim::LShr, high, shift)
        } else {
            let rest = self.apply(Prim::Sub, x, high);
            let half = self.by(Prim::LShr, rest, 1);
            let mean = self.apply(Prim::Add, half, high);
            self.by(Prim::LShr, mean, shift - 1)
        }
    }

    /// The product of two numbers of several limbs, row by row, and how many carries it has. One may be left out.
    fn multiply(&mut self, a: &[Term], b: &[Term], left_out: Option<usize>) -> (Term, usize) {
        let (mut sum, mut carries) = (vec![self.graph.number(self.width, 0); a.len() + b.len()], 0);
        for (i, j) in (0..a.len()).flat_map(|i| (0..b.len()).map(move |j| (i, j))) {
            let halves = [self.apply(Prim::Mul, a[i], b[j]), self.high_product(a[i], b[j], false)];
            for (place, mut addend) in (i + j..).zip(halves) {
                for limb in &mut sum[place..] {
                    let total = self.apply(Prim::Add, *limb, addend);
                    let carry = self.apply(Prim::Ult, total, addend);
                    (*limb, addend) = (total, self.extend(carry, self.width, false));
                    if left_out == Some(carries) {
                        addend = self.graph.number(self.width, 0);
                    }
                    carries += 1;
                }
            }
        }
        (self.graph.concat(&sum), carries)
    }

    fn claim(self, left: Term, right: Term) -> (Graph, Lemma) {
        let detached = Lemma::equal(left, right).detach(&self.graph, &|_| false);
        (detached.graph, detached.lemma)
    }
}

fn holds_for_z3((mut graph, lemma): (Graph, Lemma)) -> bool {
    let failure = lemma.failure(&mut graph);
    !can_be_true(&graph, failure)
}

fn is_proved((graph, lemma): &(Graph, Lemma)) -> bool {
    prove(graph, lemma, later())
}

/// That a quotient is a product by Granlund and Montgomery's multiplier plus `error`. The shift is theirs less `spare`.
fn division(width: u32, divisor: u64, is_signed: bool, spare: u32, error: i32) -> (Graph, Lemma) {
    let mut machine = Machine::new(width);
    let x = variable(&mut machine.graph, 0, width);
    let shift = (divisor.ilog2() + u32::from(!is_signed)).saturating_sub(spare);
    let multiplier = power(width + shift) / divisor + 1 + error;
    let left = machine.by(if is_signed { Prim::SDiv } else { Prim::UDiv }, x, divisor);
    let right = machine.divide(x, &multiplier, shift, is_signed);
    machine.claim(left, right)
}

#[test]
fn a_narrow_quotient_is_proved_just_where_z3_proves_it() {
    let mut counts = [0; 2];
    for (width, is_signed) in [(5, false), (5, true), (7, false), (7, true)] {
        for divisor in (3u64..1 << (width - 1)).filter(|it| !it.is_power_of_two()).step_by(width as usize - 4) {
            for (spare, error) in [(0, -1), (0, 0), (0, 1), (1, 0), (1, 1), (2, 0)] {
                let claim = division(width, divisor, is_signed, spare, error);
                let proved = is_proved(&claim);
                assert_eq!(proved, holds_for_z3(claim), "{width} {is_signed} {divisor} {spare} {error}");
                counts[usize::from(proved)] += 1;
            }
        }
    }
    assert!(counts.iter().all(|&count| count > 100), "{counts:?}");
}

#[test]
fn a_wide_quotient_is_proved_and_not_with_a_multiplier_that_is_off_by_one() {
    let mut rng = Rng::with_seed(7);
    for (width, is_signed) in [(32, false), (32, true), (64, false), (64, true)] {
        let random = (0..30).map(|_| rng.u64(..) >> rng.u32(65 - width..60) | 3);
        for divisor in [3, 7, 10, 641, 1000].into_iter().chain(random) {
            assert!(is_proved(&division(width, divisor, is_signed, 0, 0)), "{width} {is_signed} {divisor}");
            // One less is below the reciprocal, and so gives 0 for the divisor itself.
            assert!(!is_proved(&division(width, divisor, is_signed, 0, -1)), "{width} {is_signed} {divisor}");
        }
        // The multiplier of 10 needs two bits less. One more than that makes the largest 10 q + 9 go to q + 1.
        let spare = if is_signed { 1 } else { 2 } - u32::from(!is_signed);
        assert!(is_proved(&division(width, 10, is_signed, spare, 0)), "{width} {is_signed}");
        assert!(!is_proved(&division(width, 10, is_signed, spare, 1)), "{width} {is_signed}");
    }
}

/// That a product of two limbs by two is what their halves and carries add up to, and how many carries there are.
fn product(width: u32, left_out: Option<usize>) -> ((Graph, Lemma), usize) {
    let mut machine = Machine::new(width);
    let [a, b] = [0, 2].map(|first| [first, first + 1].map(|number| variable(&mut machine.graph, number, width)));
    let [x, y] = [a, b].map(|limbs| {
        let whole = machine.graph.concat(&limbs);
        machine.extend(whole, 4 * width, false)
    });
    let (left, (right, carries)) = (machine.apply(Prim::Mul, x, y), machine.multiply(&a, &b, left_out));
    (machine.claim(left, right), carries)
}

#[test]
fn a_product_in_limbs_is_proved_and_not_without_a_carry_that_z3_misses() {
    let (narrow, carries) = product(3, None);
    assert!(is_proved(&narrow) && is_proved(&product(64, None).0) && holds_for_z3(narrow));
    let matters = |&carry: &usize| !holds_for_z3(product(3, Some(carry)).0);
    let needed: Vec<usize> = (0..carries).filter(matters).collect();
    assert!(needed.len() >= 4, "{needed:?}");
    for (carry, width) in needed.into_iter().flat_map(|carry| [(carry, 3), (carry, 64)]) {
        assert!(!is_proved(&product(width, Some(carry)).0), "carry {carry} at width {width}");
    }
}
