//! Terms files, and the marks that their phrases leave on a sentence.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use clinical::{Extent, Finding, Side, Zone};
use parking_lot::RwLock;
use serde::Deserialize;
use toml::Spanned;

use crate::pattern::{self, Lists, Pattern};
use crate::spelling::Vocabulary;
use crate::tokens::{Abbreviations, Token};
use crate::{Basis, Certainty, words};

const BUILT_IN: &str = include_str!("../terms.toml");

static IN_USE: LazyLock<RwLock<Arc<Terms>>> = LazyLock::new(|| RwLock::new(Arc::new(Terms::built_in())));

/// All that the reader knows of English.
#[derive(Default)]
pub struct Terms {
    pub(crate) abbreviations: Abbreviations,
    pub(crate) vocabulary: Vocabulary,
    pub(crate) advice: Vec<(Advice, Pattern)>,
    lists: Lists,
    rules: Vec<Rule>,
    /// By [`pattern::key`], the rules that can begin with a word.
    index: HashMap<String, Vec<usize>>,
    /// The phrases of one table compete for words, and those of different tables do not.
    tables: Vec<String>,
    site_text: String,
}

#[derive(Debug, thiserror::Error)]
pub enum TermsError {
    #[error("The terms file {0} cannot be read: {1}. Check its permissions, or remove it.")]
    Unreadable(PathBuf, std::io::Error),
    #[error("The terms file {path} has a fault on line {line}: {fault}. Mend that line, or remove it.")]
    Faulty { path: PathBuf, line: usize, fault: String },
}

struct Rule {
    pattern: Pattern,
    table: usize,
    /// None for a phrase under `nothing`.
    tag: Option<Tag>,
}

/// What a phrase means.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Tag {
    Subject(Vec<Finding>, Basis),
    Topic(Finding),
    Cue(Meaning, Stands),
    Joint(Joint),
    Side(Side),
    Zone(Zone),
    Extent(Extent),
    Qualifier(Qualifier),
    Grammar(Grammar),
    Position(Vec<Finding>, Placement),
}

/// A phrase that was found, and the tokens that it covers.
#[derive(Clone, Debug)]
pub(crate) struct Mark<'a> {
    pub tag: &'a Tag,
    pub rule: usize,
    pub tokens: Range<usize>,
}

clinical::words! {
    /// The changes stand in the order in which they win over one another: a "new decrease" is an improvement.
    Meaning, "meaning of a cue", {
        Background = "background", Unasserted = "unasserted", Gone = "gone", Absent = "absent", Possible = "possible",
        Worsened = "worsened", Unchanged = "unchanged", Improved = "improved", New = "new", Persisting = "persisting",
    }
}
clinical::words! { Stands, "place of a cue", { Before = "before", After = "after", Either = "either", } }
clinical::words! {
    /// From the one that parts most.
    Joint, "kind of joint", {
        End = "end", Colon = "colon", Cause = "cause", Aside = "aside", Or = "or", And = "and", Comma = "comma",
    }
}
clinical::words! {
    Qualifier, "kind of qualifier", { Excepting = "excepting", Degree = "degree", Kind = "kind", Acute = "acute", Old = "old", Firm = "firm", Grave = "grave", }
}
clinical::words! {
    Grammar, "part of the grammar", {
        Verb = "verb", Plural = "plural", Predicate = "predicate", Place = "place", Opening = "opening",
        Preposition = "preposition", Structure = "structure", Light = "light", Negation = "negation", No = "no",
        Dated = "dated", Event = "event", Normal = "normal", Tip = "tip", Anaphor = "anaphor", Locating = "locating", Exception = "exception", Blanket = "blanket",
    }
}

