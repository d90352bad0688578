//! The blocks that a run enters, as a few lines: `bb.0 (bb.1 bb.2)x7 bb.3`.

use std::fmt;

use mirtv_ir::BlockId;

/// The most steps in one trip of a loop that is folded.
const LONGEST_TRIP: usize = 64;
/// Of a longer path, so many steps are shown at each end.
const STEPS_AT_AN_END: usize = 40;
const LINE_WIDTH: usize = 100;

#[derive(Clone, PartialEq)]
enum Step {
    Block(BlockId),
    Loop { trip: Vec<Step>, trips: usize },
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Step::Block(id) => write!(f, "bb.{}", id.0),
            Step::Loop { trip, trips } => {
                write!(f, "({})x{trips}", Vec::from_iter(trip.iter().map(Step::to_string)).join(" "))
            }
        }
    }
}

pub(super) fn lines(path: &[BlockId]) -> Vec<String> {
    let mut steps: Vec<String> = folded(path).iter().map(Step::to_string).collect();
    if steps.len() > 2 * STEPS_AT_AN_END + 1 {
        let middle = STEPS_AT_AN_END..steps.len() - STEPS_AT_AN_END;
        steps.splice(middle.clone(), [format!("… {} more …", middle.len())]);
    }
    let mut lines: Vec<String> = Vec::new();
    for word in steps.iter().flat_map(|step| step.split(' ')) {
        match lines.last_mut().filter(|line| line.len() + word.len() < LINE_WIDTH) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(word.to_owned()),
        }
    }
    lines
}

/// The shortest trips are folded first, so that an inner loop is one step of the outer.
fn folded(path: &[BlockId]) -> Vec<Step> {
    let mut steps: Vec<Step> = path.iter().map(|&id| Step::Block(id)).collect();
    while let Some(shorter) = (1..=LONGEST_TRIP).find_map(|length| with_trips_of(&steps, length)) {
        steps = shorter;
    }
    steps
}

/// `None` if no run of that length repeats.
fn with_trips_of(steps: &[Step], length: usize) -> Option<Vec<Step>> {
    let (mut result, mut rest, mut has_folded) = (Vec::new(), steps, false);
    while let [first, others @ ..] = rest {
        let trips = rest.chunks_exact(length).take_while(|trip| **trip == rest[..length]).count();
        if trips > 1 {
            result.push(Step::Loop { trip: rest[..length].to_vec(), trips });
            (rest, has_folded) = (&rest[length * trips..], true);
        } else {
            result.push(first.clone());
            rest = others;
        }
    }
    has_folded.then_some(result)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(path: impl IntoIterator<Item = u32>) -> String {
        lines(&Vec::from_iter(path.into_iter().map(BlockId))).join("\n")
    }

    #[test]
    fn nested_loops_are_folded() {
        assert_eq!(text([0, 1, 2, 2, 2, 3, 1, 2, 2, 2, 3, 1, 4]), "bb.0 (bb.1 (bb.2)x3 bb.3)x2 bb.1 bb.4");
    }

    #[test]
    fn a_long_path_keeps_its_ends() {
        let text = text(0..1000);
        assert!(text.starts_with("bb.0 bb.1 ") && text.ends_with(" bb.999") && text.contains("920"), "{text}");
        assert!(text.lines().count() < 8 && text.lines().all(|line| line.len() <= LINE_WIDTH), "{text}");
    }
}
