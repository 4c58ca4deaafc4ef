//! What gives a person away by its form alone: dates, great ages, telephone numbers and addresses.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::text::REDACTED;

const DATE: &str = "[date]";
/// Enough of the text before a number to hold the word that says what it is.
const LOOK_BACK: usize = 24;

fn pattern(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

static DATES: LazyLock<Regex> = LazyLock::new(|| {
    let month = "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|\
                 oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)";
    let (day, year) = (r"\d{1,2}(?:st|nd|rd|th)?", r"(?:19|20|21|22)\d\d");
    let gap = r"[\s.,/-]{0,4}";
    let spellings = [
        format!(r"{year}[-/.]\d{{1,2}}[-/.]\d{{1,2}}(?:T[\d:]*\dZ?)?"),
        format!(r"{year}[01]\d[0-3]\d|{year}[-/][01]\d"),
        format!(r"\d{{1,2}}\. \d{{1,2}}\. {year}|(?:\d{{1,2}}[-/.])?\d{{1,2}}[-/.]{year}"),
        r"\d{1,2}/\d{1,2}/\d\d|\d{1,2}\.\d{1,2}\.\d\d|\d{1,2}-\d{1,2}-\d\d".to_owned(),
        format!(r"{year}{gap}{month}{gap}{day}"),
        format!(r"{day}(?:\s+of\s+|\.?\s{{0,3}}|[/-]){month}(?:{gap}{year}|(?:\.?,?[ /-])?['’]?\d\d)?"),
        format!(
            r"{month}(?:\.?\s{{0,3}}|[/-])(?:{day}{gap}{year}|(?:of )?{year}|{day}(?:,? ['’]\d\d|[/-]\d\d)?|['’]\d\d)"
        ),
    ];
    let asian = format!(r"(?:{year}[年년] ?\d{{1,2}}[月월](?: ?\d{{1,2}}[日일])?|\d{{1,2}}[月월] ?\d{{1,2}}[日일])");
    pattern(&format!(r"(?i)\b(?:{})\b|{asian}", spellings.join("|")))
});

/// In "2. May represent pneumonia" there is no month.
static AFTER_A_VERB: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^\s+(?:be|not|also|have|represent|reflect|indicate|suggest|relate|correspond|consider)\b")
});

/// Two numbers, which may be a day and a month, a fraction, a range or a measurement. Or a year alone.
static SHORT_DATES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(?:([0-9]{1,2})([-/.])([0-9]{1,2})|(?:19|20)[0-9]{2})\b"));
static BEFORE_A_DATE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:on|since|dated?|from|until|dob|born|(?:study|exam|film|radiograph|ct|cxr|prior|comparison)(?: of)?)[\s:(]+$",
    )
});
static BEFORE_A_GRADE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(?:grade|stage|score|pain|gcs|ratio|ctr|ribs?|in|for|profusion)[\s:(]+$"));
static AFTER_A_MEASURE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^\s?(?:%|°|×|(?:[mc]m|ml|cc|hu|fr|x|of|ribs?|(?:day|week|month|year|hour)s?|h|hrs?)\b|to [0-9.]+ ?[mc]m)",
    )
});

/// 90 and over, as HIPAA's Safe Harbor has it. The first group that matches is the age.
static GREAT_AGES: LazyLock<Regex> = LazyLock::new(|| {
    let units = "one|two|three|four|five|six|seven|eight|nine";
    let age = format!(r"(9\d|1[01]\d|ninety(?:[ -](?:{units}))?|(?:one|a)[ -]hundred(?:[ -](?:and[ -])?(?:{units}))?)");
    let years = r"(?:years?|yrs?|y/o|y\.o|yo[mf]?|y|jahre|jährige?[nr]?|ans|años)\b|歳|岁|세";
    pattern(&format!(r"(?i)\b{age}[ -]?(?:{years})|\b(?:aged?|age of)[\s:]*{age}\b|\b(9\d) ?(?-i:[MF])\b"))
});

