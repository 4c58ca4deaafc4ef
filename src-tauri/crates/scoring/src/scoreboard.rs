//! A model's key scores, each beside that of the model that it would replace. The verdict, the terminal and the page read it.

use clinical::Finding;

use crate::Score;
use crate::measures::{DECIDING, HARMS, HARMS_BY_FINDING, Measure};

/// With fewer cases, the intervals themselves cannot be trusted.
pub const ENOUGH_CASES: usize = 20;
/// A harm that chance could explain still casts a doubt, from this many cases and this share of them on.
const DOUBT: (f64, f64) = (1.5, 0.1);

/// One model, or the mean of several seeds. See [`Score::gain_over`] for what the scores of two must be.
#[derive(Clone, Copy)]
pub struct Contender<'a> {
    pub scores: &'a [Score],
    /// Those that it can state.
    pub findings: &'a [String],
}

pub struct Scoreboard<'a> {
    pub patients: usize,
    /// The deciding scores, and then the harms.
    pub overall: Vec<Row<'a>>,
    pub findings: Vec<FindingRows<'a>>,
}

pub struct FindingRows<'a> {
    /// In words.
    pub finding: String,
    pub known_to: KnownTo,
    /// Its sensitivity, false alarms, false denials and rightly judged changes, as far as the model and the data have them.
    pub rows: [Option<Row<'a>>; 4],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KnownTo {
    /// Also where a model stands alone.
    Both,
    New,
    Former,
}

pub struct Row<'a> {
    pub label: String,
    /// What a model is better or worse at, and the finding that follows those words, if any.
    pub(crate) meaning: (&'static str, String),
    /// It is a share of cases, and cannot make a model better.
    pub is_harm: bool,
    pub score: &'a Score,
    pub former: Option<&'a Score>,
    /// The new less the former, with a paired interval.
    pub gain: Option<Score>,
    pub standing: Standing,
}

/// How a score stands to the former model's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Worse,
    /// A harm has grown, though chance could explain that.
    InDoubt,
    Better,
    TooFew,
    /// Its interval includes zero, or there is no former model.
    Undecided,
}

impl<'a> Scoreboard<'a> {
    pub fn new(new: Contender<'a>, former: Option<Contender<'a>>, patients: usize) -> Self {
        let sides = Sides { new: new.scores, former: former.map(|it| it.scores), patients };
        let deciding = DECIDING.iter().filter_map(|measure| sides.row(measure, "", false));
        let overall = deciding.chain(HARMS.iter().filter_map(|measure| sides.row(measure, "", true))).collect();

        let former_findings = former.map_or(new.findings, |former| former.findings);
        let own = new.findings.iter().map(|finding| match is_among(finding, former_findings) {
            true => (finding, KnownTo::Both, sides),
            false => (finding, KnownTo::New, Sides { former: None, ..sides }),
        });
        let lost = former_findings.iter().filter(|finding| !is_among(finding, new.findings));
        let lost = lost.map(|finding| (finding, KnownTo::Former, Sides { new: &[], ..sides }));
        let findings = own.chain(lost).map(|(finding, known_to, sides)| FindingRows {
            finding: in_words(finding),
            known_to,
            rows: HARMS_BY_FINDING.each_ref().map(|measure| sides.row(measure, finding, true)),
        });
        Scoreboard { patients, overall, findings: findings.collect() }
    }

    pub fn rows(&self) -> impl Iterator<Item = &Row<'a>> + Clone {
        self.overall.iter().chain(self.findings.iter().flat_map(|finding| finding.rows.iter().flatten()))
    }
}

