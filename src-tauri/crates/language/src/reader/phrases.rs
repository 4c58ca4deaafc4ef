//! Cuts a sentence into phrases that each name one finding at most, and carries cues forward along its lists.

use std::ops::Range;

use super::Sentence;
use crate::terms::{Grammar, Joint, Meaning, Stands, Tag};

pub(crate) struct Phrase {
    /// What joins it to the phrase before. Where dictation has left out the punctuation, a comma is supplied.
    pub joint: Joint,
    /// With the joint's words, after which `body` begins.
    pub tokens: Range<usize>,
    pub body: usize,
    pub subject: Option<Range<usize>>,
    /// The cue that stands before its subject, in this phrase or at the head of its list.
    pub cue: Option<Cue>,
}

#[derive(Clone, Copy)]
pub(crate) struct Cue {
    pub meaning: Meaning,
    pub at: usize,
}

impl Phrase {
    pub fn affirms(&self) -> bool {
        self.cue.is_none_or(|cue| cue.meaning == Meaning::Possible)
    }

    /// The tokens from its subject's first on.
    pub fn rest(&self) -> Range<usize> {
        self.subject.as_ref().map_or(self.body, |subject| subject.start)..self.tokens.end
    }

    /// Whether it begins with an article, a side, an extent or a change, as a claim does and an item of a list does not.
    pub fn has_opening(&self, sentence: &Sentence) -> bool {
        opens(sentence, self.body)
    }
}

fn opens(sentence: &Sentence, at: usize) -> bool {
    sentence.tags(&(at..at + 1)).any(|tag| match *tag {
        Tag::Side(_) | Tag::Extent(_) | Tag::Grammar(Grammar::Opening | Grammar::Structure) => true,
        Tag::Cue(meaning, stands) => stands != Stands::After && meaning != Meaning::Absent,
        _ => false,
    })
}

pub(super) fn phrases(sentence: &Sentence) -> Vec<Phrase> {
    let mut phrases = cut(sentence);
    let mut reaching = None::<Cue>;
    for index in 0..phrases.len() {
        let inherited = reaching.filter(|cue| reaches(sentence, *cue, &phrases[index - 1..]));
        let phrase = &mut phrases[index];
        let cues = |tokens: Range<usize>| {
            let cues = sentence.cues(&tokens, Stands::Before).filter(|(meaning, _)| !meaning.is_change());
            cues.map(|(meaning, tokens)| Cue { meaning, at: tokens.start })
        };
        let subject_end = phrase.subject.as_ref().map_or(phrase.tokens.end, |subject| subject.end);
        let before = inherited.into_iter().chain(cues(phrase.tokens.start..subject_end));
        let is_spared = |cue: &Cue| {
            matches!(cue.meaning, Meaning::Absent | Meaning::Unasserted) && is_presupposed(sentence, phrase, cue.at)
        };
        phrase.cue = before.filter(|cue| !is_spared(cue)).min_by_key(|cue| cue.meaning);
        // "The opacity does not represent pneumonia".
        let trailing = cues(subject_end..phrase.tokens.end).last();
        let cue = phrase.cue;
        reaching = trailing.filter(|_| phrases.get(index + 1).is_some_and(|next| next.joint == Joint::Cause)).or(cue);
    }
    phrases
}

/// "No shift from the pneumothorax" denies only the shift, unlike "no sign of the pneumothorax".
fn is_presupposed(sentence: &Sentence, phrase: &Phrase, cue: usize) -> bool {
    let own =
        (phrase.body.max(cue)..phrase.rest().start).rev().take_while(|&at| !sentence.is(Grammar::Preposition, at));
    let is_light = |at| sentence.covers(at, |tag| matches!(tag, Tag::Grammar(Grammar::Light) | Tag::Cue(..)));
    let article = own.filter(|_| phrase.joint != Joint::Or).find(|&at| sentence.tokens[at].word == "the");
    article.is_some_and(|article| !(cue..article).all(is_light))
}

