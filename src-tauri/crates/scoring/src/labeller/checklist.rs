//! Rewrites the items of a checklist or a template, such as "Pneumothorax: No", as the prose that they mean.

use std::sync::LazyLock;

use regex::Regex;

use super::vocabulary::{CUES, MENTIONS, compile, mentions_any};

struct Forms {
    /// Between two items on one line, with the second one's heading.
    next_item: Regex,
    /// Between a heading and its answer.
    mark: Regex,
    unticked: Regex,
    /// Headings over what is known of the patient, which is no claim about the image.
    background: Regex,
    /// An answer that does nothing but deny. `place` says where.
    denial: Regex,
    /// An answer that says no more than that the place is normal.
    all_clear: Regex,
    unanswered: Regex,
}

static FORMS: LazyLock<Forms> = LazyLock::new(|| Forms {
    next_item: compile(
        r"(?:[,;|]|: ?(?:no|none|yes|absent|present)) (?<heading>[a-z][a-z /]{2,30}:)| (?<section>(?:findings?|impression):)",
    ),
    mark: compile(r":(?: |$)|:\b(?<word>[a-z])|[?=]|\.{3,}| (?u:[-–—]) "),
    unticked: compile(r"^(?:[-*] )?(?:\[ ?\]|\( \)|(?u:☐))"),
    background: compile(r"^(?:clinical \w+|indications?|history|reason(?: for \w+)?|question)$"),
    denial: compile(concat!(
        r"^(?:no|n|none|nil|neg|negative|absent|normal|clear|not)(?: evidence| sign)?(?: is)?",
        r"(?: seen| identified| present| visible| visualized| evident| detected| significant)?",
        r"(?<place>(?: on the)? (?:left|right|bilaterally))?$"
    )),
    all_clear: compile(
        r"^(?:(?:the|both) )?(?:(?:lungs|lung fields|pleural spaces) )?(?:are |is )?(?:clear|normal|unremarkable)$",
    ),
    unanswered: compile(r"^(?:|n/?a|not (?:assessed|evaluated|applicable)|\[(?u:.*)\]|_+|yes ?/ ?no)$"),
});

/// `sentence` is in lower case, with single spaces. One that is no such item comes back as it is.
pub(super) fn as_prose(sentence: &str) -> Vec<String> {
    let (mut prose, mut start) = (Vec::new(), 0);
    while let Some(heading) =
        FORMS.next_item.captures_at(sentence, start).and_then(|found| found.name("heading").or(found.name("section")))
    {
        let (item, rest) = (&sentence[start..heading.start()], heading.start());
        // "Effusion, edema: no" is one item, and "Large effusion, edema: no" two.
        if !item.contains(':') && mentions_any(heading.as_str()) && !CUES.claim_opening.is_match(item) {
            break;
        }
        prose.extend(item_as_prose(item));
        start = rest;
    }
    prose.extend(item_as_prose(&sentence[start..]));
    prose
}

fn item_as_prose(item: &str) -> Vec<String> {
    let bare = |text: &str| text.trim_matches([' ', '.', ',', ';', '|', '-', '*']).to_owned();
    let split = |mark: regex::Captures| {
        let whole = mark.get_match();
        (
            bare(&item[..whole.start()]),
            bare(&item[mark.name("word").map_or(whole.end(), |word| word.start())..]),
            whole.as_str().starts_with(':'),
        )
    };
    let splits: Vec<_> = FORMS.mark.captures_iter(item).take(4).map(split).collect();
    if FORMS.unticked.is_match(item) || splits.first().is_some_and(|(heading, ..)| FORMS.background.is_match(heading)) {
        return Vec::new();
    }
    let Some((heading, answer, by_colon)) = splits.into_iter().next_back() else { return vec![item.to_owned()] };
    let heading = heading.replace(':', "");
    if !mentions_any(&heading) {
        return vec![if by_colon { format!("{heading} {answer}") } else { item.to_owned() }];
    }
    let denial = |part: &str| {
        let place = FORMS.denial.captures(part.trim())?.name("place").map_or("", |place| place.as_str());
        Some(format!("no {heading}{place}"))
    };
    if answer.split([',', ';']).any(|part| denial(part).is_some()) {
        let read = |part: &str| denial(part).unwrap_or_else(|| answered(&heading, part));
        return answer.split([',', ';']).map(read).collect();
    }
    match by_colon {
        true if FORMS.unanswered.is_match(&answer) => Vec::new(),
        true => vec![answered(&heading, &answer)],
        false => vec![item.to_owned()],
    }
}

/// An answer that names one of its heading's findings speaks for itself, and the heading is only its topic.
fn answered(heading: &str, answer: &str) -> String {
    let is_named_again = MENTIONS.iter().any(|(_, pattern)| pattern.is_match(heading) && pattern.is_match(answer));
    if is_named_again {
        let sides = [&CUES.left, &CUES.right].into_iter().filter_map(|cue| cue.find(heading)).map(|side| side.as_str());
        [answer].into_iter().chain(sides).collect::<Vec<_>>().join(" ")
    } else if FORMS.all_clear.is_match(answer) {
        format!("no {heading}")
    } else {
        format!("{heading} {answer}")
    }
}
