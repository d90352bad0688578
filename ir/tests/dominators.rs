//! Dominators, held to their definition.

use mirtv_ir::{Cfg, Target, parse};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const BLOCKS: usize = 12;

/// Whether each block can be reached from the entry without passing `removed`.
fn reached(cfg: &Cfg, removed: usize) -> [bool; BLOCKS] {
    let mut is_reached = [false; BLOCKS];
    let mut open = vec![0];
    while let Some(block) = open.pop() {
        if block != removed && !std::mem::replace(&mut is_reached[block], true) {
            open.extend(cfg.successors(block));
        }
    }
    is_reached
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_block_dominates_what_cannot_be_reached_without_it(edges in prop::collection::vec((0..BLOCKS, 0..BLOCKS), BLOCKS)) {
        let block = |(number, (taken, other)): (usize, &(usize, usize))| {
            format!("bb.{number}:\nG_BRCOND undef %c:_(s1), %bb.{taken}\nG_BR %bb.{other}\n")
        };
        let text = String::from_iter(edges.iter().enumerate().map(block));
        let cfg = Cfg::new(&parse(&text, &Target::default()).unwrap().functions[0]);
        for dominator in 0..BLOCKS {
            for (block, is_reached) in reached(&cfg, dominator).into_iter().enumerate() {
                prop_assert_eq!(cfg.dominates(dominator, block), !is_reached);
            }
        }
    }
}
