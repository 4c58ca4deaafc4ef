use std::fs;

use clinical::{Finding, Progression};
use dataset::{DataSet, Split};
use proptest::prelude::*;

use crate::{assert_says, folder_with, open, put, seeded};

const STUDIES: &[&[&str]] = &[
    &["patient_id", "study_id", "image", "study_date", "view", "findings", "labels", "split"],
    &[
        "007",
        "s1",
        "images/one.png",
        "2021-03-04",
        "PA",
        "Clear; no \"mass\", é.\nTwo lines.",
        "Edema|Hernia, Hiatal",
        "val",
    ],
    &["007", "s2", "images/two.png", "", "AP", "=1+1", "", "val"],
];
const PAIRS: &[&[&str]] = &[
    &["prior_study_id", "current_study_id", "finding", "progression", "position"],
    &["s1", "s2", "pleural effusion", "worsened", "left lung"],
];
const BOXES: &[&[&str]] =
    &[&["study_id", "finding", "x", "y", "width", "height"], &["s1", "Edema", "0.25", "0.5", "0.125", "0.25"]];
const CASELESS_COLUMNS: [&str; 6] = ["image", "view", "split", "prior_study_id", "progression", "position"];

/// One way in which people and their programs save a table.
#[derive(Clone, Debug)]
struct Habits {
    separator: &'static str,
    line_end: &'static str,
    top: &'static str,
    spaces: bool,
    capitals: bool,
    empty_rows: bool,
    windows_paths: bool,
    reversed_columns: bool,
    quote_all: bool,
}

prop_compose! {
    fn habits()(
        separator in prop::sample::select(&[",", ";", "\t"][..]),
        line_end in prop::sample::select(&["\n", "\r\n", "\r"][..]),
        top in prop::sample::select(&["", "\u{feff}", "sep=;\n", "\u{feff}Chest studies, by study_id\n\nExported;today\n"][..]),
        [spaces, capitals, empty_rows, windows_paths, reversed_columns, quote_all] in any::<[bool; 6]>(),
    ) -> Habits {
        Habits { separator, line_end, top, spaces, capitals, empty_rows, windows_paths, reversed_columns, quote_all }
    }
}

impl Habits {
    fn save(&self, table: &[&[&str]]) -> String {
        let mut text = self.top.to_owned();
        for row in table {
            let mut cells: Vec<_> = row.iter().zip(table[0]).map(|(cell, column)| self.cell(cell, column)).collect();
            if self.reversed_columns {
                cells.reverse();
            }
            text += &(cells.join(self.separator) + "\n");
            if self.empty_rows {
                text += &format!("\n{}\n  \n", self.separator.repeat(row.len()));
            }
        }
        text.replace('\n', self.line_end)
    }

    fn cell(&self, clean: &str, column: &str) -> String {
        let mut cell = clean.to_owned();
        if self.capitals && (clean == column || CASELESS_COLUMNS.contains(&column)) {
            cell = cell.to_uppercase().replace('_', " ");
        }
        if self.windows_paths && clean.contains('/') {
            cell = format!(".\\{}", cell.replace('/', "\\"));
        }
        if self.separator == ";" && clean.starts_with("0.") {
            cell = cell.replace('.', ",");
        }
        if self.quote_all || cell.contains(['"', '\n']) || cell.contains(self.separator) {
            cell = format!("\"{}\"", cell.replace('"', "\"\""));
        }
        if self.spaces { format!(" {cell} ") } else { cell }
    }
}

const CLEAN: Habits = Habits {
    separator: ",",
    line_end: "\n",
    top: "",
    spaces: false,
    capitals: false,
    empty_rows: false,
    windows_paths: false,
    reversed_columns: false,
    quote_all: false,
};

fn saved(habits: &Habits, folder: &std::path::Path) -> DataSet {
    for (name, table) in [("studies.csv", STUDIES), ("pairs.csv", PAIRS), ("boxes.csv", BOXES)] {
        put(folder, name, habits.save(table));
    }
    DataSet::open(folder).unwrap()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn tables_as_people_save_them_read_like_clean_ones(habits in habits()) {
        let folder = folder_with(&[("images/one.png", ""), ("images/two.png", "")]);
        prop_assert_eq!(saved(&habits, folder.path()), saved(&CLEAN, folder.path()));
    }

    #[test]
    fn a_damaged_table_is_read_or_refused_by_name(edits in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..5)) {
        let mut bytes = CLEAN.save(STUDIES).into_bytes();
        for (place, byte) in edits {
            *place.get_mut(&mut bytes) = byte;
        }
        if let Err(message) = open(bytes) {
            assert_says(message, "studies.csv");
        }
    }
}

