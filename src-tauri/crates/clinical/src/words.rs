//! Closed word lists, read however a table spells them.

/// A word that is not in the list it was looked up in.
#[derive(Debug, thiserror::Error)]
#[error("`{word}` is not a {kind}. Use one of: {}.", .choices.join(", "))]
pub struct UnknownWord {
    word: String,
    kind: &'static str,
    choices: Vec<&'static str>,
}

/// What is left of a header or a word once case, spaces and punctuation are set aside.
pub fn folded(text: &str) -> String {
    text.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The place of `word` in a list whose items each have a name and then their synonyms.
pub fn look_up(word: &str, kind: &'static str, list: &[&[&'static str]]) -> Result<usize, UnknownWord> {
    let wanted = folded(word);
    let is_wanted = |name: &&str| {
        name.bytes().filter(u8::is_ascii_alphanumeric).map(|it| it.to_ascii_lowercase()).eq(wanted.bytes())
    };
    let unknown = || UnknownWord { word: word.to_owned(), kind, choices: list.iter().map(|names| names[0]).collect() };
    list.iter().position(|names| names.iter().any(is_wanted)).ok_or_else(unknown)
}

/// Declares an enum whose variants each have one written name and any number of accepted synonyms.
#[macro_export]
macro_rules! words {
    ($(#[$doc:meta])* $type:ident, $kind:literal, { $($variant:ident = $name:literal $(| $synonym:literal)*,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        pub enum $type {
            $(#[serde(rename = $name)] $variant,)+
        }

        impl $type {
            pub const ALL: [$type; [$($name),+].len()] = [$($type::$variant),+];

            pub fn name(self) -> &'static str {
                [$($name),+][self as usize]
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.name())
            }
        }

        impl std::str::FromStr for $type {
            type Err = $crate::UnknownWord;

            fn from_str(word: &str) -> Result<Self, Self::Err> {
                $crate::look_up(word, $kind, &[$(&[$name $(, $synonym)*]),+]).map(|place| Self::ALL[place])
            }
        }
    };
}
