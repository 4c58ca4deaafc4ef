//! Every draft starts from the plan. A planned drafter words it, and what a free one writes is read against it.

use archive::{DraftRecord, DraftSentence, Section, StudyId, Subject};
use clinical::{Entry, Finding};
use dataset::DataSet;
use hergen::{PlannedDrafter, Worded};
use nn::{ModelFolder, ModelRole, Precision, Sentence};
use plan::{Account, Heart, Piece, Plan, Reported, Unlisted};
use serde_json::json;
use sight::Outlines;

use crate::case::digest;
use crate::kinds::{FreeText, Kind, WriteFreely};
use crate::planning::{Read, subject};
use crate::{Case, Models, Pair, Planners, Result, Ticket};

/// Raised when the same models must no longer give the drafts that are stored.
const PLAN_VERSION: u32 = 3;
/// A free decoder's sentence is unsure when it gave one of its tokens less than this probability.
const SURE_IF_FREE: f32 = 0.6;

/// A report model, with the models that make its plan.
pub struct Drafter {
    model: ModelFolder,
    planners: Planners,
    decoding: Decoding,
}

enum Decoding {
    Planned,
    Free(WriteFreely),
}

impl Models {
    /// `wanted` is an installed model's name or a folder; without it, the model in use.
    pub async fn drafter(&self, wanted: Option<&str>) -> Result<Drafter> {
        let (model, mut planners) = (self.model_for(ModelRole::Report, wanted).await?, self.planners(None).await?);
        let decoding = match Kind::of(&model).write_freely {
            Some(write) if !model.follows_plan() => Decoding::Free(write),
            _ => {
                planners.history = model.clone();
                Decoding::Planned
            }
        };
        Ok(Drafter { model, planners, decoding })
    }
}

impl Drafter {
    /// Changes whenever one of its models could give another draft.
    pub fn hash(&self) -> String {
        digest(json!([self.model.hash(), self.planners.hashes(), Precision::current(), PLAN_VERSION]))
    }

    /// All that its draft of `case` depends on but the models.
    pub fn inputs(&self, case: &Case) -> String {
        case.inputs(&self.model.identity().inputs)
    }

    /// `against` pairs the study with one of its priors.
    pub async fn draft<'a>(
        &self,
        ticket: &Ticket,
        case: &Case<'a>,
        against: impl FnOnce(StudyId) -> Option<Pair<'a>>,
    ) -> Result<DraftRecord> {
        let now = ticket.read(&self.planners, case).await?;
        let plan = match now.history.last().copied().and_then(against) {
            Some(pair) => {
                let planned = ticket.plan_against_prior(&self.planners, &pair, &now).await?;
                // Forcing a draft must not put a refused picture into the findings' courses.
                if ticket.refusal(case.current.image()).await?.is_none() {
                    ticket.keep_plan(&self.planners, &pair, &planned).await?;
                }
                planned.plan
            }
            None => Plan::new(&now.reading.account, None),
        };
        let (history, mut sentences) = match self.decoding {
            Decoding::Planned => (now.history.clone(), word(ticket, self.model.clone(), plan, now).await?),
            Decoding::Free(write) => {
                let FreeText { history, draft } = write(ticket, &self.model, case).await?;
                (history, read_against(draft, &plan, &now.outlines))
            }
        };
        // A decoder that was trained here may have learned to deny what no model looks for.
        let is_guarded = matches!(self.decoding, Decoding::Planned) || learned_from_archive(&self.model);
        for sentence in &mut sentences {
            sentence.accept_singly =
                is_guarded && language::reassures(&sentence.text) || !sentence.objections.is_empty();
        }
        Ok(DraftRecord {
            study: case.current.study,
            model: self.model.name().to_owned(),
            model_hash: self.hash(),
            inputs: self.inputs(case),
            history,
            history_withheld: case.history_withheld,
            sentences,
        })
    }
}

fn learned_from_archive(model: &ModelFolder) -> bool {
    model.scores().as_array().is_some_and(|scores| scores.iter().any(|scores| scores["data"] == DataSet::ARCHIVE))
}

fn in_sections<T>(sections: [Vec<T>; 2]) -> impl Iterator<Item = (Section, T)> {
    let sections = [Section::Findings, Section::Impression].into_iter().zip(sections);
    sections.flat_map(|(section, sentences)| sentences.into_iter().map(move |sentence| (section, sentence)))
}

