//! How often each word occurs, over as many reports as a large data set has.

use std::collections::HashMap;

/// The texts are those of [`crate::spaced_tokens`].
#[derive(Default)]
pub struct WordCounts<'a>(HashMap<&'a str, usize, foldhash::fast::RandomState>);

impl<'a> WordCounts<'a> {
    pub fn with(mut self, text: &'a str) -> Self {
        text.split_ascii_whitespace().for_each(|word| *self.0.entry(word).or_default() += 1);
        self
    }

    pub fn plus(mut self, other: Self) -> Self {
        other.0.into_iter().for_each(|(word, count)| *self.0.entry(word).or_default() += count);
        self
    }

    /// The first `max_words` of `text`. Unless nothing was counted, `placeholder` stands for each that occurs less than `min_count` times.
    pub fn shortened(&self, text: &str, max_words: usize, min_count: usize, placeholder: &str) -> String {
        let mut kept = String::with_capacity(text.len());
        for word in text.split_ascii_whitespace().take(max_words) {
            let is_common = self.0.is_empty() || self.0.get(word).map_or(0, |count| *count) >= min_count;
            kept.push_str(if is_common { word } else { placeholder });
            kept.push(' ');
        }
        kept.pop();
        kept
    }
}