#[test]
fn a_clean_set_has_the_values_written_and_survives_being_written_again() {
    let folder = tempfile::tempdir().unwrap();
    let set = saved(&CLEAN, folder.path());
    let first = &set.studies[0];
    assert_eq!((&*first.patient_id, first.split, first.view.as_deref()), ("007", Split::Val, Some("PA")));
    assert_eq!((&first.image, &*first.findings), (&folder.path().join("images/one.png"), STUDIES[1][5]));
    assert_eq!(first.labels, ["Edema", "Hernia, Hiatal"]);
    assert_eq!((set.pairs[0].finding, set.pairs[0].progression), (Finding::Effusion, Progression::Worsened));
    assert_eq!((set.regions[0].x, set.regions[0].width), (0.25, 0.125));

    set.write_tables().unwrap();
    assert_eq!(DataSet::open(&folder.path().join("studies.csv")).unwrap(), set);
    let written = fs::read_to_string(folder.path().join("studies.csv")).unwrap();
    assert_says(&written, ",images/two.png,,,AP, =1+1,");
}

#[test]
fn paths_from_another_machine_are_found_inside_the_folder() {
    let table = "patient_id,study_id,image\np,a,C:\\Users\\x\\Set\\one.png\np,b,D:\\scans\\images\\two.png\np,c,D:\\other\\one.png\n";
    let root = folder_with(&[("set/Studies.CSV", table), ("set/one.png", ""), ("set/images/two.png", "")]);
    let folder = root.path().join("set");
    let set = DataSet::open(&folder).unwrap();
    assert_eq!(set.name, "set");
    assert_eq!(
        [&set.studies[0].image, &set.studies[1].image],
        [&folder.join("one.png"), &folder.join("images/two.png")]
    );
    assert!(!set.studies[2].image.exists(), "a file of the same name from another folder is not that image");
}

#[test]
fn ids_and_paths_match_however_accents_and_whole_numbers_are_written() {
    let table = "patient_id,study_id,image,view\nZoë,12.0,zoë.png,pa.\nZoe\u{308},1.2.0,zoe\u{308}.png,";
    let folder = folder_with(&[("studies.csv", table), ("zoe\u{308}.png", "")]);
    let set = DataSet::open(folder.path()).unwrap();
    let [first, second] = set.timelines(None)[0][..] else { panic!("{set:?}") };
    assert_eq!((&*first.study_id, &*second.study_id, first.view.as_deref()), ("12", "1.2.0", Some("PA")));
    assert!(first.image.is_file() && second.image.is_file());
}

#[test]
fn unicode_text_from_a_spreadsheet_is_read_and_a_legacy_encoding_is_named() {
    let utf16: Vec<_> =
        "\u{feff}patient_id\tstudy_id\timage\r\nü\ts\ti\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(open(&utf16).unwrap().studies[0].patient_id, "ü");
    assert_says(open(&utf16[2..]).unwrap_err(), "row 1: the encoding is not UTF-8");
    let latin1 = b"Title\r\n\r\npatient_id,study_id,image\r\na,\"two\r\nlines\",i\r\n\r\nM\xfcller,s,i\r\n";
    assert_says(open(latin1).unwrap_err(), "studies.csv, row 6: the encoding is not UTF-8");
}

#[test]
fn faulty_studies_are_refused_with_row_and_cause() {
    let refusals = [
        ("", "no studies below the header"),
        (",s,i", "row 2: `patient_id` is empty"),
        ("p,s,i,train\np,t,i,test", "row 3: patient `p` is in two splits: test here and train in row 2"),
        ("p,s,i,holdout", "`holdout` is not a split. Use one of: train, val, test."),
        ("p,s,i\nq,s,i", "row 3: study `s` is already in row 2"),
        ("1.23457E+11,s,i", "a spreadsheet has rounded `patient_id`"),
        ("p,s,i\nP,t,i", "differ only in letter case"),
        ("p,s,i,train,1.5", "`1.5` in `order` is not a plain whole number"),
        ("p,s,i,train,1,Clear, no edema", "row 2: there are more values than columns"),
        ("p,s,i,train,1,\"Clear\nq,t,i", "row 2: a quotation mark opens a value and never closes"),
        ("p,s,i,train,1,\"Clear\nq,t,i,train,1,\"Effusion\"", "row 2: a quotation mark opens a value and never closes"),
        ("p,s,i\np,t,\"i,train,1,\"Clear\"", "row 3: a quotation mark opens a value and never closes"),
        ("p,s,a.png,train,1,\"Clear\nq,t,b.png,train,1,Effusion\"", "row 2: a quotation mark opens a value"),
        ("NaN,s,i", "row 2: `patient_id` is `NaN`, which marks a missing value"),
        ("p,null,i", "row 2: `study_id` is `null`"),
    ];
    for (rows, expected) in refusals {
        assert_says(open(format!("patient_id,study_id,image,split,order,findings\n{rows}\n")).unwrap_err(), expected);
    }
    assert_says(open("patient_id;study;image\np;s;i").unwrap_err(), "no column is named `study_id`");
    assert_says(open("patient_id,study_id,image,Image\np,s,i,j").unwrap_err(), "two columns are named `Image`");
}

