//! Gathers what the phrases around a finding say of it.

use std::ops::Range;

use clinical::{Change, Extent, Finding, Kind, Side, Zone, Zones};

use super::{Phrase, Sentence};
use crate::terms::{Grammar, Joint, Meaning, Qualifier, Stands, Tag};
use crate::{Basis, Certainty, Statement};

/// A phrase that names a finding, with those that go on about it.
#[derive(Clone)]
struct Mention<'a> {
    phrase: &'a Phrase,
    subjects: Vec<(Finding, Basis)>,
    tokens: Range<usize>,
    /// The cue that follows the finding: "is not seen".
    cue: Option<Meaning>,
    traits: Traits,
    /// Nothing is said of it after its name, so it may share what is said of the next item of its list.
    is_bare: bool,
}

#[derive(Clone, Default)]
struct Traits {
    side: Option<Side>,
    zones: Vec<Zone>,
    extent: Option<Extent>,
    change: Option<Meaning>,
    qualifiers: Vec<(Qualifier, usize)>,
}

impl Traits {
    fn of(sentence: &Sentence, tokens: &Range<usize>) -> Traits {
        let mut traits = Traits { side: sentence.side(tokens), change: sentence.change(tokens), ..Traits::default() };
        for mark in sentence.marks_in(tokens) {
            match *mark.tag {
                Tag::Zone(zone) => traits.zones.push(zone),
                Tag::Extent(extent) => traits.extent = traits.extent.max(Some(extent)),
                Tag::Qualifier(qualifier) => traits.qualifiers.push((qualifier, mark.rule)),
                _ => {}
            }
        }
        traits
    }

    /// Takes from `other` what it lacks. Sides that are `listed` add up.
    fn fill(&mut self, other: Traits, listed: bool) {
        self.side =
            self.side.into_iter().chain(other.side.filter(|_| listed || self.side.is_none())).reduce(Side::joined);
        self.zones.extend(other.zones.into_iter().filter(|_| listed || self.zones.is_empty()).collect::<Vec<_>>());
        self.extent = self.extent.or(other.extent);
        self.change = self.change.filter(|&own| own != Meaning::Persisting).or(other.change).or(self.change);
        self.qualifiers.extend(other.qualifiers);
    }
}

pub(super) fn statements(sentence: &Sentence, phrases: &[Phrase]) -> Vec<Statement> {
    let (mut mentions, mut lent, mut is_open) = (Vec::<Mention>::new(), None::<(Traits, usize)>, false);
    for (index, phrase) in phrases.iter().enumerate() {
        let next = phrases.get(index + 1);
        if phrase.joint == Joint::End {
            (lent, is_open) = (None, false);
        }
        if phrase.subject.is_some() {
            let mut mention = Mention::of(sentence, phrase);
            if let Some((traits, start)) = lent.take() {
                mention.traits.fill(traits, matches!(phrase.joint, Joint::And | Joint::Or));
                mention.tokens.start = if phrase.joint >= Joint::Or { start } else { mention.tokens.start };
            }
            // "The left lung is clear, with no effusion".
            let is_normal = |it: &&Mention| is_open && it.subjects.iter().all(|(_, basis)| *basis == Basis::NormalPart);
            let normal_side = mentions.last().filter(is_normal).and_then(|it| it.traits.side);
            let goes_on = !phrase.affirms() && phrase.joint == Joint::Aside && phrase.body > phrase.tokens.start;
            mention.traits.side = mention.traits.side.or(normal_side.filter(|_| goes_on));
            if phrase.joint == Joint::Colon && is_open && phrases[index - 1].subject.is_some() {
                mention.answer(&mut mentions);
            }
            mentions.push(mention);
            is_open = true;
            continue;
        }
        let is_answer = phrase.joint == Joint::Colon && is_open && phrases[index - 1].subject.is_some();
        let denies =
            |mark: &&crate::terms::Mark| *mark.tag == Tag::Grammar(Grammar::No) && mark.tokens.end >= phrase.tokens.end;
        let is_denial = is_answer
            && sentence.marks_in(&phrase.tokens).iter().any(|mark| denies(&mark) && mark.tokens.start <= phrase.body);
        // "Right and left effusions", and "tension: no".
        let leads_on = next.is_some_and(|next| match next.joint {
            Joint::Colon => true,
            Joint::Or if !phrase.affirms() && next.subject.is_some() => true,
            Joint::And | Joint::Or => next.subject.is_some() && is_adjectives(sentence, phrase),
            _ => false,
        });
        match mentions.last_mut().filter(|_| is_open && !leads_on) {
            _ if sentence.has(Grammar::Structure, &phrase.tokens) && !is_denial && !is_predicate(sentence, phrase) => {
                (lent, is_open) =
                    (None, is_open && !sentence.has(Grammar::Verb, &phrase.tokens) && phrase.joint != Joint::Comma);
            }
            Some(last) => {
                let another = last.go_on(sentence, phrase, is_denial);
                mentions.extend(another);
            }
            None if sentence.is_about_normality(phrase)
                || sentence.has(Grammar::Predicate, &phrase.tokens) && sentence.side(&phrase.tokens).is_some() =>
            {
                lent = None
            }
            None => {
                let mut traits = Traits::of(sentence, &phrase.tokens);
                let earlier = lent.take().map_or(phrase.body, |(earlier, start)| (traits.fill(earlier, true), start).1);
                // "No shift, small effusion" lends nothing, and "no new or larger effusion" its words.
                lent = (phrase.affirms() || leads_on || next.is_some_and(|next| next.joint == Joint::Or))
                    .then_some((traits, earlier));
            }
        }
    }
    share(sentence, &mut mentions);
    mentions.iter().flat_map(|mention| mention.statements(sentence)).collect()
}

