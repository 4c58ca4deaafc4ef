//! Gives a finished model new findings, and lets the last blocks of its encoder learn.

use std::collections::BTreeSet;

use clinical::Finding;
use dataset::Study;
use nn::Backbone;

use crate::corpus::Corpus;
use crate::method::{FromRecipe, PartsOf};
use crate::recipe::Recipe;
use crate::{Error, Result, Workplace};

/// Times a stage's learning rate, unless the stage says otherwise. At the heads' own rate an encoder forgets in a few steps.
const ENCODER_RATE_FACTOR: f64 = 0.05;
const LONGEST_NAME: usize = 40;

/// One finding to add, and what it is to be learned from.
#[derive(Clone, Copy)]
pub struct Addition<'a> {
    /// A key of the table, or else a label in lower case.
    pub name: &'a str,
    pub corpus: &'a Corpus,
    pub seed: u64,
    pub place: Workplace<'a>,
}

impl Addition<'_> {
    pub fn refusal(self, cause: impl Into<String>) -> Error {
        Error::Unteachable { finding: self.name.to_owned(), cause: cause.into() }
    }

    /// For a model that knows only the table's diseases.
    pub fn listed(self, known: &[Finding]) -> Result<Finding> {
        let finding = plan::listed(self.name).ok_or_else(|| {
            self.refusal(
                "it is no disease of the table of findings. Add it to sight alone, and drafts state it in plain words.",
            )
        })?;
        if known.contains(&finding) { Err(self.redundant()) } else { Ok(finding) }
    }

    pub fn redundant(self) -> Error {
        self.refusal("the model has it already. To teach it more of that, use `--recipe fine-tune`.")
    }
}

pub fn apply<M: FromRecipe>(
    recipe: &mut Recipe<Option<M::Config>, M::Objective>,
    model: &mut PartsOf<M>,
    corpus: &Corpus,
    place: Workplace,
) -> Result<()> {
    let (extension, inherited) = (&mut recipe.extension, BTreeSet::from_iter(model.tensors.keys().cloned()));
    extension.findings = extension.findings.iter().map(|name| canonical(name)).collect::<Result<_>>()?;
    for name in &extension.findings {
        M::add_finding(model, Addition { name, corpus, seed: recipe.seed, place })?;
    }
    recipe.data.inherited_findings = Some(M::findings(&model.config).len() - extension.findings.len());
    if extension.encoder_blocks > 0 {
        let progress = |done, total| place.monitor.download(done, total);
        Backbone::unfreeze(M::encoder(&mut model.config), &mut model.tensors, extension.encoder_blocks, &progress)?;
        for stage in &mut recipe.stages {
            stage.rate_factors.entry(Backbone::PART.into()).or_insert(ENCODER_RATE_FACTOR);
        }
    } else if model.tensors.len() > inherited.len() {
        // The new findings have tensors of their own, so nothing else needs to move.
        extension.kept = inherited;
    }
    Ok(())
}

/// A name goes into drafts as it stands.
fn canonical(name: &str) -> Result<String> {
    if let Ok(finding) = name.parse::<Finding>() {
        return Ok(finding.name().to_owned());
    }
    let words = name.to_lowercase().replace('_', " ").split_whitespace().collect::<Vec<_>>().join(" ");
    let is_name = words.starts_with(char::is_alphabetic)
        && words.chars().count() <= LONGEST_NAME
        && words.chars().all(|it| it.is_alphanumeric() || " -'".contains(it))
        && !Study::NORMAL_LABELS.contains(&words.as_str());
    let cause = format!("name one abnormality, in at most {LONGEST_NAME} letters. Repeat --add-finding for another.");
    is_name.then_some(words).ok_or(Error::Unteachable { finding: name.to_owned(), cause })
}
