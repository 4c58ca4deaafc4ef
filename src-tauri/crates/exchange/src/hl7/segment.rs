//! Segments with their text unescaped, and how they are written.

use std::fmt::{self, Write};

use chrono::{DateTime, Local, Utc};

/// How a sender says that a value is to be erased.
const NULL: &str = "\"\"";

/// One repetition of a field: its components, each with its subcomponents.
#[derive(Clone, Debug, Default)]
pub(crate) struct Value(pub Vec<Vec<String>>);

#[derive(Clone, Debug, Default)]
pub(crate) struct Segment {
    pub name: String,
    /// Each with its repetitions.
    pub fields: Vec<Vec<Value>>,
}

impl Value {
    pub fn of<Text: Into<String>>(components: impl IntoIterator<Item = Text>) -> Value {
        Value(components.into_iter().map(|text| vec![text.into()]).collect())
    }

    /// Counted from 1, as the standard does. Empty where it is missing or null.
    pub fn component(&self, number: usize) -> &str {
        self.subcomponent(number, 1)
    }

    pub fn subcomponent(&self, component: usize, number: usize) -> &str {
        let text = self.0.get(component - 1).and_then(|parts| parts.get(number - 1));
        text.map(|text| text.trim()).filter(|text| *text != NULL).unwrap_or_default()
    }

    /// A component of free text, in which senders forget to escape an ampersand.
    pub fn prose(&self, component: usize) -> String {
        let text = self.0.get(component - 1).map(|parts| parts.join("&")).unwrap_or_default();
        if text.trim() == NULL { String::new() } else { text.trim().to_owned() }
    }

    pub fn is_null(&self) -> bool {
        self.0.iter().flatten().eq([NULL])
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().flatten().all(|text| matches!(text.trim(), "" | NULL))
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Value {
        Value::of([text])
    }
}

impl Segment {
    pub fn new(name: &str) -> Segment {
        Segment { name: name.to_owned(), fields: Vec::new() }
    }

    pub fn repetitions(&self, field: usize) -> &[Value] {
        self.fields.get(field - 1).map_or(&[], Vec::as_slice)
    }

    /// The field's first repetition.
    pub fn value(&self, field: usize) -> &Value {
        static EMPTY: Value = Value(Vec::new());
        self.repetitions(field).first().unwrap_or(&EMPTY)
    }

    /// The field's first component.
    pub fn text(&self, field: usize) -> &str {
        self.value(field).component(1)
    }

    /// Adds a repetition to the field.
    pub fn with(mut self, field: usize, value: impl Into<Value>) -> Segment {
        self.fields.resize(self.fields.len().max(field), Vec::new());
        self.fields[field - 1].push(value.into());
        self
    }
}

/// With the usual delimiters, and the carriage return that ends it.
impl fmt::Display for Segment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn joined<Part>(parts: &[Part], delimiter: &str, written: impl Fn(&Part) -> String) -> String {
            Vec::from_iter(parts.iter().map(written)).join(delimiter).trim_end_matches(delimiter).to_owned()
        }
        let value = |value: &Value| joined(&value.0, "^", |parts| joined(parts, "&", |text| escaped(text)));
        // A header's first two fields are the delimiters themselves.
        let (start, skipped) = if self.name == "MSH" { ("MSH|^~\\&", 2) } else { (self.name.as_str(), 0) };
        let fields = joined(self.fields.get(skipped..).unwrap_or_default(), "|", |field| joined(field, "~", value));
        write!(formatter, "{start}|{fields}\r")
    }
}

/// No text can end a field, a segment or the frame, or pass for a null.
fn escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '|' => escaped.push_str("\\F\\"),
            '^' => escaped.push_str("\\S\\"),
            '&' => escaped.push_str("\\T\\"),
            '~' => escaped.push_str("\\R\\"),
            '\\' => escaped.push_str("\\E\\"),
            _ if letter.is_ascii_control() || text == NULL => {
                let _ = write!(escaped, "\\X{:02X}\\", letter as u32);
            }
            _ => escaped.push(letter),
        }
    }
    escaped
}

/// In local time, since many receivers pass over the offset.
pub(crate) fn timestamp(at: DateTime<Utc>) -> Value {
    Value::of([at.with_timezone(&Local).format("%Y%m%d%H%M%S%z").to_string()])
}
