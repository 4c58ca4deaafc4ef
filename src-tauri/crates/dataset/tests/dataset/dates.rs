use chrono::{Datelike, Days, NaiveDate};
use proptest::prelude::*;

use crate::{assert_says, open, seeded};

/// The dates of one patient's studies, written as `cells`.
fn read(cells: &[&str]) -> Result<Vec<String>, String> {
    let rows: String = cells.iter().enumerate().map(|(index, cell)| format!("p,s{index},i.png,\"{cell}\"\n")).collect();
    let set = open(format!("patient_id,study_id,image,study_date\n{rows}"))?;
    Ok(set.studies.iter().map(|study| study.date.map(|date| date.to_string()).unwrap_or_default()).collect())
}

fn dates() -> impl Strategy<Value = NaiveDate> {
    // Into the 2200s, where MIMIC-CXR's shifted dates lie.
    (0..110_000_u64).prop_map(|days| NaiveDate::from_ymd_opt(1920, 1, 1).unwrap() + Days::new(days))
}

#[rustfmt::skip]
const CERTAIN: &[&str] = &[
    "%Y-%m-%d", "%Y/%-m/%-d", "%Y.%m.%d", "%Y%m%d", "%Y%m%d.0", "%d.%m.%Y", "%-d. %-m. %Y", "%-d %b %Y", "%d-%b-%Y",
    "%d%b%Y", "%B %-d, %Y", "%A, %-d %B %Y", "%Y-%b-%d", "%Y年%-m月%-d日",
];
const TIMES: &[&str] = &["", " 09:30", "T23:59:59Z", " 00:00:00", "T01:02:03.456+05:30", ", 4:05 PM"];

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_certain_spelling_gives_its_date(
        date in dates(),
        format in prop::sample::select(CERTAIN),
        time in prop::sample::select(TIMES),
        capitals: bool,
    ) {
        let cell = format!("{}{time}", date.format(format));
        let cell = if capitals { cell.to_uppercase() } else { cell };
        prop_assert_eq!(read(&[&cell]), Ok(vec![date.to_string()]), "{}", cell);
    }

    #[test]
    fn slashed_dates_are_read_right_or_refused_as_ambiguous(
        column in prop::collection::vec(dates(), 1..4),
        format in prop::sample::select(&["%d/%m/%Y", "%-m/%-d/%Y", "%d-%m-%Y"][..]),
    ) {
        let cells: Vec<_> = column.iter().map(|date| date.format(format).to_string()).collect();
        let result = read(&cells.iter().map(String::as_str).collect::<Vec<_>>());
        if column.iter().any(|date| date.day() > 12) || column.iter().all(|date| date.day() == date.month()) {
            prop_assert_eq!(result, Ok(column.iter().map(NaiveDate::to_string).collect()));
        } else {
            assert_says(result.unwrap_err(), "is ambiguous");
        }
    }

    #[test]
    fn any_other_cell_is_a_date_or_a_message_with_its_row(cell in "[0-9]{0,9}[-./ :Tté]{0,2}[0-9a-z]{0,4}[-./ :]?[0-9]{0,12}") {
        if let Err(message) = read(&[&cell]) {
            assert_says(message, "studies.csv, row 2: ");
        }
    }
}

#[test]
fn short_years_ordinals_and_gaps_are_read() {
    let read = read(&["1/25/21", "3/4/98", "4-Mar-20", "Sept 3rd, 2021", "", "n/a", "unknown"]).unwrap();
    assert_eq!(read, ["2021-01-25", "1998-03-04", "2020-03-04", "2021-09-03", "", "", ""]);
}

#[test]
fn doubtful_dates_are_refused_with_their_row_and_cause() {
    let refusals = [
        (
            &["2021-01-01", "03/04/2021"][..],
            "row 3: the date `03/04/2021` is ambiguous: it may be 3 April 2021 or 4 March 2021",
        ),
        (&["25/03/21"], "may be 25 March 2021 or 21 March 2025"),
        (&["25/03/2021", "03/25/2021"], "row 3: the date `03/25/2021` orders day and month unlike"),
        (&["2021-02-30"], "row 2: `2021-02-30` is not a date"),
        (&["March 2021"], "is not a date"),
        (&["44280"], "a spreadsheet's day number"),
    ];
    for (cells, expected) in refusals {
        assert_says(read(cells).unwrap_err(), expected);
    }
}

#[test]
fn timelines_follow_date_then_time_then_order() {
    let set = open(
        "patient_id,study_id,image,study_date,order\n\
         b,b-late,i,2021-03-04 1:00 pm,\nb,b-next,i,2021-03-05,\nb,b-early,i,2021-03-04 12:30 am,\n\
         a,a-10,i,,10\na,a-9,i,2021-01-01,9\n",
    )
    .unwrap();
    let ids: Vec<_> = set.timelines(None).concat().iter().map(|study| study.study_id.as_str()).collect();
    assert_eq!(ids, ["a-9", "a-10", "b-early", "b-late", "b-next"]);
}

#[test]
fn studies_in_two_time_zones_are_ordered_by_the_instant() {
    let rows = "1,b,b,2024-01-01 15:20-04:00\n1,a,a,2024-01-01 18:05Z\n\
                2,d,d,2024-01-01T23:30-0400\n2,c,c,2024-01-02T01:00+00\n\
                3,e,e,2024-01-01 12:00+01:00\n3,f,f,2024-07-01 00:30+02:00";
    let set = crate::open(format!("patient_id,study_id,image,study_date\n{rows}")).unwrap();
    assert_eq!(String::from_iter(set.timelines(None).concat().iter().map(|study| &*study.study_id)), "abcdef");
    assert_eq!(set.studies[5].date.unwrap().to_string(), "2024-07-01");
}
