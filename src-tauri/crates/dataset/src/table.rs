//! The one reader of delimited text.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use clinical::folded;
use csv::StringRecord;
use flate2::read::MultiGzDecoder;
use unicode_normalization::UnicodeNormalization;

use crate::Error;

const MAX_TABLE_MEGABYTES: u64 = 512;
/// Short rows and empty cells take far more memory than disk.
const MAX_ROWS: usize = 2_000_000;
const MAX_COLUMNS: usize = 1_000_000;
const MAX_CELLS: usize = 100_000_000;
const SEPARATORS: [u8; 4] = *b",;\t|";
const MAX_SHIFT: usize = 32;
const MAX_ROWS_ABOVE_HEADER: usize = 50;
/// How R, pandas, SQL and spreadsheets write a missing value, in lower case.
const MISSING_VALUES: [&str; 6] = ["", "na", "n/a", "#n/a", "nan", "null"];
const UNCLOSED: &str = "a quotation mark opens a value and never closes. Add or remove it.";

/// A table whose columns are found by name, whatever its separator and whatever stands above its header.
pub struct Table {
    path: PathBuf,
    separator: u8,
    /// By folded name.
    columns: HashMap<Vec<u8>, usize>,
    /// All cells end to end, and where each ends after a first 0.
    cells: String,
    ends: Vec<u32>,
    records: Vec<Record>,
}

struct Record {
    /// As a spreadsheet shows it.
    number: usize,
    /// Its cells' places in [`Table::ends`].
    cells: Range<u32>,
}

/// A row of a [`Table`] that has at least one value.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    table: &'a Table,
    record: &'a Record,
}

impl Table {
    /// Reads the table at `path`, which may be gzipped. Its header is the first row that has all `required` columns.
    pub fn open(path: &Path, required: &[&str]) -> Result<Table, Error> {
        let (text, malformed) = decoded(read_bytes(path)?);
        let separators = text.bytes().filter(|byte| SEPARATORS.contains(byte)).count();
        if separators > MAX_CELLS {
            return Err(past_limit(path, MAX_CELLS, "cells"));
        }
        let (separator, header_row, missing) = find_header(&text, required);
        let text = tighten_quotes(&text, separator);

        let is_garbled = |text: &str| text.contains('\0') || (malformed && text.contains(char::REPLACEMENT_CHARACTER));
        let mut records = Records::of(&text, separator);
        if is_garbled(&text) {
            while records.advance() && !is_garbled(records.record.as_slice()) {}
            let problem = "the encoding is not UTF-8, or this is not text. Save the table as \"CSV UTF-8\".";
            return Err(Error::in_row(path, records.number, problem));
        }
        if !missing.is_empty() {
            let (missing, required) = (missing.join("`, `"), required.join(", "));
            let problem = format!("no column is named `{missing}`. The header row must name: {required}.");
            return Err(Error::in_file(path, problem));
        }

        while records.advance() && records.number < header_row {}
        if records.record.len() > MAX_COLUMNS {
            return Err(past_limit(path, MAX_COLUMNS, "columns"));
        }
        if leaves_a_quote_open(records.written, separator) {
            return Err(Error::in_row(path, header_row, UNCLOSED));
        }
        let header = records.record.clone();
        // Sized at once, since growing would leave as much again behind.
        let most_rows = text.lines().count().min(MAX_ROWS);
        let mut table = Table {
            path: path.to_owned(),
            separator,
            columns: HashMap::new(),
            cells: String::with_capacity(text.len()),
            ends: Vec::with_capacity(1 + separators + most_rows),
            records: Vec::with_capacity(most_rows),
        };
        table.ends.push(0);
        // For each column, the first of its name.
        let first_named = |(index, name)| match folded(name).into_bytes() {
            name if name.is_empty() => index,
            name => *table.columns.entry(name).or_insert(index),
        };
        let firsts: Vec<_> = cells(&header).enumerate().map(first_named).collect();
        while records.advance() {
            let Records { record, number, written, .. } = &records;
            if leaves_a_quote_open(written, separator) {
                return Err(Error::in_row(path, *number, UNCLOSED));
            }
            if !holds_data(record) || cells(record).eq(cells(&header)) {
                continue;
            }
            if cells(record).skip(header.len()).any(|cell| !cell.is_empty()) {
                let problem =
                    "there are more values than columns. Put quotes around any value that holds the separator.";
                return Err(Error::in_row(path, *number, problem));
            }
            if let Some(index) = cells(record).zip(&firsts).position(|(cell, &first)| cell != record[first].trim()) {
                let problem = format!("two columns are named `{}`. Rename one.", header[index].trim());
                return Err(Error::in_row(path, header_row, problem));
            }
            if table.records.len() == MAX_ROWS {
                return Err(past_limit(path, MAX_ROWS, "rows"));
            }
            table.push(*number, record);
        }
        Ok(table)
    }

