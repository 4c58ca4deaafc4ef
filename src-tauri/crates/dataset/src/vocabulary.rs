//! The closed word lists that tables, reports and models share.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A word that is not in the list it was looked up in.
#[derive(Debug, thiserror::Error)]
#[error("`{word}` is not a {kind}. Use one of: {choices}.")]
pub struct UnknownWord {
    word: String,
    kind: &'static str,
    choices: String,
}

/// What is left of a header or a word once case, spaces and punctuation are set aside.
pub(crate) fn folded(text: &str) -> String {
    text.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Declares an enum whose variants each have one written name and any number of accepted, folded synonyms.
macro_rules! words {
    ($(#[$doc:meta])* $type:ident, $kind:literal, { $($variant:ident = $name:literal $(| $synonym:literal)*,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(rename_all = "lowercase")]
        pub enum $type {
            $($variant,)+
        }

        impl $type {
            pub const ALL: [$type; [$($name),+].len()] = [$($type::$variant),+];

            pub fn name(self) -> &'static str {
                match self {
                    $($type::$variant => $name,)+
                }
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.pad(self.name())
            }
        }

        impl FromStr for $type {
            type Err = UnknownWord;

            fn from_str(word: &str) -> Result<Self, UnknownWord> {
                match folded(word).as_str() {
                    $($name $(| $synonym)* => Ok($type::$variant),)+
                    _ => Err(UnknownWord { word: word.to_owned(), kind: $kind, choices: [$($name),+].join(", ") }),
                }
            }
        }
    };
}

words! {
    /// What reports are read for. A model's folder says which of them, or which other labels, it knows.
    Finding, "known finding", {
        Atelectasis = "atelectasis" | "pulmonaryatelectasis",
        Cardiomegaly = "cardiomegaly",
        Consolidation = "consolidation",
        Edema = "edema" | "oedema" | "pulmonaryedema" | "pulmonaryoedema",
        Effusion = "effusion" | "pleuraleffusion",
        Pneumonia = "pneumonia",
        Pneumothorax = "pneumothorax",
        Opacity = "opacity" | "lungopacity" | "infiltration" | "infiltrate",
    }
}

words! {
    /// How a finding changed from the prior study to the current one.
    Progression, "progression", {
        Improved = "improved" | "improving" | "better",
        Stable = "stable" | "unchanged" | "nochange",
        Worsened = "worsened" | "worsening" | "worse",
    }
}

words! {
    /// The patient's side, not the image's.
    Side, "side", {
        Left = "left",
        Right = "right",
        Both = "both" | "bilateral",
    }
}

words! {
    /// A third of a lung's height.
    Zone, "zone", {
        Upper = "upper",
        Middle = "middle",
        Lower = "lower",
    }
}

words! {
    /// Ordered from least to most.
    Severity, "severity", {
        Mild = "mild",
        Moderate = "moderate",
        Severe = "severe",
    }
}

words! {
    /// The part of a data set that a patient belongs to.
    Split, "split", {
        Train = "train" | "training",
        Val = "val" | "valid" | "validate" | "validation" | "dev",
        Test = "test" | "testing",
    }
}

impl Finding {
    /// The findings that reports are composed from and scored on. Opacity overlaps two of them.
    pub const LABELLED: [Finding; 7] = [
        Finding::Atelectasis,
        Finding::Cardiomegaly,
        Finding::Consolidation,
        Finding::Edema,
        Finding::Effusion,
        Finding::Pneumonia,
        Finding::Pneumothorax,
    ];

    /// Every finding, in the order of a comparison.
    pub const JUDGED: [Finding; 8] = {
        let [a, b, c, d, e] = Finding::TRACKED;
        [a, b, c, d, e, Finding::Opacity, Finding::Atelectasis, Finding::Cardiomegaly]
    };

    /// The findings whose progression every model judges.
    pub const TRACKED: [Finding; 5] =
        [Finding::Consolidation, Finding::Edema, Finding::Effusion, Finding::Pneumonia, Finding::Pneumothorax];

    /// What a film shows of it: consolidation and pneumonia cannot be told apart there.
    pub fn on_film(self) -> Finding {
        if matches!(self, Finding::Consolidation | Finding::Pneumonia) { Finding::Opacity } else { self }
    }
}

impl Progression {
    /// The same change, seen with the two studies exchanged.
    pub fn reversed(self) -> Progression {
        match self {
            Progression::Improved => Progression::Worsened,
            Progression::Stable => Progression::Stable,
            Progression::Worsened => Progression::Improved,
        }
    }
}

impl Side {
    /// The side that covers both `self` and `other`.
    pub fn joined(self, other: Side) -> Side {
        if self == other { self } else { Side::Both }
    }
}
