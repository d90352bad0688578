//! How the search gets a say in the source's second run.

use super::choices::Choices;
use super::{Agreement, Prover};
use crate::InternalError;
use crate::terms::graph::{Graph, Term};

/// Proposes other bits for the values of the source, as it is run again.
pub(crate) trait Guide {
    /// `value` is the one that has just been computed. If it `rests_on_choices`, the result may fix those.
    fn replace(
        &mut self,
        graph: &mut Graph,
        prover: &mut Prover,
        value: Agreement,
        rests_on_choices: bool,
    ) -> Result<Option<Agreement>, InternalError>;
}

/// Takes from a guide only the bits that come with evidence.
pub(super) struct Restating<'s, 'a> {
    guide: &'s mut dyn Guide,
    prover: &'s mut Prover<'a>,
    /// The choices that some replacement rests on.
    pub fixed: Choices,
    pub failure: Option<InternalError>,
}

impl<'s, 'a> Restating<'s, 'a> {
    pub(super) fn new(guide: &'s mut dyn Guide, prover: &'s mut Prover<'a>) -> Self {
        Restating { guide, prover, fixed: Choices::default(), failure: None }
    }

    pub(super) fn replace(&mut self, graph: &mut Graph, value: Agreement, rests_on_choices: bool) -> Option<Term> {
        let subject = value.subject();
        match self.guide.replace(graph, self.prover, value, rests_on_choices) {
            Ok(agreement) => agreement?.accept(subject, &mut self.fixed),
            Err(error) => {
                self.failure = Some(error);
                None
            }
        }
    }
}
