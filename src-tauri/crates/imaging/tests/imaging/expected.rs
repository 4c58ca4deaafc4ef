//! Every row of an `expected.csv`: what the file is, whose it is, and how it looks.

use std::path::Path;

use image::{GrayImage, Luma};
use imaging::{Radiograph, inspect, read_file};
use serde::Deserialize;

use crate::outside_data::outside_data;
use crate::support::{cases, largest_difference, windowed};

#[derive(Deserialize)]
struct Row {
    file: String,
    rows: Option<u32>,
    columns: Option<u32>,
    patient_id: Option<String>,
    patient_name: String,
    study_date: Option<chrono::NaiveDate>,
    expect: String,
    tolerance: Option<u8>,
}

#[test]
fn synthetic_cases_are_read_and_shown_right() {
    assert_eq!(check_folder(&cases()), 72);
}

#[test]
#[ignore = "needs outside data"]
fn public_files_are_read_and_shown_right_in_outside_data() {
    let folder = outside_data("dicom/public");
    assert!(check_folder(&folder) > 0);
}

fn check_folder(folder: &Path) -> usize {
    let table = csv::Reader::from_path(folder.join("expected.csv")).unwrap();
    let rows: Vec<Row> = table.into_deserialize().map(Result::unwrap).collect();
    let faults: Vec<_> = rows.iter().filter_map(|row| Some(format!("{}: {}", row.file, fault(folder, row)?))).collect();
    assert!(faults.is_empty(), "{faults:#?}");
    rows.len()
}

fn fault(folder: &Path, row: &Row) -> Option<String> {
    let path = folder.join(&row.file);
    let radiograph = match (Radiograph::open(&path), row.expect.as_str()) {
        (Ok(radiograph), "display") => radiograph,
        (Ok(_), _) => return Some("was shown".into()),
        (Err(error), expected) => {
            let outcome = if error.is_not_an_image() { "skip" } else { "error" };
            return (outcome != expected).then(|| error.to_string());
        }
    };
    let header = radiograph.header();
    let name = Some(row.patient_name.trim_end_matches(['^', '='])).filter(|name| !name.is_empty());
    let read = (
        Some(header.height),
        Some(header.width),
        &header.patient.id,
        header.patient.name.as_deref(),
        header.study.date,
    );
    if read != (row.rows, row.columns, &row.patient_id, name, row.study_date) {
        return Some(format!("read as {read:?}"));
    }
    assert_eq!(&inspect(&read_file(&path).unwrap()).unwrap(), header);

    let expected = image::open(path.with_extension("expected.png")).unwrap().into_luma8();
    let rendered = radiograph.render();
    let difference = largest_difference(&area_average(&rendered, expected.width(), expected.height()), &expected);
    let viewport = radiograph.for_viewport();
    let in_viewport =
        largest_difference(&windowed(&viewport, &viewport.windows[0]), &header.orientation.turn.picture(rendered));
    (Some(difference) > row.tolerance || in_viewport > 1)
        .then(|| format!("off by {difference} grey levels, and by {in_viewport} more in the viewport"))
}

/// Each source pixel counts by the share of it that a target pixel covers.
fn area_average(source: &GrayImage, width: u32, height: u32) -> GrayImage {
    let shares = |target: u32, targets: u32, sources: u32| {
        let [from, to] = [target, target + 1].map(|edge| f64::from(edge * sources) / f64::from(targets));
        let share = move |pixel: u32| (to.min(f64::from(pixel + 1)) - from.max(pixel.into())) / (to - from);
        (from as u32..to.ceil() as u32).map(move |pixel| (pixel, share(pixel)))
    };
    GrayImage::from_fn(width, height, |x, y| {
        let row = |row| {
            shares(x, width, source.width())
                .map(|(column, share)| share * f64::from(source[(column, row)][0]))
                .sum::<f64>()
        };
        Luma([shares(y, height, source.height()).map(|(index, share)| share * row(index)).sum::<f64>().round() as u8])
    })
}