    /// The limits keep every offset within 32 bits.
    fn push(&mut self, number: usize, record: &StringRecord) {
        let first = self.ends.len() as u32;
        for cell in cells(record) {
            self.cells.push_str(cell);
            self.ends.push(self.cells.len() as u32);
        }
        self.records.push(Record { number, cells: first..self.ends.len() as u32 });
    }

    pub(crate) fn has_column(&self, column: &str) -> bool {
        self.columns.contains_key(clinical::folded(column).as_bytes())
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.records.iter().map(|record| Row { table: self, record })
    }
}

impl<'a> Row<'a> {
    /// The cell as written, less the spaces around it. Empty when the table has no such column.
    fn cell(self, column: &str) -> &'a str {
        // The program's own names for columns are ASCII, which is quick to fold. A large table is asked millions of times.
        let mut wanted = column.as_bytes().to_ascii_lowercase();
        wanted.retain(u8::is_ascii_alphanumeric);
        let Table { columns, cells, ends, .. } = self.table;
        let place = columns.get(&wanted).and_then(|&index| self.record.cells.clone().nth(index));
        place.map_or("", |place| &cells[ends[place as usize - 1] as usize..ends[place as usize] as usize])
    }

    /// Fails if any value holds a further line whose cell in `column` is what only a row `would_have` there. That is a
    /// later row, which an open quote has run on into and a stray one has closed.
    pub(crate) fn require_no_row_within(self, column: &str, would_have: impl Fn(&str) -> bool) -> Result<(), Error> {
        let Table { columns, cells, ends, separator, .. } = self.table;
        let Range { start, end } = self.record.cells;
        let text = |from: u32, to: u32| &cells[ends[from as usize - 1] as usize..ends[to as usize - 1] as usize];
        let Some(&index) = columns.get(folded(column).as_bytes()).filter(|_| text(start, end).contains('\n')) else {
            return Ok(());
        };
        let is_row = |line: &str| {
            let cells = line.split(char::from(*separator)).map(|cell| cell.trim().trim_matches('"'));
            // A separator within an earlier value moves it to the right.
            cells.clone().count() > 1 && cells.skip(index).take(MAX_SHIFT).any(|it| !it.is_empty() && would_have(it))
        };
        let runs_on = (start..end).any(|place| text(place, place + 1).lines().skip(1).any(is_row));
        if runs_on { Err(self.error(UNCLOSED)) } else { Ok(()) }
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
        if self.optional(column).is_none() {
            return Err(
                self.error(format!("`{column}` is `{id}`, which marks a missing value. Fill it in or remove the row."))
            );
        }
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
        self.number_in(self.required(column)?, column)
    }

    /// The same of several, with spaces between them.
    pub(crate) fn numbers(self, column: &str) -> Result<Vec<f64>, Error> {
        self.required(column)?.split_whitespace().map(|cell| self.number_in(cell, column)).collect()
    }

    fn number_in(self, cell: &str, column: &str) -> Result<f64, Error> {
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
        self.record.number
    }

    /// An error that names this row and its file.
    pub(crate) fn error(self, problem: impl Into<String>) -> Error {
        Error::in_row(&self.table.path, self.position(), problem)
    }
}

fn past_limit(path: &Path, limit: usize, unit: &str) -> Error {
    Error::in_file(path, format!("a table may hold {limit} {unit} at most. Split it up."))
}

