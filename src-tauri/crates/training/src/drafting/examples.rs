//! What a model that follows a plan is shown in training: sight's evidence on each film, and pieces to word.

use std::collections::HashMap;

use clinical::Finding;
use dataset::Split;
use hergen::Seen;
use plan::{Piece, pieces_of};
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::Result;
use crate::companions::{Eyes, scores};
use crate::corpus::{Case, spread};
use crate::method::Context;
use crate::recipe::DataRecipe;

/// How many pieces in their plain wording stand in for a report that nobody wrote. One goes with each written report.
const DRILLS: usize = 3;
/// This many reports are read to learn which pieces a site has its own words for, and its most typical ones.
const SURVEYED: usize = 5000;
/// The gap between training and validation films counts half once this many validation films measure it.
const HALF_TRUSTED_AT: f32 = 10.0;

pub struct Examples {
    findings: Vec<Finding>,
    /// Sight's log-odds, by case.
    evidence: HashMap<usize, Vec<f32>>,
    /// Kind by kind, the pieces that no written report teaches.
    drills: Vec<Vec<Piece>>,
    /// By a piece's prompt, the written text that shares most with all the others. The likeliest text, which a search finds, is
    /// instead the shortest one, or one reader's template.
    typical: HashMap<String, String>,
    typical_share: f64,
    real_wording_only: bool,
}

impl Examples {
    pub fn new(findings: &[Finding], recipe: &DataRecipe, context: Context) -> Result<Self> {
        let (corpus, training) = (context.corpus, context.corpus.training_cases());
        let held_out: Vec<Vec<_>> = (0..corpus.sets.len())
            .map(|set| corpus.select(set, Some(Split::Val), recipe.validation_patients))
            .collect();
        let cases = [&training[..], &held_out.concat()].concat();
        let Eyes { observer, features, .. } = Eyes::open(corpus, &cases, context.place)?;
        let (sight, judged) = (observer.config(), observer.config().judged());
        let evidence = |scores: Vec<f32>| {
            let probability = |finding: Finding| {
                Some(
                    sight
                        .reported(finding.name())?
                        .probability(scores[judged.iter().position(|it| *it == finding.name())?]),
                )
            };
            Seen::new(findings, probability, None).evidence
        };
        let scores = scores(&observer, &cases, Context { features: &features, ..context })?;
        let mut examples = Self {
            findings: findings.into(),
            evidence: cases.into_iter().zip(scores.into_iter().map(evidence)).collect(),
            drills: plan::every_piece(findings),
            typical: HashMap::new(),
            typical_share: recipe.typical_share,
            real_wording_only: recipe.real_wording_only,
        };
        for (set, held_out) in held_out.iter().enumerate() {
            examples.discount(&corpus.training(set), held_out, &corpus.cases);
        }

        let surveyed = spread(&training, SURVEYED).into_iter().map(|case| &corpus.cases[case]);
        let written: Vec<_> = surveyed.map(|case| (case, examples.written(case))).collect();
        examples.typical = typical_wordings(&written);
        let has_own_rest = written.iter().flat_map(|(_, pieces)| pieces).any(|(piece, _)| is_rest(piece));
        examples.drills.iter_mut().for_each(|kind| {
            kind.retain(|piece| !(examples.typical.contains_key(&piece.prompt()) || has_own_rest && is_rest(piece)))
        });
        examples.drills.retain(|kind| !kind.is_empty());
        Ok(examples)
    }

    /// Sight may have learned from these very films, and is then surer of them than of new ones, which would make the history
    /// seem useless. So their evidence is moved back by its gap to the validation films with the same label.
    fn discount(&mut self, training: &[usize], held_out: &[usize], cases: &[Case]) {
        for ((index, &finding), present) in self.findings.iter().enumerate().flat_map(|it| [(it, false), (it, true)]) {
            let alike = |among: &[usize]| {
                among.iter().copied().filter(|&case| cases[case].shows(finding) == Some(present)).collect::<Vec<_>>()
            };
            let (training, held_out) = (alike(training), alike(held_out));
            let mean = |among: &[usize]| {
                among.iter().map(|case| self.evidence[case][index]).sum::<f32>() / among.len().max(1) as f32
            };
            let gap =
                (mean(&training) - mean(&held_out)) * held_out.len() as f32 / (held_out.len() as f32 + HALF_TRUSTED_AT);
            for case in training {
                self.evidence.entry(case).and_modify(|evidence| evidence[index] -= gap);
            }
        }
    }

    pub fn seen(&self, index: usize, case: &Case, with_report: bool) -> Seen {
        let described = self.findings.iter().map(|&it| case.shows(it).or(case.is_unlabelled_for(it).then_some(false)));
        let described = described.collect::<Option<_>>();
        Seen { evidence: self.evidence[&index].clone(), described: described.filter(|_| with_report) }
    }

    fn written(&self, case: &Case) -> Vec<(Piece, String)> {
        let teaches = case.study.has_report() && !(self.real_wording_only && case.study.synthetic);
        if teaches { pieces_of(&case.report, &self.findings) } else { Vec::new() }
    }

    pub fn pieces(&self, case: &Case, generator: &mut impl Rng) -> Vec<(Piece, String)> {
        let mut pieces = self.written(case);
        for (piece, text) in pieces.iter_mut().filter(|_| self.typical_share > 0.0) {
            let typical = self.typical.get(&piece.prompt()).filter(|_| generator.random_bool(self.typical_share));
            typical.iter().for_each(|typical| text.clone_from(typical));
        }
        for _ in 0..if pieces.is_empty() { DRILLS } else { 1 } {
            let drill = self.drills.choose(generator).and_then(|kind| kind.choose(generator));
            pieces.extend(drill.map(|piece| (piece.clone(), piece.plain_wording())));
        }
        pieces
    }
}

fn is_rest(piece: &Piece) -> bool {
    matches!(piece, Piece::Rest { .. })
}

/// By prompt. The rest of a report is held against all that its Findings say besides the other pieces, also what no piece admits.
/// Held against its own kind, it would come out as short as what is left of most reports, and not as a normal report is written.
fn typical_wordings(written: &[(&Case, Vec<(Piece, String)>)]) -> HashMap<String, String> {
    let mut texts = HashMap::<String, (Vec<&str>, Vec<String>)>::new();
    for (case, pieces) in written {
        let others = || pieces.iter().filter(|(piece, _)| !is_rest(piece));
        let remainder =
            || others().fold(case.report.findings.clone(), |findings, (_, text)| findings.replace(text, ""));
        for (piece, text) in pieces {
            let (candidates, references) = texts.entry(piece.prompt()).or_default();
            candidates.push(text);
            references.push(if is_rest(piece) { remainder() } else { text.clone() });
        }
    }
    let typical = |(prompt, (candidates, references)): (String, (Vec<&str>, Vec<String>))| {
        let references: Vec<_> = references.iter().map(String::as_str).collect();
        (prompt, scoring::most_typical(&candidates, &references).to_owned())
    };
    texts.into_iter().map(typical).collect()
}
