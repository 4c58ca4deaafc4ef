//! The one reader of delimited text.

use std::borrow::Cow;
use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use clinical::folded;
use csv::StringRecord;
use flate2::read::MultiGzDecoder;
use unicode_normalization::UnicodeNormalization;

use crate::Error;

const MAX_TABLE_MEGABYTES: u64 = 512;
const SEPARATORS: [u8; 4] = *b",;\t|";
const MAX_ROWS_ABOVE_HEADER: usize = 50;
/// How R, pandas, SQL and spreadsheets write a missing value, in lower case.
const MISSING_VALUES: [&str; 6] = ["", "na", "n/a", "#n/a", "nan", "null"];
/// Appended as a last row, which only an unclosed quote can swallow.
const END_MARK: &str = "\u{4}";

/// A table whose columns are found by name, whatever its separator and whatever stands above its header.
pub struct Table {
    path: PathBuf,
    /// By folded name.
    columns: Vec<(String, usize)>,
    records: Vec<(usize, StringRecord)>,
}

/// A row of a [`Table`] that has at least one value.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    table: &'a Table,
    number: usize,
    record: &'a StringRecord,
}

impl Table {
    /// Reads the table at `path`, which may be gzipped. Its header is the first row that has all `required` columns.
    pub fn open(path: &Path, required: &[&str]) -> Result<Table, Error> {
        let (text, malformed) = decoded(read_bytes(path)?);
        let (separator, header_row, missing) = find_header(&text, required);
        let mut records: Vec<_> = numbered_records(&tighten_quotes(&text, separator), separator).collect();

        let garbled = |cell: &str| cell.contains('\0') || (malformed && cell.contains(char::REPLACEMENT_CHARACTER));
        if let Some((row, _)) = records.iter().find(|(_, record)| garbled(record.as_slice())) {
            return Err(Error::in_row(
                path,
                *row,
                "the encoding is not UTF-8, or this is not text. Save the table as \"CSV UTF-8\".",
            ));
        }
        if !missing.is_empty() {
            let (missing, required) = (missing.join("`, `"), required.join(", "));
            let problem = format!("no column is named `{missing}`. The header row must name: {required}.");
            return Err(Error::in_file(path, problem));
        }
        if let Some((row, _)) = records.pop().filter(|(_, record)| record.as_slice() != END_MARK) {
            return Err(Error::in_row(path, row, "a quotation mark opens a value and never closes. Add or remove it."));
        }

        let mut records = records.into_iter().skip_while(|(row, _)| *row < header_row);
        let header = records.next().map(|(_, header)| header).unwrap_or_default();
        let repeats_header = |record: &StringRecord| cells(record).eq(cells(&header));
        let records: Vec<_> = records.filter(|(_, record)| holds_data(record) && !repeats_header(record)).collect();
        if let Some((row, _)) = records.iter().find(|(_, it)| cells(it).skip(header.len()).any(|it| !it.is_empty())) {
            let problem = "there are more values than columns. Put quotes around any value that holds the separator.";
            return Err(Error::in_row(path, *row, problem));
        }
        let mut columns = Vec::<(String, usize)>::new();
        for (index, name) in cells(&header).enumerate().filter(|(_, name)| !folded(name).is_empty()) {
            let Some(&(_, first)) = columns.iter().find(|(known, _)| *known == folded(name)) else {
                columns.push((folded(name), index));
                continue;
            };
            if records.iter().any(|(_, record)| cells(record).nth(first) != cells(record).nth(index)) {
                return Err(Error::in_row(path, header_row, format!("two columns are named `{name}`. Rename one.")));
            }
        }
        Ok(Table { path: path.to_owned(), columns, records })
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.records.iter().map(|(number, record)| Row { table: self, number: *number, record })
    }
}