/// Telephone numbers whose parts could be taken for a date or for measurements.
static TELEPHONES: LazyLock<Regex> = LazyLock::new(|| {
    let numbers = [
        r"\b\d{1,4}(?:\.\d{2,4}){3,}",
        r"\b\d{2}(?:-\d{2}){4}",
        r"\b\d{2,5}\.\d{3,4}\.\d{3,4}",
        r"\b\d{3,5}[./]\d{4,8}",
        r"\(\d{2,5}\) ?\d{3,4}[ .-]?\d{3,4}",
    ];
    let extension = r"(?i:\b(?:ext|extension|bleep|pager)[.:# ]+)(\d{3,6})\b";
    pattern(&format!(r"((?:\+\d{{1,3}}[ .]?)?(?:{})\b)|{extension}", numbers.join("|")))
});

/// Record, postal and telephone numbers. No measurement has five digits.
static NUMBERS: LazyLock<Regex> = LazyLock::new(|| pattern(r"\d(?:[ -]?\d){6,}|\d{5,}|\b\p{Lu}\d{4}\b"));
static ADDRESSES: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\w.+-]+@[\w-]+\.[\w.-]*\w|(?:https?://|www\.)\S*\w"));

/// Comes before names are looked for, since a name may be a month's.
pub(super) fn without_dates(text: &str) -> String {
    let text = replace_group(&TELEPHONES, &ADDRESSES.replace_all(text, REDACTED), REDACTED);
    let text = DATES.replace_all(&text, |date: &Captures| {
        let date = date.get_match();
        let is_verb = date.as_str().to_lowercase().ends_with("may") && AFTER_A_VERB.is_match(&text[date.end()..]);
        (if is_verb { date.as_str() } else { DATE }).to_owned()
    });
    replace_group(&GREAT_AGES, &text, "90+")
}

/// Comes last, since it would leave a part of a known ID.
pub(super) fn without_numbers(text: &str) -> String {
    let text = NUMBERS.replace_all(text, REDACTED);
    let dated = |found: &Captures| (if is_short_date(found, &text) { DATE } else { &found[0] }).to_owned();
    SHORT_DATES.replace_all(&text, dated).into_owned()
}

fn is_short_date(found: &Captures, text: &str) -> bool {
    let whole = found.get_match();
    let before = &text[text.floor_char_boundary(whole.start().saturating_sub(LOOK_BACK))..whole.start()];
    if AFTER_A_MEASURE.is_match(&text[whole.end()..]) {
        return false;
    }
    let is_cued = BEFORE_A_DATE.is_match(before);
    // Even a year would give away by how much the dates are shifted.
    let Some(separator) = found.get(2) else { return true };
    let [first, second] = [1, 3].map(|group| found[group].parse::<u32>().unwrap_or(0));
    let is_day_and_month = (1..=12).contains(&first.min(second)) && first.max(second) <= 31;
    let is_month_and_year = (1..=12).contains(&first) && found[3].len() == 2;
    let is_padded = found[1].starts_with('0') || (separator.as_str() != "." && found[3].starts_with('0'));
    if is_cued || is_padded {
        return is_day_and_month || is_month_and_year;
    }
    // A fraction such as 1/3, or neighbouring ribs such as 5/6.
    let is_ordinary = (first < second && second <= 4) || second == first + 1 || BEFORE_A_GRADE.is_match(before);
    separator.as_str() == "/" && is_day_and_month && !is_ordinary
}

/// Replaces the group that took part in each match, and keeps the rest of it.
fn replace_group(pattern: &Regex, text: &str, with: &str) -> String {
    let replaced = |found: &Captures| {
        let whole = found.get_match();
        let group = found.iter().skip(1).flatten().next().unwrap_or(whole);
        [&text[whole.start()..group.start()], with, &text[group.end()..whole.end()]].concat()
    };
    pattern.replace_all(text, replaced).into_owned()
}