clinical::words! {
    Advice, "part of a recommendation", {
        Examination = "examination", Repeat = "repeat", Asks = "asks", Deadline = "deadline", Declines = "declines",
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Placement {
    Good,
    Bad,
    /// Judged so, wherever it lies.
    Wrong,
}

impl Meaning {
    pub fn is_change(self) -> bool {
        self >= Meaning::Worsened
    }

    /// `None` for what claims nothing about the film.
    pub fn certainty(self) -> Option<Certainty> {
        match self {
            Meaning::Background | Meaning::Unasserted => None,
            Meaning::Gone => Some(Certainty::Gone),
            Meaning::Absent => Some(Certainty::Absent),
            Meaning::Possible => Some(Certainty::Possible),
            _ => Some(Certainty::Present),
        }
    }
}

type Text = Spanned<String>;
type Table = BTreeMap<Text, Vec<Text>>;
/// Where in its file something is wrong, and what.
type Fault = (Range<usize>, String);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    abbreviations: BTreeMap<Text, String>,
    words: Table,
    findings: Table,
    normal: Vec<Normal>,
    topics: Table,
    cues: BTreeMap<Text, Table>,
    joints: Table,
    sides: Table,
    zones: Table,
    extents: Table,
    qualifiers: Table,
    grammar: Table,
    position: Vec<Position>,
    follow_up: Table,
    spelling: Spelling,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Spelling {
    words: Vec<String>,
    prefixes: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Normal {
    denies: Vec<Finding>,
    #[serde(default)]
    film: bool,
    phrases: Vec<Text>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Position {
    of: Vec<Finding>,
    #[serde(default)]
    good: Vec<Text>,
    #[serde(default)]
    bad: Vec<Text>,
    #[serde(default)]
    wrong: Vec<Text>,
}

impl Terms {
    fn built_in() -> Terms {
        let mut terms = Terms::default();
        terms.add(BUILT_IN).expect("the built-in terms are sound");
        terms
    }

    /// Has this program read with a site's terms too, if it has such a file.
    pub fn adopt(path: &Path) -> Result<(), TermsError> {
        let bytes = match std::fs::read(path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(()),
            read => read.map_err(|error| TermsError::Unreadable(path.into(), error))?,
        };
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let mut terms = Terms { site_text: text.to_string(), ..Terms::built_in() };
        terms.add(&text).map_err(|(span, fault)| TermsError::Faulty {
            path: path.into(),
            line: 1 + text.bytes().take(span.start).filter(|&byte| byte == b'\n').count(),
            fault: fault.trim_end_matches(['.', '\n']).to_owned(),
        })?;
        *IN_USE.write() = Arc::new(terms);
        Ok(())
    }

    /// The site's file, on which whatever is kept of a reading depends.
    pub fn site_text() -> String {
        Terms::in_use().site_text.clone()
    }

    pub(crate) fn in_use() -> Arc<Terms> {
        IN_USE.read().clone()
    }

    fn add(&mut self, text: &str) -> Result<(), Fault> {
        let file: File = toml::from_str(text).map_err(|it| (it.span().unwrap_or_default(), it.message().to_owned()))?;
        for (short, long) in &file.abbreviations {
            self.abbreviations.add(short.as_ref(), long).ok_or((short.span(), "The abbreviation is empty".into()))?;
            [short.as_ref(), long].into_iter().flat_map(|it| words(it)).for_each(|word| self.vocabulary.add(&word));
        }
        file.spelling.words.iter().flat_map(|it| words(it)).for_each(|word| self.vocabulary.add(&word));
        self.vocabulary.prefixes.extend(file.spelling.prefixes.iter().flat_map(|it| words(it)));
        for (name, words) in file.words.iter().flat_map(|(name, list)| list.iter().map(move |words| (name, words))) {
            let words =
                pattern::choices(words.as_ref(), &self.lists, &self.abbreviations).map_err(|it| (words.span(), it))?;
            self.lists.entry(name.to_string()).or_default().extend(words);
        }
        self.add_table("findings", &file.findings, |finding| Tag::Subject(vec![finding], Basis::Named))?;
        for Normal { denies, film, phrases } in file.normal {
            let basis = if film { Basis::NormalFilm } else { Basis::NormalPart };
            self.add_rules("findings", &phrases, Some(Tag::Subject(denies, basis)))?;
        }
        for (meaning, table) in &file.cues {
            let meaning = parsed(meaning)?;
            for (stands, phrases) in table {
                let tag = meaning.zip(parsed(stands)?).map(|(meaning, stands)| Tag::Cue(meaning, stands));
                self.add_rules("cues", phrases, tag)?;
            }
        }
        self.add_table("topics", &file.topics, Tag::Topic)?;
        self.add_table("joints", &file.joints, Tag::Joint)?;
        self.add_table("sides", &file.sides, Tag::Side)?;
        self.add_table("zones", &file.zones, Tag::Zone)?;
        self.add_table("extents", &file.extents, Tag::Extent)?;
        self.add_table("qualifiers", &file.qualifiers, Tag::Qualifier)?;
        for (part, phrases) in &file.grammar {
            self.add_rules(part.as_ref(), phrases, parsed(part)?.map(Tag::Grammar))?;
        }
        for (part, phrases) in &file.follow_up {
            for phrase in phrases {
                let pattern = Pattern::parse(phrase.as_ref(), &self.lists, &self.abbreviations);
                self.advice.extend(parsed(part)?.zip(Some(pattern.map_err(|it| (phrase.span(), it))?)));
            }
        }
        for Position { of, good, bad, wrong } in file.position {
            let table: String = of.iter().map(|device| device.name()).collect();
            for (phrases, placement) in [(good, Placement::Good), (bad, Placement::Bad), (wrong, Placement::Wrong)] {
                self.add_rules(&table, &phrases, Some(Tag::Position(of.clone(), placement)))?;
            }
        }
        Ok(())
    }

    fn add_table<T>(&mut self, name: &str, table: &Table, tag: impl Fn(T) -> Tag) -> Result<(), Fault>
    where
        T: std::str::FromStr<Err = clinical::UnknownWord>,
    {
        table.iter().try_for_each(|(key, phrases)| self.add_rules(name, phrases, parsed(key)?.map(&tag)))
    }

    fn add_rules(&mut self, table: &str, phrases: &[Text], tag: Option<Tag>) -> Result<(), Fault> {
        let table = self.tables.iter().position(|known| known == table).unwrap_or_else(|| {
            self.tables.push(table.to_owned());
            self.tables.len() - 1
        });
        for phrase in phrases {
            let pattern =
                Pattern::parse(phrase.as_ref(), &self.lists, &self.abbreviations).map_err(|it| (phrase.span(), it))?;
            pattern.keys().into_iter().for_each(|key| self.index.entry(key.into()).or_default().push(self.rules.len()));
            pattern.words().for_each(|word| self.vocabulary.add(word));
            self.rules.push(Rule { pattern, table, tag: tag.clone() });
        }
        Ok(())
    }

    /// In the order of the text. Phrases that fit equally well all leave their mark: a hydropneumothorax is two findings.
    pub(crate) fn marks(&self, tokens: &[Token]) -> Vec<Mark<'_>> {
        let (mut marks, mut free_from) = (Vec::new(), vec![0; self.tables.len()]);
        for (start, token) in tokens.iter().enumerate() {
            let fit = |&index: &usize| {
                let rule = Some(&self.rules[index]).filter(|rule| free_from[rule.table] <= start)?;
                let fit = rule.pattern.fit(tokens, start)?;
                Some((rule.table, Reverse(fit.spelled), fit.end, rule.tag.is_some(), index))
            };
            let mut fits: Vec<_> =
                self.index.get(pattern::key(&token.word)).into_iter().flatten().filter_map(fit).collect();
            fits.sort_unstable();
            for rivals in fits.chunk_by(|one, other| one.0 == other.0) {
                let (table, spelled, end, means_something, _) = rivals[0];
                free_from[table] = end;
                let equals = rivals.iter().filter(|it| means_something && (it.1, it.2) == (spelled, end));
                marks.extend(equals.filter_map(|&(.., rule)| {
                    Some(Mark { tag: self.rules[rule].tag.as_ref()?, rule, tokens: start..end })
                }));
            }
        }
        marks
    }
}

/// `None` for the key `nothing`.
fn parsed<T: std::str::FromStr<Err = clinical::UnknownWord>>(key: &Text) -> Result<Option<T>, Fault> {
    let is_something = key.as_ref() != "nothing";
    is_something.then(|| key.as_ref().parse()).transpose().map_err(|error: T::Err| (key.span(), error.to_string()))
}