/// Whether a cue that holds for the first of `phrases` holds for the second too.
fn reaches(sentence: &Sentence, cue: Cue, phrases: &[Phrase]) -> bool {
    let [before, phrase, later @ ..] = phrases else { return false };
    let has_verb = |phrase: &Phrase| sentence.has(Grammar::Verb, &phrase.tokens);
    let is_device = |phrase: &Phrase| sentence.subjects(phrase).iter().any(|(finding, _)| !finding.is_disease());
    let is_own_claim = has_verb(before) && has_verb(phrase) && before.subject.is_some()
        || phrase.joint != Joint::Or && phrase.subject.is_some() && sentence.change(&phrase.rest()).is_some();
    // In "no consolidation, large effusion or pneumothorax", the denial runs to the end of the list.
    let items = later.iter().take_while(|next| next.joint >= Joint::Or && !has_verb(phrase));
    let is_in_list = items.clone().any(|next| next.joint == Joint::Or);
    let is_normal = |phrase: &Phrase| sentence.subjects(phrase).iter().any(|(_, basis)| *basis != crate::Basis::Named);
    // What is given a side, a size or a hedge is there to be described.
    let describes = |tag: &Tag| matches!(tag, Tag::Side(_) | Tag::Extent(_) | Tag::Cue(Meaning::Possible, _));
    let is_particular = sentence.tags(&phrase.tokens).any(describes);
    let is_bare_cue = before.subject.is_none()
        && sentence.marks_in(&(cue.at..cue.at + 1)).iter().any(|it| it.tokens.end == before.tokens.end);
    match (cue.meaning, phrase.joint) {
        (_, Joint::End) => false,
        (Meaning::Absent, Joint::Cause) => sentence.tokens[phrase.tokens.start].word != ",",
        (Meaning::Background, _) | (_, Joint::Cause) => true,
        // "No post-biopsy pneumothorax", but not "Pneumothorax: no, effusion: yes".
        (_, joint) if is_bare_cue => joint != Joint::Comma && (before.joint != Joint::Colon || joint == Joint::Aside),
        // "Neither view shows a pneumothorax".
        (Meaning::Absent, Joint::Aside) => before.subject.is_none() && sentence.is(Grammar::Verb, phrase.tokens.start),
        (_, Joint::Colon | Joint::Aside) => false,
        (Meaning::Unasserted, Joint::Or) => true,
        (Meaning::Unasserted, Joint::Comma) if sentence.tokens.get(phrase.body).is_some_and(|it| it.word == "?") => {
            true
        }
        _ if is_own_claim || is_normal(phrase) => false,
        (_, Joint::Or) => true,
        _ if is_normal(before) => false,
        (Meaning::Gone, Joint::And) => !has_verb(phrase) && sentence.change(&phrase.tokens).is_none(),
        _ => is_in_list || !phrase.has_opening(sentence) && !is_particular && (is_device(before) || !is_device(phrase)),
    }
}

fn cut(sentence: &Sentence) -> Vec<Phrase> {
    let mut phrases = vec![Phrase { joint: Joint::End, tokens: 0..0, body: 0, subject: None, cue: None }];
    let (mut whole_until, mut after_heading) = (0, false);
    for at in 0..sentence.tokens.len() {
        let marks = sentence.marks_in(&(at..at + 1));
        let subject = marks.iter().find(|mark| matches!(mark.tag, Tag::Subject(..))).map(|mark| mark.tokens.clone());
        // A tip stands for a catheter only where no device has been named.
        let names_a_device =
            || phrases.iter().any(|phrase| sentence.subjects(phrase).iter().any(|it| it.0.is_device()));
        let subject = subject.filter(|_| !(sentence.is(Grammar::Tip, at) && names_a_device()));
        let written = marks
            .iter()
            .find_map(|it| if let Tag::Joint(joint) = it.tag { Some((*joint, it.tokens.end)) } else { None });
        let last = phrases.len() - 1;
        // "Pneumothorax? No."
        let is_asked =
            sentence.tokens[at].word == "?" && at + 1 < sentence.tokens.len() && phrases[last].subject.is_some();
        let written = written.or(is_asked.then_some((Joint::Colon, at + 1))).filter(|_| at >= whole_until);
        let is_heading = |subject: &Range<usize>| sentence.tokens.get(subject.end).is_some_and(|next| next.word == ":");
        let mut start = |joint, from: usize, body| match &mut phrases[last] {
            // Joints in a row are one.
            open if open.body >= from && open.subject.is_none() => {
                (open.joint, open.body) = (open.joint.min(joint), body)
            }
            open => {
                open.tokens.end = from;
                phrases.push(Phrase { joint, tokens: from..at, body, subject: None, cue: None });
            }
        };
        match (written, &subject) {
            (Some((joint, end)), _) => {
                after_heading |= joint == Joint::Colon;
                // "No" begins its phrase, and is not only a joint.
                let is_denial = marks
                    .iter()
                    .any(|it| matches!(it.tag, Tag::Cue(Meaning::Absent | Meaning::Gone | Meaning::Unchanged, _)));
                start(joint, at, if is_denial { at } else { end });
            }
            (None, Some(subject)) if after_heading && is_heading(subject) && sentence.is(Grammar::No, at - 1) => {
                start(Joint::End, at, at)
            }
            _ => {}
        }
        let open = &phrases[phrases.len() - 1];
        if let Some((joint, from)) =
            supplied(sentence, open, at, subject.is_some()).filter(|_| at >= whole_until || subject.is_some())
        {
            phrases.last_mut().into_iter().for_each(|open| open.tokens.end = from);
            phrases.push(Phrase { joint, tokens: from..at, body: from, subject: None, cue: None });
        }
        if let Some(open) = phrases.last_mut() {
            (open.tokens.end, open.subject) = (at + 1, subject.or(open.subject.take()));
        }
        let wholes =
            marks.iter().filter(|it| matches!(it.tag, Tag::Subject(..) | Tag::Cue(..) | Tag::Side(_) | Tag::Joint(_)));
        whole_until = wholes.map(|mark| mark.tokens.end).fold(whole_until, usize::max);
    }
    phrases
}