fn is_adjectives(sentence: &Sentence, phrase: &Phrase) -> bool {
    let parts = [Grammar::Verb, Grammar::Preposition, Grammar::Place];
    !parts.into_iter().any(|part| sentence.has(part, &phrase.tokens))
        && (sentence.side(&phrase.tokens).is_some() || sentence.change(&phrase.tokens).is_none())
        && sentence.cues(&phrase.tokens, Stands::After).all(|(meaning, _)| meaning.is_change())
}

/// Whether a phrase with no subject holds a cue that speaks of the finding before it, as in ", which has resolved",
/// and not of something of its own, as in "with increased markings".
fn is_predicate(sentence: &Sentence, phrase: &Phrase) -> bool {
    let is_light = |at: usize| {
        !sentence.tokens[at].is_word()
            || sentence.covers(at, |tag| {
                matches!(tag, Tag::Grammar(Grammar::Light) | Tag::Cue(..) | Tag::Side(_) | Tag::Extent(_))
            })
    };
    sentence.cues(&phrase.tokens, Stands::After).any(|(_, cue)| {
        let mut later = (cue.end..phrase.tokens.end).take_while(|&at| !sentence.is(Grammar::Preposition, at));
        (phrase.body..cue.start).all(is_light) && later.all(is_light)
    })
}

fn cue_after(sentence: &Sentence, tokens: &Range<usize>) -> Option<Meaning> {
    sentence.cues(tokens, Stands::After).map(|(meaning, _)| meaning).filter(|meaning| !meaning.is_change()).min()
}