impl Row<'_> {
    /// One of its two scores: a harm in cases, as "3 of 9".
    pub fn spell(&self, score: &Score) -> String {
        if self.is_harm {
            format!("{} of {}", cases(score.value, score.count), score.count)
        } else {
            format!("{:.3}", score.value)
        }
    }

    /// A harm's as a percentage.
    pub fn spell_baseline(&self) -> String {
        let baseline = self.score.baseline;
        if self.is_harm { format!("{:.0}%", 100.0 * baseline) } else { format!("{baseline:.3}") }
    }

    pub fn spell_interval(&self) -> String {
        let [low, high] = self.score.interval;
        match self.is_harm {
            _ if self.score.count < ENOUGH_CASES => Standing::TooFew.words().into(),
            true => format!("{:.0}% to {:.0}%", 100.0 * low, 100.0 * high),
            false => format!("{low:.3} to {high:.3}"),
        }
    }

    /// The gain and its interval: a harm's in percentage points.
    pub fn spell_gain(&self) -> String {
        let Some(Score { value, interval: [low, high], .. }) = self.gain else { return String::new() };
        match self.is_harm {
            true => format!("{:+.0}% ({:+.0} to {:+.0})", 100.0 * value, 100.0 * low, 100.0 * high),
            false => format!("{value:+.3} ({low:+.3} to {high:+.3})"),
        }
    }
}

impl Standing {
    pub fn words(self) -> &'static str {
        match self {
            Standing::Worse => "worse",
            Standing::InDoubt => "may be worse",
            Standing::Better => "better",
            Standing::TooFew => "too few cases",
            Standing::Undecided => "",
        }
    }
}

#[derive(Clone, Copy)]
struct Sides<'a> {
    new: &'a [Score],
    former: Option<&'a [Score]>,
    patients: usize,
}

impl<'a> Sides<'a> {
    fn row(self, measure: &Measure, finding: &str, is_harm: bool) -> Option<Row<'a>> {
        let former_of = |own: &Score| self.former?.iter().find(|former| former.name == own.name);
        // Like is compared with like wherever both models have it.
        let shared = measure.among(self.new, finding).find_map(|own| Some((own, Some(former_of(own)?))));
        let (score, former) = shared.or_else(|| {
            Some((
                measure.among(self.new, finding).next()?,
                self.former.and_then(|it| measure.among(it, finding).next()),
            ))
        })?;
        let gain = former.and_then(|former| score.gain_over(former));
        let standing = gain.as_ref().map_or(Standing::Undecided, |gain| self.standing(gain, measure, is_harm));
        let meaning = (measure.meaning, in_words(finding));
        let label = if finding.is_empty() {
            measure.label.into()
        } else {
            format!("{}: {}", capitalised(&meaning.1), measure.label)
        };
        Some(Row { label, meaning, is_harm, score, former, gain, standing })
    }

    fn standing(self, gain: &Score, measure: &Measure, is_harm: bool) -> Standing {
        let sign = if measure.more_is_better { 1.0 } else { -1.0 };
        let (loss, ends) = (-sign * gain.value, gain.interval.map(|end| sign * end));
        let has_enough = gain.count.min(self.patients) >= ENOUGH_CASES;
        // Within rounding, so that 2 of 20 is a tenth.
        let is_in_doubt = is_harm && loss * gain.count as f64 >= DOUBT.0 && loss >= DOUBT.1 - 1e-9;
        match ends {
            [one, other] if has_enough && one < 0.0 && other < 0.0 => Standing::Worse,
            [one, other] if has_enough && one > 0.0 && other > 0.0 => Standing::Better,
            _ if is_in_doubt => Standing::InDoubt,
            _ if has_enough => Standing::Undecided,
            _ => Standing::TooFew,
        }
    }
}

/// A model that says opacity has not lost consolidation.
fn is_among(finding: &str, known: &[String]) -> bool {
    let on_film = |name: &str| name.parse().ok().map(Finding::on_film);
    known.iter().any(|other| other == finding || on_film(other).is_some_and(|it| Some(it) == on_film(finding)))
}

pub fn in_words(finding: &str) -> String {
    finding.replace('_', " ")
}

pub fn capitalised(words: &str) -> String {
    let mut letters = words.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// `share` of `count`. A mean over seeds need not be whole.
pub(crate) fn cases(share: f64, count: usize) -> String {
    format!("{}", (10.0 * share * count as f64).round() / 10.0)
}
