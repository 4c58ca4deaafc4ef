//! Dates as people write them. A column is read as a whole, since one `25/03/2021` settles every `03/04/2021`.

use std::collections::HashMap;
use std::sync::LazyLock;

use chrono::{Month, NaiveDate, NaiveTime, TimeDelta};
use regex::Regex;

use crate::Error;
use crate::table::{Row, Table};

static TIME_OF_DAY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?xi) (?:t|,?\s+) (?<hour>[0-9]{1,2}) : (?<minute>[0-9]{2}) (?: : (?<second>[0-9]{2}) (?:[.,][0-9]+)? )?
          \s* (?<half>[ap]m)? \s*
          (?<zone> (?:z|utc|gmt)? (?: (?<sign>[+-]) (?<hours>[0-9]{2}) (?: :? (?<minutes>[0-9]{2}) )? )? ) $",
    )
    .expect("the pattern is valid")
});
/// A number, less an ordinal's ending, or a word.
static FIELD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)([0-9]+)(?:st|nd|rd|th)?|([a-z]+)").expect("the pattern is valid"));

/// Two-digit years from here on are in the 1900s, as in POSIX.
const CENTURY_PIVOT: i32 = 69;
const REMEDY: &str = "Write it as year-month-day, like 2021-03-25.";

#[derive(Clone, Copy)]
pub(crate) struct Moment {
    pub date: NaiveDate,
    pub time: Option<NaiveTime>,
    /// Minutes east of UTC, where the cell names its time zone.
    utc_offset: Option<i32>,
}

#[derive(Clone, Copy, Default)]
struct Clock {
    time: Option<NaiveTime>,
    utc_offset: Option<i32>,
}

