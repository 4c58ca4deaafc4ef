use std::path::PathBuf;

pub type Result<T> = std::result::Result<T, Error>;

/// Why training or evaluation stopped. Each message gives the cause and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Model(#[from] nn::Error),
    #[error(transparent)]
    Data(#[from] dataset::Error),
    #[error("Could not read the image {path:?}: {cause} Replace it, or take its row out of studies.csv.")]
    Image { path: PathBuf, cause: imaging::Error },
    #[error("The image {0:?} changed during the run. Put it back and pass --resume, or start a new run.")]
    Changed(PathBuf),
    #[error(
        "The mask {path:?} cannot be used: {cause}. Save it as a PNG in which 80 is the right lung, 160 the left and 240 the heart."
    )]
    Mask { path: PathBuf, cause: String },
    #[error("The recipe {recipe} cannot be used: {cause}")]
    Recipe { recipe: String, cause: String },
    #[error("The finding `{finding}` cannot be added: {cause}")]
    Unteachable { finding: String, cause: String },
    #[error("{data} has no {what} in {split}. Run `app dataset check` on it to see what it holds.")]
    Nothing { data: String, what: &'static str, split: String },
    #[error("A probe needs labelled pairs of {needed} patients, and has {patients}. Use `--split all`, or more data.")]
    TooFewToProbe { patients: usize, needed: usize },
    #[error("This probe takes at most {limit} pairs of a finding, and {finding} has {count}. Choose a smaller split.")]
    TooManyToProbe { finding: clinical::Finding, count: usize, limit: usize },
    #[error("The image {0:?} is both in a training split and in a held-out one. Take it out of one of them.")]
    Leak(PathBuf),
    #[error("{0:?} already holds a model or an unfinished run. Pass --resume to go on, or choose another --out.")]
    Occupied(PathBuf),
    #[error("Another run is writing to {0:?}. Wait for it to end, or choose another --out.")]
    Running(PathBuf),
    #[error("{0:?} holds a finished model, so there is nothing to resume. To train it further, use --from.")]
    Finished(PathBuf),
    #[error(
        "The run in {0:?} had another recipe, other data or another starting model. Repeat its command, or choose another --out."
    )]
    OtherRun(PathBuf),
    #[error("The checkpoint {0:?} is damaged. Delete it to start the run again.")]
    DamagedCheckpoint(PathBuf),
    #[error(
        "The loss is not finite at step {step} of the stage `{stage}`. The last checkpoint is kept. Start again with a lower learning rate."
    )]
    Diverged { stage: String, step: usize },
    #[error("These models are scored on different studies, as when only one is for a benchmark. Score each alone.")]
    Unpaired,
    #[error(
        "{ranks} ranks cannot share a step's batches evenly, since it has {batches}. Add `--set optimizer.accumulation={}`.",
        batches.next_multiple_of(*ranks)
    )]
    UnevenRanks { ranks: usize, batches: usize },
    #[error(
        "The ranks do not see the same run. Give them the same program, command and data, and an --out that all can read."
    )]
    RanksDiffer,
    #[error("CXRMate comes trained, and Interval neither trains nor scores it. Name a HERGen model.")]
    Published,
    #[error("Interrupted. Nothing is lost: repeat the command, with --resume if it trains, to go on.")]
    Interrupted,
}

impl From<candle_core::Error> for Error {
    fn from(error: candle_core::Error) -> Error {
        Error::Model(error.into())
    }
}

impl nn::ModelFailure for Error {
    fn of_model(&self) -> Option<&nn::Error> {
        if let Error::Model(error) = self { Some(error) } else { None }
    }
}
