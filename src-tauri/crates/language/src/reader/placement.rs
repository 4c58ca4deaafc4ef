//! Follows each tube from sentence to sentence, and states a malposition where the words put it in the wrong place.

use clinical::Finding;

use super::{Phrase, Sentence};
use crate::terms::{Grammar, Joint, Meaning, Placement, Tag};
use crate::{Certainty, Statement};

/// "Needs resiting" speaks of a tube that was named at most this many sentences before.
const MEMORY: usize = 6;
/// "Not" or "previously" takes back a position that follows within this many words.
const NEGATION_REACH: usize = 5;

#[derive(Default)]
pub(super) struct Tubes {
    /// The device that was named last, and how many sentences ago.
    last: Option<(Statement, usize)>,
}

impl Tubes {
    pub fn misplaced(&mut self, sentence: &Sentence, phrases: &[Phrase], statements: &[Statement]) -> Vec<Statement> {
        self.last = self.last.take().map(|(tube, age)| (tube, age + 1)).filter(|(_, age)| *age <= MEMORY);
        let (mut misplaced, mut verdict) = (Vec::new(), None::<(Placement, Statement)>);
        // Where a tube lies is said with its name or its tip. Other findings have places too.
        let mut is_about_tube = false;
        for phrase in phrases {
            let span = sentence.span(&phrase.tokens);
            let named = sentence.subjects(phrase).into_iter().map(|(finding, _)| finding).next();
            let is_named =
                |it: &&Statement| Some(it.finding) == named && it.span.start < span.end && span.start < it.span.end;
            is_about_tube = named.map_or(is_about_tube && phrase.joint != Joint::End, Finding::is_device)
                || sentence.has(Grammar::Tip, &phrase.tokens) && named.is_none();
            if let Some(device) = named.filter(|finding| finding.is_device()) {
                // "The tube" is the one that was named before.
                let known = self
                    .last
                    .take()
                    .map(|(tube, _)| tube.finding)
                    .filter(|known| known.is_a(device) && device != Finding::SupportDevice);
                let own = statements.iter().find(is_named).filter(|it| it.affirms());
                self.last = own.map(|own| (Statement { finding: known.unwrap_or(device), ..own.clone() }, 0));
                misplaced.extend(verdict.take_if(|_| known.is_none()));
            }
            let Some((tube, _)) = &self.last else { continue };
            for mark in sentence.marks_in(&phrase.tokens) {
                let Tag::Position(devices, placement) = mark.tag else { continue };
                let is_denied = sentence.has(
                    Grammar::Negation,
                    &(phrase.tokens.start.max(mark.tokens.start.saturating_sub(NEGATION_REACH))..mark.tokens.start),
                ) || sentence
                    .tags(&(mark.tokens.end..phrase.tokens.end))
                    .any(|tag| matches!(tag, Tag::Cue(Meaning::Gone | Meaning::Improved, _)))
                    || phrase.cue.is_some_and(|cue| {
                        cue.meaning != Meaning::Possible
                            && cue.at < mark.tokens.start
                            && (cue.at >= phrase.tokens.start || phrase.joint == Joint::Or)
                    });
                let counts = devices.iter().any(|&device| tube.finding.is_a(device))
                    && !is_denied
                    && (is_about_tube || *placement == Placement::Wrong && named.is_none())
                    && verdict.as_ref().is_none_or(|(earlier, _)| *earlier != Placement::Wrong);
                if counts {
                    let (finding, certainty, change) = (Finding::Malposition, Certainty::Present, None);
                    let (span, sentence) = (span.clone(), sentence.span(&(0..sentence.tokens.len())));
                    let qualifiers = Vec::new();
                    verdict = Some((
                        *placement,
                        Statement {
                            finding,
                            certainty,
                            change,
                            side: None,
                            span,
                            sentence,
                            qualifiers,
                            ..tube.clone()
                        },
                    ));
                }
            }
        }
        let verdicts = misplaced.into_iter().chain(verdict);
        verdicts.filter(|(placement, _)| *placement != Placement::Good).map(|(_, statement)| statement).collect()
    }
}