fn read_bytes(path: &Path) -> Result<Vec<u8>, Error> {
    let limit = MAX_TABLE_MEGABYTES << 20;
    let too_large = || past_limit(path, MAX_TABLE_MEGABYTES as usize, "MB");
    let file = File::open(path).map_err(Error::reading(path))?;
    let size = file.metadata().map_err(Error::reading(path))?.len();
    if size > limit {
        return Err(too_large());
    }
    let gzipped = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
    let source: Box<dyn Read> = if gzipped { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
    let mut bytes = Vec::with_capacity(size as usize);
    let length = source.take(limit + 1).read_to_end(&mut bytes).map_err(Error::reading(path))?;
    if length as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

/// Composed Unicode with plain line breaks, and whether any bytes were not text.
fn decoded(bytes: Vec<u8>) -> (String, bool) {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    let mut composed = String::with_capacity(text.len() + 1);
    for line in text.lines().flat_map(|line| line.split('\r')) {
        if line.is_ascii() {
            composed.push_str(line)
        } else {
            composed.extend(line.nfc())
        }
        composed.push('\n');
    }
    (composed, malformed)
}

/// The separator and row that name the most `required` columns, and the columns which that row lacks.
fn find_header<'a>(text: &str, required: &[&'a str]) -> (u8, usize, Vec<&'a str>) {
    let mut best = (SEPARATORS[0], 1, required.to_vec());
    for separator in SEPARATORS {
        let mut records = Records::of(text, separator);
        for _ in 0..=MAX_ROWS_ABOVE_HEADER {
            if best.2.is_empty() || !records.advance() {
                break;
            }
            let mut missing: Vec<_> = required.iter().map(|name| (folded(name), *name)).collect();
            for name in records.record.iter().map(folded) {
                missing.retain(|(wanted, _)| *wanted != name);
            }
            if missing.len() < best.2.len() {
                best = (separator, records.number, missing.into_iter().map(|(_, name)| name).collect());
            }
        }
    }
    best
}

/// Whether a value of this record opens a quote that is not closed where a value ends. The parser would run on to any
/// later quotation mark, and make one value of all between. Quotes around a few words of a value do no such harm.
fn leaves_a_quote_open(written: &str, separator: u8) -> bool {
    let ends_a_value = |letter: char| letter == char::from(separator) || letter == '\n';
    let mut quotes = written.match_indices('"').map(|(at, _)| at).peekable();
    while let Some(opening) = quotes.next() {
        if opening > 0 && !written[..opening].ends_with(ends_a_value) {
            continue;
        }
        let closing = loop {
            match quotes.next() {
                Some(at) if quotes.next_if_eq(&(at + 1)).is_some() => {}
                Some(at) => break at,
                None => return true,
            }
        };
        let after = written[closing + 1..].trim_start_matches(|it: char| it.is_whitespace() && !ends_a_value(it));
        if !after.starts_with(ends_a_value) && written[opening..closing].contains(ends_a_value) {
            return true;
        }
    }
    false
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

/// Reads one record at a time into the same memory.
struct Records<'a> {
    text: &'a str,
    parser: csv::Reader<&'a [u8]>,
    record: StringRecord,
    /// The record's spreadsheet row number, which counts the blank lines that the parser skips.
    number: usize,
    /// The record as the file has it.
    written: &'a str,
}

impl Records<'_> {
    fn of(text: &str, separator: u8) -> Records<'_> {
        let mut parser = csv::ReaderBuilder::new();
        parser.delimiter(separator).has_headers(false).flexible(true);
        Records {
            text,
            parser: parser.from_reader(text.as_bytes()),
            record: StringRecord::new(),
            number: 0,
            written: "",
        }
    }

    /// Says whether there was another.
    fn advance(&mut self) -> bool {
        let start = self.parser.position().byte() as usize;
        // A flexible parser has no way to fail on text that is in memory.
        let is_read = self.parser.read_record(&mut self.record).unwrap_or(false);
        let read = &self.text[start..self.parser.position().byte() as usize];
        self.written = read.trim_start_matches('\n');
        self.number += 1 + read.len() - self.written.len();
        is_read
    }
}

fn cells(record: &StringRecord) -> impl Iterator<Item = &str> {
    record.iter().map(str::trim)
}

fn holds_data(record: &StringRecord) -> bool {
    record.as_slice().chars().any(char::is_alphanumeric)
}