impl<'a> Mention<'a> {
    fn of(sentence: &Sentence, phrase: &'a Phrase) -> Mention<'a> {
        let (subjects, name_end) = (sentence.subjects(phrase), phrase.subject.as_ref().map_or(0, |it| it.end));
        let (name, after) = (phrase.tokens.start..name_end, name_end..phrase.tokens.end);
        let mut traits = Traits::of(sentence, &phrase.tokens);
        // A device's later side is that of its tip.
        traits.side = sentence.side(&name).filter(|_| subjects.iter().any(|it| it.0.is_device())).or(traits.side);
        let cue = cue_after(sentence, &phrase.rest());
        let is_bare =
            cue.is_none() && sentence.change(&after).is_none() && !sentence.has(Grammar::Verb, &phrase.rest());
        Mention {
            phrase,
            subjects,
            tokens: phrase.body.min(phrase.rest().start)..phrase.tokens.end,
            cue,
            traits,
            is_bare,
        }
    }

    /// As the answer under a heading, it takes the heading's place: "Effusion/pneumothorax: small left effusion".
    fn answer(&mut self, earlier: &mut Vec<Mention<'a>>) {
        let items = earlier.iter().rev().take_while(|it| it.phrase.joint >= Joint::Or).count();
        let first = earlier.len().saturating_sub(items + 1);
        let is_akin = |&(one, _): &(Finding, Basis)| {
            self.subjects
                .iter()
                .any(|&(own, _)| own.on_film() == one.on_film() || own.is_device() && one.is_a(Finding::SupportDevice))
        };
        if !earlier[first..].iter().any(|heading| heading.is_bare && heading.subjects.iter().any(is_akin)) {
            return;
        }
        match self.subjects.iter().all(|(_, basis)| *basis == Basis::Named) {
            true => earlier.drain(first..).for_each(|heading| self.traits.fill(heading.traits, false)),
            false => earlier[first..].iter_mut().for_each(|heading| heading.cue = Some(Meaning::Absent)),
        }
    }

    /// Takes in a phrase with no subject. One about the other side is a statement of its own: ", none on the left".
    fn go_on(&mut self, sentence: &Sentence, phrase: &'a Phrase, is_denial: bool) -> Option<Mention<'a>> {
        // "The edema and the engorgement have resolved".
        let is_shared = self.is_bare && phrase.joint == Joint::And && sentence.has(Grammar::Plural, &phrase.tokens);
        let (mut traits, is_predicate) =
            (Traits::of(sentence, &phrase.tokens), is_shared || is_predicate(sentence, phrase));
        let cue = cue_after(sentence, &phrase.tokens).filter(|_| is_predicate).or(is_denial.then_some(Meaning::Absent));
        let is_disease = self.subjects.iter().all(|(finding, basis)| finding.is_disease() && *basis == Basis::Named);
        let is_other_side =
            traits.side.zip(self.traits.side).is_some_and(|(own, first)| own != first && own != Side::Both);
        let is_taken_up = is_disease && phrase.cue.is_none() && sentence.has(Grammar::Anaphor, &phrase.tokens);
        if is_taken_up || is_other_side && (is_predicate || is_disease && traits.extent.is_some() && phrase.affirms()) {
            return Some(Mention {
                phrase,
                tokens: self.tokens.start..phrase.tokens.end,
                cue,
                traits,
                is_bare: false,
                ..self.clone()
            });
        }
        // "Without tension" describes nothing.
        let is_description = is_predicate || is_denial || phrase.affirms() && phrase.joint != Joint::Cause;
        if is_description {
            traits.change = traits.change.filter(|_| is_predicate);
            // "No better, and in fact larger".
            self.traits.change.take_if(|_| traits.change == Some(Meaning::Worsened) && traits.side.is_none());
            traits.side = traits.side.filter(|_| is_disease || phrase.joint != Joint::Aside);
            self.traits.fill(traits, is_disease && phrase.joint == Joint::And);
        }
        (self.cue, self.tokens.end) = (self.cue.or(cue), phrase.tokens.end);
        self.is_bare &= !is_predicate && !is_denial;
        None
    }

    fn statements(&self, sentence: &Sentence) -> Vec<Statement> {
        let meaning = self.phrase.cue.map(|cue| cue.meaning).into_iter().chain(self.cue).min();
        let Some(certainty) = meaning.map_or(Some(Certainty::Present), Meaning::certainty) else { return Vec::new() };
        let Traits { side, zones, extent, change, mut qualifiers } = self.traits.clone();
        let is_excepted = sentence.has(Grammar::Exception, &(0..sentence.tokens.len()));
        qualifiers.extend(is_excepted.then_some((Qualifier::Excepting, usize::MAX)));
        let zone = zones.iter().min().zip(zones.iter().max()).and_then(|(&first, &last)| Zones::new(first, last));
        let (name, span) = (self.phrase.subject.clone().unwrap_or(self.tokens.clone()), sentence.span(&self.tokens));
        let (after, is_negated) =
            (name.end..self.tokens.end, sentence.has(Grammar::Negation, &(name.start + 1..name.end)));
        let is_known = |tag: &Tag| {
            matches!(tag, Tag::Cue(..) | Tag::Extent(_) | Tag::Grammar(Grammar::Predicate | Grammar::Locating))
        };
        let is_unclear = sentence.has(Grammar::Verb, &after) && !sentence.tags(&after).any(is_known);
        let statement = |&(finding, basis): &(Finding, Basis)| {
            let (certainty, basis) = match (basis, self.phrase.joint) {
                (Basis::Named, Joint::Cause) => (certainty, Basis::Cause),
                (Basis::Named, _) => (certainty, basis),
                // "The lungs are not clear" does not say what is in them.
                _ => (Some(Certainty::Absent).filter(|_| !is_negated)?, basis),
            };
            let change = match (certainty, change) {
                (Certainty::Gone, _) => Some(Change::Resolved),
                (Certainty::Absent, _) => None,
                (_, change) => change.and_then(|change| change.name().parse().ok()),
            };
            Some(Statement {
                finding,
                certainty,
                basis,
                side: side
                    .filter(|_| finding.has_side() || basis == Basis::NormalPart && finding != Finding::Cardiomegaly),
                zone,
                extent,
                change,
                millimetres: sentence.millimetres(&self.tokens),
                persists: self.traits.change.is_some_and(|change| change != Meaning::New),
                span: span.clone(),
                is_old: self
                    .phrase
                    .tokens
                    .clone()
                    .any(|at| sentence.covers(at, |tag| *tag == Tag::Qualifier(Qualifier::Old))),
                is_plural: sentence.tokens[name.end - 1].word.ends_with('s'),
                is_unclear,
                term: sentence.span(&name),
                sentence: sentence.span(&(0..sentence.tokens.len())),
                qualifiers: qualifiers.clone(),
            })
        };
        self.subjects.iter().filter_map(statement).collect()
    }
}

/// The items of a list share what is said after the last, and the side and change that stand before the first.
fn share(sentence: &Sentence, mentions: &mut [Mention]) {
    let adjoin = |one: &Mention, next: &Mention| {
        one.tokens.end == next.phrase.tokens.start || one.tokens.end + 1 >= next.tokens.start
    };
    let mut verb = None;
    for index in (1..mentions.len()).rev() {
        let [one, next] = &mut mentions[index - 1..=index] else { continue };
        let said = next.phrase.subject.as_ref().map_or(0, |name| name.end)..next.tokens.end;
        if sentence.has(Grammar::Verb, &said) {
            verb = Some(sentence.has(Grammar::Plural, &said));
        }
        let ends_on_name = one.phrase.subject.as_ref().is_some_and(|name| name.end == one.tokens.end);
        let is_shared = one.is_bare
            && adjoin(one, next)
            && match (next.phrase.joint, verb) {
                (Joint::Cause | Joint::Or, _) => true,
                (Joint::And | Joint::Comma, Some(is_plural)) => {
                    is_plural && !sentence.has(Grammar::Predicate, &one.tokens)
                }
                (Joint::And, None) => ends_on_name,
                (Joint::Comma, None) => {
                    ends_on_name
                        && !one.phrase.has_opening(sentence)
                        && !next.phrase.has_opening(sentence)
                        && next.phrase.body > next.phrase.tokens.start
                }
                _ => false,
            };
        if !is_shared {
            verb = None;
            continue;
        }
        one.cue = next.cue.filter(|&cue| next.phrase.joint != Joint::Cause || cue == Meaning::Gone);
        if sentence.change(&(next.phrase.tokens.start..said.start)).is_none() {
            one.traits.change = one.traits.change.or(next.traits.change);
        }
        if ends_on_name
            && sentence.side(&(next.tokens.start..said.start)).is_none()
            && next.subjects.iter().all(|it| it.0.is_disease())
        {
            one.traits.side = one.traits.side.or(next.traits.side);
        }
    }
    for index in 1..mentions.len() {
        let [one, next] = &mut mentions[index - 1..=index] else { continue };
        let is_disease =
            |mention: &Mention| mention.subjects.iter().all(|it| it.0.is_disease() && it.1 == Basis::Named);
        let is_listed = match next.phrase.joint {
            Joint::Cause => true,
            joint => {
                joint >= Joint::Or
                    && !next.phrase.has_opening(sentence)
                    && (joint != Joint::Comma || !next.phrase.affirms() || next.phrase.body == next.phrase.tokens.start)
            }
        };
        if is_listed
            && adjoin(one, next)
            && is_disease(one)
            && is_disease(next)
            && one.phrase.affirms() == next.phrase.affirms()
        {
            // In "no new effusion or pneumothorax" both are new, but in "no large effusion or pneumothorax" only one is large.
            let is_lasting = next.subjects.iter().all(|it| it.0.row().kind == Kind::Lasting);
            let is_kept =
                |(word, _): &(Qualifier, usize)| matches!(word, Qualifier::Excepting | Qualifier::Old) || is_lasting;
            let qualifiers = one.traits.qualifiers.iter().copied().filter(is_kept).collect();
            let change = one.traits.change.filter(|_| one.is_bare || next.phrase.joint == Joint::Cause);
            next.traits.fill(Traits { extent: None, qualifiers, change, ..one.traits.clone() }, false);
        }
    }
}
