//! A long search whose findings and progress are kept in a folder.
//!
//! Programs are numbered, and a program depends only on its number, the seed and the pipeline. Batches of them are
//! lowered and checked on all threads, but alarms go to triage strictly in order. So the findings do not depend on the
//! number of threads, and a campaign goes on from a saved position as if it had never stopped.

mod clock;
mod folder;
mod html;
mod of_ir;
mod of_mir;
mod report;
mod search;
mod settings;
mod shard;

use std::path::Path;
use std::time::Duration;

use mirtv_ir::Function;
use mirtv_llvm::Llc;
use mirtv_proofs::Checker;

use crate::pipeline::Pipeline;
use crate::triage::finding::{self, Finding};
use crate::{Counts, Error, Generator};
use clock::Clock;
use folder::{Folder, Format, Identity, digest};
pub use of_ir::IrCampaign;
use of_mir::MirPrograms;
pub use report::{Entry, Report};

/// What to search, and for how long.
#[non_exhaustive]
pub struct Campaign<'a> {
    pub pipeline: &'a Pipeline,
    pub checker: &'a Checker,
    pub generator: Generator,
    pub seed: u64,
    /// Programs are numbered from 0 up to this, over all shards together.
    pub count: Option<u64>,
    /// How long this call may take. The work in hand gets five seconds more, and is otherwise left for the next call.
    pub time: Option<Duration>,
    /// `(i, n)` takes the programs whose number is `i` modulo `n`.
    pub shard: (u64, u64),
    /// Functions to mutate, for half of the programs.
    pub corpus: Vec<Function>,
    /// Other releases, on which each finding is tried too.
    pub other_releases: Vec<Llc>,
}

/// What a running campaign tells its caller.
#[non_exhaustive]
pub enum Event<'a> {
    /// The verdicts of the whole run, and how many programs this call has checked.
    Progress { counts: &'a Counts, findings: usize, checked: u64 },
    /// A new cause, which is on disk by now.
    Found(&'a Finding),
    /// The checker failed on a function, which is counted as unknown.
    Fault(&'a Function, &'a str),
    /// The same for a function in LLVM IR.
    FaultInIr(&'a str, &'a str),
    /// One program has been counted. `is_changed` is `None` if the pipeline failed on it.
    #[non_exhaustive]
    Counted { verdict: &'a str, reason: Option<&'a str>, is_changed: Option<bool> },
    /// `llc` was stopped in the middle of its work, as the time was over.
    CutShort,
}

impl<'a> Campaign<'a> {
    /// With seed 0, no limit, one shard and no corpus.
    pub fn new(pipeline: &'a Pipeline, checker: &'a Checker, generator: Generator) -> Campaign<'a> {
        Campaign {
            pipeline,
            checker,
            generator,
            seed: 0,
            count: None,
            time: None,
            shard: (0, 1),
            corpus: Vec::new(),
            other_releases: Vec::new(),
        }
    }

    /// Whether `folder` holds a campaign of the same compiler, passes and target.
    #[doc(hidden)]
    pub fn fits(&self, folder: &Path) -> bool {
        Folder::existing(folder, &self.identity()).is_some()
    }

    /// Whether `folder` holds a run of the same programs too, which [`Campaign::run`] would go on with.
    #[doc(hidden)]
    pub fn has_begun(&self, folder: &Path) -> bool {
        let identity = &self.identity();
        Folder::existing(folder, identity).is_some_and(|folder| folder.has_run(identity))
    }

    /// Starts in `folder`, or goes on where the same campaign stopped there. Reports on this run alone, although
    /// other seeds and shards may share the folder.
    pub fn run(&self, folder: &Path, notify: impl FnMut(Event) + Send) -> Result<Report, Error> {
        let clock = Clock::start(self.time);
        let pipeline = &clock.end().map_or_else(|| self.pipeline.clone(), |end| self.pipeline.with_deadline(end));
        let (generator, corpus) = (self.generator.clone(), self.corpus.clone());
        let other_releases = self.other_releases.iter().map(|llc| clock.bound(llc)).collect();
        let bounded = Campaign { pipeline, generator, corpus, other_releases, ..*self };
        search::run(MirPrograms::new(&bounded), folder, &self.identity(), clock, notify)
    }

    fn identity(&self) -> Identity {
        let pipeline = self.pipeline;
        let Generator { target, ops, types, .. } = &self.generator;
        let mut words = vec![finding::compiler(pipeline), pipeline.passes().join(","), target.triple().to_owned()];
        words.extend(target.cpu().into_iter().chain(target.features.as_deref()).map(str::to_owned));
        words.extend(pipeline.llc().into_iter().flat_map(|llc| llc.args()).cloned());
        words.extend(self.checker.options().strict.then(|| "strict".to_owned()));
        let programs =
            digest([format!("{ops} {types}")].into_iter().chain(self.corpus.iter().map(Function::to_string)));
        Identity { format: Format::Mir, subject: words.join(" "), seed: self.seed, shard: self.shard, programs }
    }
}