#[test]
fn faulty_pairs_and_boxes_are_refused_but_leave_the_studies_readable() {
    let refusals = [
        ("pairs.csv", PAIRS, "a,x,edema,stable", "pairs.csv, row 2: study `x` is not in studies.csv"),
        ("pairs.csv", PAIRS, "a,c,edema,stable", "belong to two patients"),
        ("pairs.csv", PAIRS, "a,b,gout,stable", "`gout` is not a known finding"),
        ("boxes.csv", BOXES, "a,edema,120,80,40,40", "not in pixels"),
        ("boxes.csv", BOXES, "a,edema,NaN,0,1,1", "`NaN` in `x` is not a number"),
    ];
    for (name, table, row, expected) in refusals {
        let folder = folder_with(&[("studies.csv", "patient_id,study_id,image\np,a,i\np,b,i\nq,c,i")]);
        put(folder.path(), name, format!("{}\n{row}", table[0].join(",")));
        assert_says(DataSet::open(folder.path()).unwrap_err(), expected);
        assert_eq!(DataSet::open_studies(folder.path()).unwrap().studies.len(), 3);
    }
}

#[test]
fn a_table_past_the_limit_is_refused_unread() {
    let folder = tempfile::tempdir().unwrap();
    fs::File::create(folder.path().join("studies.csv")).unwrap().set_len(1 << 30).unwrap();
    assert_says(DataSet::open(folder.path()).unwrap_err(), "512 MB at most");
}

#[test]
fn a_small_file_of_very_many_rows_is_refused_and_a_very_wide_one_is_read() {
    assert_says(
        open("patient_id,study_id,image\n".to_owned() + &"p,s,i\n".repeat(2_000_001)).unwrap_err(),
        "2000000 rows",
    );
    let (names, cells): (String, String) = (0..200_000).map(|at| (format!("c{},", at / 2), "0,")).unzip();
    let set = open(format!("{names}patient_id,study_id,image,findings\n{cells}p,s,i,\"Bat-wing\" edema")).unwrap();
    assert_eq!([&set.studies[0].study_id, &set.studies[0].findings], ["s", "Bat-wing edema"]);
}

#[test]
fn patients_without_a_split_get_a_seeded_one_that_never_changes() {
    let rows: String = (0..4000).map(|study| format!("p{},s{study},i\n", study / 2)).collect();
    let set = open(format!("patient_id,study_id,image\n{rows}")).unwrap();
    let patients = Split::ALL.map(|split| set.timelines(Some(split)));
    assert!(patients.iter().flatten().all(|timeline| timeline.len() == 2));
    assert_eq!(patients.map(|timelines| timelines.len()), [1402, 198, 400]);

    let partly = open("patient_id,study_id,image,split\np,a,i,\np,b,i,validation").unwrap();
    assert_eq!(partly.studies[0].split, Split::Val);
}

#[test]
fn a_quote_that_a_later_row_closes_is_refused_in_any_column_and_table() {
    let refusal = |files: &[(&str, &str)]| DataSet::open(folder_with(files).path()).unwrap_err().to_string();
    let header = "patient_id,study_id,image,notes\n";
    for rows in ["1,a,a.png,\"new\n2,b,b.png,tube of 5\"", "1,a,IM1,\"new\n2,b,IM2,tube of 5\""] {
        assert_says(
            refusal(&[("studies.csv", &format!("{header}{rows}")), ("IM1", ""), ("IM2", "")]),
            "row 2: a quotation",
        );
    }
    let studies = format!("{header}1,a,a.png,\"one,\ntwo, three, four, five\"\n1,b,b.png,");
    let pairs = "prior_study_id,current_study_id,finding,progression,position\na,b,edema,stable,\"left\na,b,effusion,stable,left\"";
    assert_says(refusal(&[("studies.csv", &studies), ("pairs.csv", pairs)]), "pairs.csv, row 2: a quotation");
}

#[test]
fn studies_whose_patient_is_unknown_are_nobodys_priors() {
    let set = open("patient_id,study_id,image\nunknown,a,a\nunknown,b,b\n?,c,c\n?,d,d\n0,e,e\n0,f,f").unwrap();
    assert_eq!(set.timelines(None).iter().map(Vec::len).collect::<Vec<_>>(), [2, 1, 1, 1, 1]);
}