/// The joint that the words imply at or before `at`, and its place.
fn supplied(sentence: &Sentence, open: &Phrase, at: usize, is_subject: bool) -> Option<(Joint, usize)> {
    let ends_on = |part| {
        sentence.marks_in(&(open.body..at)).iter().any(|it| it.tokens.end == at && *it.tag == Tag::Grammar(part))
    };
    let after_subject = open.subject.as_ref().is_some_and(|subject| subject.end == at);
    let is_denied =
        sentence.cues(&(open.tokens.start..at), Stands::Before).any(|(meaning, _)| meaning <= Meaning::Absent);
    // "No visible pneumothorax", and "an unchanged left effusion".
    let is_unfinished = is_denied && !sentence.has(Grammar::Verb, &(open.body..at));
    let is_attribute =
        open.subject.is_none() && (at <= open.body + 1 || is_unfinished || sentence.change(&(at - 1..at)).is_some());
    let ends_on_cue = sentence
        .marks_in(&(open.body..at))
        .iter()
        .any(|it| it.tokens.end == at && matches!(it.tag, Tag::Cue(Meaning::Gone, Stands::After)));
    let is_closed = after_subject || ends_on_cue || ends_on(Grammar::Predicate) && !is_attribute;
    // "Effusion resolved mild atelectasis", but "no pneumothorax unchanged effusion".
    let is_adjective = sentence.tags(&(at..at + 2)).any(|tag| matches!(tag, Tag::Subject(..)));
    if after_subject && !is_denied && !is_adjective && sentence.is(Grammar::Predicate, at) {
        return None;
    }
    if opens(sentence, at) && (is_closed || ends_on(Grammar::Place) && open.subject.is_some())
        || is_subject && is_closed
    {
        return Some((Joint::Comma, at));
    }
    // "No pneumothorax around the drain" denies no drain.
    let earlier = open.subject.as_ref().filter(|_| is_subject)?;
    let preposition = (earlier.end..at).rfind(|&between| sentence.is(Grammar::Preposition, between));
    if let Some((_, cue)) =
        sentence.cues(&(earlier.end..at), Stands::Before).filter(|it| it.0 == Meaning::Absent).last()
    {
        return Some((Joint::Aside, cue.start));
    }
    // "No findings of pneumonia".
    if sentence.tokens[earlier.end].word == "of" && !sentence.has(Grammar::Opening, &(earlier.end..at)) {
        return Some((Joint::Or, earlier.end));
    }
    let is_object = |&from: &usize| !sentence.has(Grammar::Place, &(from..at)) || sentence.is(Grammar::Place, at - 1);
    // In "fracture of L1 right basal consolidation", the side is the consolidation's.
    let describes =
        |&word: &usize| sentence.covers(word, |tag| matches!(tag, Tag::Side(_) | Tag::Zone(_) | Tag::Extent(_)));
    let is_free =
        |&word: &usize| !sentence.is(Grammar::Preposition, word - 1) && !sentence.is(Grammar::Opening, word - 1);
    let own = (earlier.end..at).rev().take_while(describes).last().filter(is_free);
    Some(
        own.map(|from| (Joint::Comma, from))
            .or(preposition.filter(is_object).map(|from| (Joint::Aside, from)))
            .unwrap_or((Joint::Comma, at)),
    )
}
