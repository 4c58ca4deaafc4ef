//! People whom only the text names, and whose names are also words of reports, as Long, White and Small are. Such a word
//! goes where the words around it, or its capital, show that it is a name.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::text::ORDINARY;
use super::unknown::{WORDS, group_of, has_learned_ending, is_capitalised, may_stay};

/// Those of the report reader's terms that are also surnames. No other term is taken for one without a title.
const SURNAMES: &str = "arch base bone bones button chamber dry field fields \
                        fine frank free fresh gross hard hickman high hole koch large last little long low \
                        lung main major marker mass may minor more new pace pick port \
                        post quinton real ryle sharp short small staples stern still \
                        swan wall wedge well white wire";
/// These are named after a person, and are nobody's name where they stand as things.
const EPONYMS: &str = "bochdalek chilaiditi dobhoff fleischner ganz ghon hampton kerley morgagni pancoast schmorl \
                       westermark";
/// Enough bytes on each side of a word for any cue.
const CONTEXT: usize = 48;

fn pattern(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// A title, any initials, and one or two capitalised words. In "told the Dr. Small effusion" there is no name.
static TITLED: LazyLock<Regex> = LazyLock::new(|| {
    let word = r"\p{Lu}[\p{L}\p{M}'’-]+";
    let title = r"(?:(?:Drs?|DR|Mr|Mrs|MRS|Ms|Mx|Prof|PROF)\.?|Miss|Doctor|Professor|Nurse|Sister)";
    pattern(&format!(r"(\b(?i:the|a) )?\b{title}(?: |\b)(?:\p{{Lu}}\.? )*({word})(?: ({word}))?"))
});

/// What the name of a person follows.
static BEFORE_A_PERSON: LazyLock<Regex> = LazyLock::new(|| {
    let cues = [
        r"(?:dr|mr|mrs|ms|prof)\.?|miss|doctor|nurse|sister|rn|surname|named",
        r"d/w|told|informed|notified|paged|bleeped|called|(?:tele)?phoned|thanks?(?: you)?,?",
        r"(?:discuss(?:ed|ion)|reviewed|spoke|spoken|agreed?)(?: \w+){0,3} with",
        r"(?:communicated|conveyed|relayed|reported|(?:tele)?phoned|called|spoke|spoken|told|given)(?: \w+){0,3} to",
        r"(?:signed|dictated|read|reported|reviewed|referred|requested|ordered|approved|verified|acknowledged) by:?",
        r"(?:attending|resident|radiologist|consultant|registrar|referrer|physician|signed|name|cc):",
    ];
    pattern(&format!(r"(?i)(?:^|[^\w])(the |a )?(?:{})(?: \p{{L}}\.)* $", cues.join("|")))
});

/// What only a person is said to be or do.
static AFTER_A_PERSON: LazyLock<Regex> = LazyLock::new(|| {
    let told = "(?:was|is|has been) (?:told|informed|notified|paged|called|aware)";
    let does = "agrees|agreed|asked|asks|said|says|acknowledged|aware|informed|notified";
    pattern(&format!(r"^(?:(?i: {told}| (?:{does})|['’]s| et al)|,? (?:MD|M\.D|RN|NP|FRCR|PhD))\b"))
});

/// Nothing follows that the word could describe, as "effusion" does in "Small effusion".
static STANDS_ALONE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(?: *(?:$|[.,;()\r\n])| (?:at|on|by|of|in|who|that|about|regarding|re|from|via|and|today|was|has)\b)",
    )
});

/// "J. Long", but not "hepatitis B. Long".
static AFTER_AN_INITIAL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^|[\n.,:;(] ?|\b(?:by|with|to|and|per|from) )(?:\p{Lu}\. ?)+$"));

/// In any language, and whatever the word.
pub(super) fn titled(text: &str) -> Vec<Range<usize>> {
    let mut names = Vec::new();
    for found in TITLED.captures_iter(text).filter(|found| found.get(1).is_none()) {
        let is_name = |word: &regex::Match| {
            let word = word.as_str().to_lowercase();
            !ORDINARY.contains(&word.as_str()) && (is_listed(SURNAMES, &word) || !language::is_clinical(&word))
        };
        names.extend([2, 3].into_iter().map_while(|group| found.get(group).filter(is_name)).map(|it| it.range()));
    }
    names
}

pub(super) fn untitled(text: &str) -> Vec<Range<usize>> {
    WORDS.find_iter(text).map(|word| word.range()).filter(|word| is_name(text, word)).collect()
}

fn is_name(text: &str, at: &Range<usize>) -> bool {
    let (written, word) = (&text[at.clone()], text[at.clone()].to_lowercase());
    let (is_surname, group) = (is_listed(SURNAMES, &word), group_of(&word).unwrap_or_default());
    let is_no_name = word.len() < 3
        || group.starts_with("Grammar")
        || group.starts_with("Shorthand")
        || word.len() > 6 && has_learned_ending(&word)
        || ORDINARY.contains(&word.as_str())
        || language::is_term(&word);
    if is_no_name && !is_surname {
        return false;
    }
    let before = &text[text.floor_char_boundary(at.start.saturating_sub(CONTEXT))..at.start];
    let after = &text[at.end..text.floor_char_boundary(at.end + CONTEXT)];
    let stands_alone = STANDS_ALONE.is_match(after);

    let is_role = group.starts_with("People") || word.ends_with("ly") || word.ends_with("ed");
    let is_introduced = || BEFORE_A_PERSON.captures(before).is_some_and(|cue| cue.get(1).is_none());
    if !is_role && (stands_alone && is_introduced() || AFTER_A_PERSON.is_match(after)) {
        return true;
    }
    if !is_capitalised(written) || is_listed(EPONYMS, &word) || after.starts_with(':') {
        return false;
    }
    let next = after.strip_prefix(',').unwrap_or(after).strip_prefix(' ').and_then(|rest| WORDS.find(rest));
    let next = next.filter(|next| next.start() == 0).map(|next| next.as_str());
    let describes_a_term = after.starts_with('-') || !stands_alone && next.is_some_and(is_term_of_content);
    let previous = before.strip_suffix(' ').and_then(|it| it.trim_end_matches(',').rsplit([' ', '\n']).next());
    let is_within_a_sentence = previous.is_some_and(|it| !it.is_empty() && it.chars().all(char::is_lowercase));
    let leads_a_name = next.is_some_and(|next| is_capitalised(next) && !may_stay(next));
    !describes_a_term
        && (is_within_a_sentence
            || stands_alone && AFTER_AN_INITIAL.is_match(before)
            || leads_a_name && (after.starts_with(',') || is_surname && !language::is_clinical(&word)))
}

fn is_term_of_content(word: &str) -> bool {
    let word = word.to_lowercase();
    language::is_term(&word) && group_of(&word) != Some("Grammar")
}

fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}