impl<'a> Row<'a> {
    /// The cell as written, less the spaces around it. Empty when the table has no such column.
    fn cell(self, column: &str) -> &'a str {
        // The program's own names for columns are ASCII, which is quick to fold. A large table is asked millions of times.
        let mut wanted = column.as_bytes().to_ascii_lowercase();
        wanted.retain(u8::is_ascii_alphanumeric);
        let found = self.table.columns.iter().find(|(name, _)| name.as_bytes() == wanted);
        found.and_then(|&(_, index)| self.record.get(index)).unwrap_or_default().trim()
    }

    /// The value in `column`, unless it is empty or marked as missing.
    pub(crate) fn optional(self, column: &str) -> Option<&'a str> {
        Some(self.cell(column)).filter(|cell| !MISSING_VALUES.iter().any(|mark| cell.eq_ignore_ascii_case(mark)))
    }

    pub fn required(self, column: &str) -> Result<&'a str, Error> {
        Some(self.cell(column))
            .filter(|cell| !cell.is_empty())
            .ok_or_else(|| self.error(format!("`{column}` is empty. Fill it in or remove the row.")))
    }

    /// An identifier, less the `.0` that pandas gives to whole numbers.
    pub(crate) fn id(self, column: &str) -> Result<&'a str, Error> {
        let id = self.required(column)?;
        // Many long ids round to the same `1.23457E+11`, which would merge their patients.
        if id.contains('+') && id.to_lowercase().contains("e+") && id.replace(',', ".").parse::<f64>().is_ok() {
            let remedy = "Export the table again with this column formatted as text.";
            return Err(self.error(format!("a spreadsheet has rounded `{column}` to `{id}`. {remedy}")));
        }
        Ok(id.strip_suffix(".0").filter(|whole| whole.parse::<u64>().is_ok()).unwrap_or(id))
    }

    /// A code such as `PA`, in capitals.
    pub(crate) fn code(self, column: &str) -> Option<String> {
        self.optional(column).map(|code| code.trim_end_matches('.').to_uppercase())
    }

    /// The value in `column` as one of a closed list of words.
    pub(crate) fn word<T: FromStr<Err: Display>>(self, column: &str) -> Result<T, Error> {
        self.required(column)?.parse().map_err(|unknown| self.error(format!("in `{column}`, {unknown}")))
    }

    /// The number in `column`, written with a decimal point, a decimal comma or a percent sign.
    pub(crate) fn number(self, column: &str) -> Result<f64, Error> {
        let cell = self.required(column)?;
        let (digits, divisor) = cell.strip_suffix('%').map_or((cell, 1.0), |digits| (digits.trim_end(), 100.0));
        match digits.replace(',', ".").replace('\u{2212}', "-").parse::<f64>() {
            Ok(number) if number.is_finite() => Ok(number / divisor),
            _ => Err(self.error(format!("`{cell}` in `{column}` is not a number. Write digits alone."))),
        }
    }

    pub(crate) fn optional_number(self, column: &str) -> Result<Option<f64>, Error> {
        self.optional(column).map(|_| self.number(column)).transpose()
    }

    /// The row's number, as a spreadsheet shows it.
    pub(crate) fn position(self) -> usize {
        self.number
    }

    /// An error that names this row and its file.
    pub(crate) fn error(self, problem: impl Into<String>) -> Error {
        Error::in_row(&self.table.path, self.number, problem)
    }
}

fn read_bytes(path: &Path) -> Result<Vec<u8>, Error> {
    let limit = MAX_TABLE_MEGABYTES << 20;
    let too_large = || Error::in_file(path, format!("a table may hold {MAX_TABLE_MEGABYTES} MB at most. Split it up."));
    let file = File::open(path).map_err(Error::reading(path))?;
    if file.metadata().map_err(Error::reading(path))?.len() > limit {
        return Err(too_large());
    }
    let gzipped = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
    let source: Box<dyn Read> = if gzipped { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
    let mut bytes = Vec::new();
    let length = source.take(limit + 1).read_to_end(&mut bytes).map_err(Error::reading(path))?;
    if length as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

/// Composed Unicode with plain line breaks and the end mark, and whether any bytes were not text.
fn decoded(bytes: Vec<u8>) -> (String, bool) {
    let (mut text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n").into();
    }
    let mut composed = String::with_capacity(text.len() + 1 + END_MARK.len());
    for line in text.split_inclusive('\n') {
        if line.is_ascii() { composed.push_str(line) } else { composed.extend(line.nfc()) }
    }
    (composed + "\n" + END_MARK, malformed)
}

/// The separator and row that name the most `required` columns, and the columns which that row lacks.
fn find_header<'a>(text: &str, required: &[&'a str]) -> (u8, usize, Vec<&'a str>) {
    let mut best = (SEPARATORS[0], 1, required.to_vec());
    for separator in SEPARATORS {
        for (row, record) in numbered_records(text, separator).take(MAX_ROWS_ABOVE_HEADER + 1) {
            let names: Vec<_> = record.iter().map(folded).collect();
            let missing: Vec<_> = required.iter().copied().filter(|name| !names.contains(&folded(name))).collect();
            if missing.len() < best.2.len() {
                best = (separator, row, missing);
            }
        }
    }
    best
}

/// Drops the spaces that people type between a separator and an opening quote, which would make the quote literal.
fn tighten_quotes(text: &str, separator: u8) -> Cow<'_, str> {
    let (mut tight, mut copied) = (String::new(), 0);
    let mut quotes = text.match_indices('"').map(|(at, _)| at).peekable();
    while let Some(opening) = quotes.next() {
        let before = text[..opening].trim_end_matches(' ');
        if before.bytes().last().is_some_and(|last| last != separator && last != b'\n') {
            continue;
        }
        // Inside a value a quote is doubled.
        while quotes.next().is_some_and(|at| quotes.next_if_eq(&(at + 1)).is_some()) {}
        if before.len() < opening {
            tight.push_str(&before[copied..]);
            copied = opening;
        }
    }
    if copied == 0 { text.into() } else { (tight + &text[copied..]).into() }
}

/// Records with their spreadsheet row numbers, which count the blank lines that the parser skips.
fn numbered_records(text: &str, separator: u8) -> impl Iterator<Item = (usize, StringRecord)> {
    let mut parser = csv::ReaderBuilder::new();
    parser.delimiter(separator).has_headers(false).flexible(true);
    // A flexible parser has no way to fail on text that is in memory.
    parser.from_reader(text.as_bytes()).into_records().flatten().scan(0, |row, record| {
        let start = record.position().map_or(0, |position| position.byte() as usize);
        *row += 1 + text.as_bytes()[start..].iter().take_while(|&&byte| byte == b'\n').count();
        Some((*row, record))
    })
}

fn cells(record: &StringRecord) -> impl Iterator<Item = &str> {
    record.iter().map(str::trim)
}

fn holds_data(record: &StringRecord) -> bool {
    record.as_slice().chars().any(char::is_alphanumeric)
}
