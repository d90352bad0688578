//! When a process that many functions share fails, only the function at fault is lost.

use crate::Error;

/// What came of giving some functions to one process.
pub(crate) enum Attempt<T> {
    Done(T),
    /// `culprit` is the position of the function that `llc` named, if it named one.
    Stopped {
        why: String,
        culprit: Option<usize>,
    },
}

pub(crate) enum Piece<'a, I, T> {
    /// The result for a run of functions.
    Done(T),
    /// A function on which `llc` failed alone, and why.
    Culprit(&'a I, String),
}

/// Splits `items` until each part works or is one function. `whole` is what came of them all. Pieces come in order.
pub(crate) fn isolate<I, T>(
    items: &[I],
    whole: Attempt<T>,
    attempt: impl Fn(&[I]) -> Result<Attempt<T>, Error>,
) -> Result<Vec<Piece<'_, I, T>>, Error> {
    let mut pieces = Vec::new();
    let mut pending = vec![(items, Some(whole))];
    let mut has_tried_none = false;
    while let Some((part, known)) = pending.pop() {
        let (why, culprit) = match known.map_or_else(|| attempt(part), Ok)? {
            Attempt::Done(done) => {
                pieces.push(Piece::Done(done));
                continue;
            }
            Attempt::Stopped { why, culprit } => (why, culprit),
        };
        // Blame no function for a bad argument or a bad IR module.
        if culprit.is_none() && !has_tried_none {
            has_tried_none = true;
            if let Attempt::Stopped { why, .. } = attempt(&[])? {
                return Err(Error::new(why));
            }
        }
        // A culprit is only blamed once it has failed alone.
        if let [item] = part {
            pieces.push(Piece::Culprit(item, why));
            continue;
        }
        let (start, end) = match culprit {
            Some(at) => (at, at + 1),
            None => (part.len() / 2, part.len() / 2),
        };
        // The last to be pushed is tried first.
        let parts = [&part[end..], &part[start..end], &part[..start]];
        pending.extend(parts.into_iter().filter(|part| !part.is_empty()).map(|part| (part, None)));
    }
    Ok(pieces)
}