impl Clock {
    fn on(self, date: NaiveDate) -> Moment {
        Moment { date, time: self.time, utc_offset: self.utc_offset }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum FieldOrder {
    Dmy,
    Mdy,
    Ymd,
}

/// What one cell could mean.
enum Spelling {
    Certain(NaiveDate),
    /// Three numbers, with the date they make in each order that makes one.
    Numbers(Vec<(FieldOrder, NaiveDate)>),
}

/// The dates in `column`, one for each row of `table`.
pub(crate) fn read_column(table: &Table, column: &str) -> Result<Vec<Option<Moment>>, Error> {
    let mut orders = vec![FieldOrder::Dmy, FieldOrder::Mdy, FieldOrder::Ymd];
    let (mut moments, mut unsettled) = (Vec::with_capacity(table.rows().count()), Vec::new());
    for row in table.rows() {
        let Some(cell) = row.optional(column).filter(|cell| *cell != "-" && !cell.eq_ignore_ascii_case("unknown"))
        else {
            moments.push(None);
            continue;
        };
        let (spelling, clock) = spell(cell).ok_or_else(|| not_a_date(row, cell))?;
        match spelling {
            Spelling::Certain(date) => moments.push(Some(clock.on(date))),
            Spelling::Numbers(readings) => {
                orders.retain(|order| readings.iter().any(|(reading, _)| reading == order));
                if orders.is_empty() {
                    let problem = format!("the date `{cell}` orders day and month unlike the rows above it. {REMEDY}");
                    return Err(row.error(problem));
                }
                unsettled.push((moments.len(), row, readings, clock));
                moments.push(None);
            }
        }
    }
    for (at, row, readings, clock) in unsettled {
        moments[at] = Some(clock.on(settle(row, row.required(column)?, readings, &orders)?));
    }
    Ok(moments)
}

/// Where the clocks of several time zones would put a patient's studies out of order, all are read on the first one's.
pub(crate) fn reconcile_zones<'a>(moments: &mut [Option<Moment>], patients: impl Iterator<Item = &'a str>) {
    let mut zoned = HashMap::<_, Vec<_>>::new();
    for (moment, patient) in moments.iter_mut().zip(patients) {
        if let Some(moment @ &mut Moment { date, time: Some(time), utc_offset: Some(offset) }) = moment.as_mut() {
            zoned.entry(patient).or_default().push((date.and_time(time) - TimeDelta::minutes(offset.into()), moment));
        }
    }
    for mut studies in zoned.into_values() {
        studies.sort_by_key(|(instant, _)| *instant);
        if !studies.is_sorted_by(|(_, one), (_, next)| (one.date, one.time) < (next.date, next.time)) {
            let utc_offset = studies[0].1.utc_offset;
            for (instant, moment) in studies {
                let local = instant + TimeDelta::minutes(utc_offset.unwrap_or(0).into());
                *moment = Moment { date: local.date(), time: Some(local.time()), utc_offset };
            }
        }
    }
}

fn not_a_date(row: Row, cell: &str) -> Error {
    if cell.parse::<f32>().is_ok_and(|number| (10_000.0..100_000.0).contains(&number)) {
        row.error(format!("`{cell}` is a spreadsheet's day number. Format the column as dates and save again."))
    } else {
        row.error(format!("`{cell}` is not a date. {REMEDY}"))
    }
}

/// Picks among a cell's readings, given the `orders` that fit every row of its column.
fn settle(
    row: Row,
    cell: &str,
    mut readings: Vec<(FieldOrder, NaiveDate)>,
    orders: &[FieldOrder],
) -> Result<NaiveDate, Error> {
    // Wherever dates are written with dots, the day comes first.
    let dotted = cell.matches('.').count() >= 2 && orders.contains(&FieldOrder::Dmy);
    readings.retain(|(order, _)| if dotted { *order == FieldOrder::Dmy } else { orders.contains(order) });
    let (_, date) = *readings.first().ok_or_else(|| not_a_date(row, cell))?;
    match readings.iter().find(|(_, other)| *other != date) {
        None => Ok(date),
        Some((_, other)) => {
            let (date, other) = (date.format("%-d %B %Y"), other.format("%-d %B %Y"));
            Err(row.error(format!("the date `{cell}` is ambiguous: it may be {date} or {other}. {REMEDY}")))
        }
    }
}

fn spell(cell: &str) -> Option<(Spelling, Clock)> {
    // The form that large tables have needs no pattern, which would take seconds over all their rows.
    if let &[_, _, _, _, b'-', _, _, b'-', _, _] = cell.as_bytes()
        && cell.bytes().filter(u8::is_ascii_digit).count() == 8
    {
        return Some((Spelling::Certain(date(&cell[..4], &cell[5..7], &cell[8..])?), Clock::default()));
    }
    let Some(clock) = TIME_OF_DAY.captures(cell) else { return Some((spell_date(cell)?, Clock::default())) };
    let number = |name| clock.name(name).and_then(|digits| digits.as_str().parse().ok()).unwrap_or(0);
    let hour = match clock.name("half") {
        Some(half) if half.as_str().eq_ignore_ascii_case("pm") => number("hour") % 12 + 12,
        Some(_) => number("hour") % 12,
        None => number("hour"),
    };
    let time = NaiveTime::from_hms_opt(hour, number("minute"), number("second"))?;
    let sign = if clock.name("sign").is_some_and(|sign| sign.as_str() == "-") { -1 } else { 1 };
    let utc_offset = (!clock["zone"].is_empty()).then(|| sign * (number("hours") * 60 + number("minutes")) as i32);
    Some((spell_date(&cell[..clock.get(0)?.start()])?, Clock { time: Some(time), utc_offset }))
}

fn spell_date(text: &str) -> Option<Spelling> {
    let (mut numbers, mut month) = (Vec::new(), None);
    for field in FIELD.captures_iter(text) {
        if let Some(digits) = field.get(1) {
            numbers.push(digits.as_str());
        } else if let Some(named) = month_named(&field[2]) {
            month = Some(named.number_from_month().to_string());
        } else if field[2].parse::<chrono::Weekday>().is_err() && !field[2].eq_ignore_ascii_case("of") {
            return None;
        }
    }
    let certain = match (month, &numbers[..]) {
        (Some(month), &[year, day]) if year.len() == 4 => date(year, &month, day),
        (Some(month), &[day, year]) => date(year, &month, day),
        // DICOM's form, which pandas turns into a float when the column has gaps.
        (None, &[packed] | &[packed, "0"]) if packed.len() == 8 => date(&packed[..4], &packed[4..6], &packed[6..]),
        (None, &[year, month, day]) if year.len() == 4 => date(year, month, day),
        (None, &[first, second, third]) => {
            let readings = [
                (FieldOrder::Dmy, date(third, second, first)),
                (FieldOrder::Mdy, date(third, first, second)),
                (FieldOrder::Ymd, date(first, second, third)),
            ];
            let readings: Vec<_> = readings.into_iter().filter_map(|(order, date)| Some((order, date?))).collect();
            return (!readings.is_empty()).then_some(Spelling::Numbers(readings));
        }
        _ => None,
    };
    certain.map(Spelling::Certain)
}

fn month_named(word: &str) -> Option<Month> {
    if word.eq_ignore_ascii_case("sept") { Some(Month::September) } else { word.parse().ok() }
}

fn date(year: &str, month: &str, day: &str) -> Option<NaiveDate> {
    let year = match (year.len(), year.parse::<i32>().ok()?) {
        (2, year) if year < CENTURY_PIVOT => 2000 + year,
        (2, year) => 1900 + year,
        (4, year @ 1800..) => year,
        _ => return None,
    };
    NaiveDate::from_ymd_opt(year, month.parse().ok()?, day.parse().ok()?)
}
