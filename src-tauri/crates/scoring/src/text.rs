//! The tokens on which texts are compared.

use language::{is_list_number, sentences, words};

/// What text overlap is measured on: lower-case words without their punctuation, and `.` after each sentence.
pub fn tokens(text: &str) -> Vec<String> {
    spaced_tokens(text).split_terminator(' ').map(str::to_owned).collect()
}

/// The same in one string, each followed by a space, which is far quicker for a whole data set.
pub fn spaced_tokens(text: &str) -> String {
    let mut tokens = String::with_capacity(text.len() + text.len() / 8);
    for sentence in sentences(text) {
        let body = sentence.split_once(". ").filter(|(first, _)| is_list_number(first)).map_or(sentence, |it| it.1);
        for word in body.split_whitespace() {
            let start = tokens.len();
            if word.is_ascii() {
                let letters = word.bytes().filter(u8::is_ascii_alphanumeric);
                letters.for_each(|letter| tokens.push(letter.to_ascii_lowercase().into()));
            } else {
                tokens.extend(words(word));
            }
            if tokens.len() > start {
                tokens.push(' ');
            }
        }
        tokens.push_str(". ");
    }
    tokens
}