async fn word(ticket: &Ticket, model: ModelFolder, plan: Plan, now: Read) -> Result<Vec<DraftSentence>> {
    let writing = ticket.run(move |engines| {
        let wording = engines.get(&model, PlannedDrafter::load)?.word(&[(&now.reading, &plan)])?.remove(0);
        let sentence = |(section, Worded { piece, text, plain })| {
            let confidence = probability(&piece, &text, &now.reading.account);
            let subject = subject_of(&piece, piece.entry(), &plan, &now.outlines);
            let stated =
                piece.entry().filter(Entry::is_present).and_then(|it| now.reading.account.sighting(it.finding));
            let (unsure, objections) = (stated.is_some_and(|it| !it.is_sure()), Vec::new());
            DraftSentence { section, text, confidence, unsure, accept_singly: false, subject, plain, objections }
        };
        let stated = wording[0].iter().take_while(|it| matches!(it.piece, Piece::Finding(_))).count();
        let mut sentences: Vec<_> = in_sections(wording).map(sentence).collect();
        let unlisted = |section| plan.unlisted.iter().map(move |it| (section, it));
        let plainly = |(section, it)| unlisted_sentence(section, it, &now.outlines);
        sentences.splice(stated..stated, unlisted(Section::Findings).map(plainly));
        sentences.extend(unlisted(Section::Impression).map(plainly));
        Ok(sentences)
    });
    writing.await
}

fn unlisted_sentence(section: Section, finding: &Unlisted, outlines: &Outlines) -> DraftSentence {
    DraftSentence {
        section,
        text: finding.plain_wording(),
        confidence: finding.probability,
        unsure: finding.hedged || finding.probability < 0.5,
        accept_singly: false,
        subject: Subject {
            finding: Some(finding.name.clone()),
            side: finding.side.map(|side| side.to_string()),
            zone: finding.zone.map(|zone| zone.to_string()),
            ..subject(None, &finding.places, &finding.region, outlines)
        },
        plain: true,
        objections: Vec::new(),
    }
}

fn subject_of(piece: &Piece, entry: Option<Entry>, plan: &Plan, outlines: &Outlines) -> Subject {
    subject(entry, &plan.places(piece), plan.behind(piece).map_or(&[], |planned| &planned.region), outlines)
}

/// That the finding which a sentence states is there, or that the likeliest of those which it denies is not.
fn probability(piece: &Piece, text: &str, account: &Account) -> f32 {
    let said = Reported::read(text);
    let is_about = |finding: Finding| match piece {
        Piece::Conclusion => true,
        Piece::Heart { heart: Heart::Unjudged, .. } => false,
        _ => piece.entry().map_or(said.denies(finding), |entry| entry.finding == finding),
    };
    let likeliest =
        account.sightings.iter().filter(|it| is_about(it.entry.finding)).map(|it| it.probability).fold(0.0, f32::max);
    if piece.entry().is_some_and(|entry| entry.is_present()) { likeliest } else { 1.0 - likeliest }
}

/// A sentence that agrees with the plan gains its place on the film, and one that does not, the plan's objections.
fn read_against(draft: nn::Draft, plan: &Plan, outlines: &Outlines) -> Vec<DraftSentence> {
    let sentence = |(section, Sentence { text, confidence })| {
        let objections = plan.disputes(&text);
        let subject = match plan.piece_like(&text).filter(|_| objections.is_empty()) {
            Some(piece) => subject_of(&piece, piece.entry().map(|it| Entry::of(it.finding)), plan, outlines),
            None => Subject::default(),
        };
        let unsure = confidence < SURE_IF_FREE;
        DraftSentence { section, text, confidence, unsure, accept_singly: false, subject, plain: false, objections }
    };
    let mut sentences: Vec<_> = in_sections([draft.findings, draft.impression].map(rejoined)).map(sentence).collect();
    let whole = sentences.iter().map(|sentence| sentence.text.as_str()).collect::<Vec<_>>().join("\n\n");
    if let Some(last) = sentences.last_mut() {
        last.objections.extend(plan.omissions(&whole));
    }
    sentences
}

/// The models end a sentence at every full stop, also at those of "1." and "Dr.".
fn rejoined(pieces: Vec<Sentence>) -> Vec<Sentence> {
    let mut sentences = Vec::<Sentence>::new();
    for piece in pieces {
        let joined = |last: &Sentence| format!("{} {}", last.text, piece.text);
        match sentences.last_mut().filter(|last| language::sentences(&joined(last)).len() == 1) {
            Some(last) => *last = Sentence { text: joined(last), confidence: last.confidence.min(piece.confidence) },
            None => sentences.push(piece),
        }
    }
    sentences
}
