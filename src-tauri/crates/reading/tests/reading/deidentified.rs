//! Names and places that only a report's text or a film's pixels hold, and what taking them out costs.

use std::collections::BTreeMap;

use exchange::deidentify::{Identifiers, Scrubber};
use image::{GrayImage, imageops};
use imaging::Radiograph;
use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster};
use reading::{DeidentifyRequest, PatientId};

use crate::desk::{Desk, Film, chest, png};
use crate::outside_data::outside_data;

fn scrubbed(text: &str) -> String {
    Scrubber::new(&Identifiers::default()).scrub(text)
}

#[test]
fn a_name_or_place_goes_however_it_is_written() {
    for (text, expected) in [
        ("Discussed with Okonkwo at Mercy General.", "Discussed with _ at _ _."),
        ("Smith was told. No pneumothorax.", "_ was told. No pneumothorax."),
        ("TRANSFERRED FROM BOSTON. SEEN BY JOHN BAKER.", "TRANSFERRED FROM _. SEEN BY _ _."),
        ("discussed with mary green. effusion as in kowalczyk's film", "discussed with _ _. effusion as in _'s film"),
        ("Her daughter Jane Long fell at 12 Elm Street, Leeds LS1 4QZ.", "Her daughter _ _ fell at 12 _ _, _ _1 4_."),
        ("john smith has a cough", "_ _ has a cough"),
        ("Иванов and 山田 agree.", "_ and _ agree."),
        ("Old record K48213, see www.example.org/a. CABG 2011.", "Old record K_, see _. CABG [date]."),
    ] {
        assert_eq!(scrubbed(text).replace("[redacted]", "_"), expected);
    }
}

#[test]
fn a_surname_that_is_a_word_of_reports_goes_where_it_names_someone() {
    for (text, expected) in [
        ("Discussed with Long at noon. Long line in place.", "Discussed with _ at noon. Long line in place."),
        (
            "findings discussed by phone with white. small effusion.",
            "findings discussed by phone with _. small effusion.",
        ),
        ("DISCUSSED WITH SMALL AT NOON. SMALL EFFUSION.", "DISCUSSED WITH _ AT NOON. SMALL EFFUSION."),
        ("Dr. Small saw it, and so did dr long.", "Dr. _ saw it, and so did dr _."),
        ("Short was told. White's note is in.", "_ was told. _'s note is in."),
        ("Repeated as Fielding asked, and shown to Turner.", "Repeated as _ asked, and shown to _."),
        ("Signed: Little\nJ. Sharp\nWall, MD", "Signed: _\nJ. _\n_, MD"),
        ("Long, Jane has a cough.", "_, _ has a cough."),
    ] {
        assert_eq!(scrubbed(text).replace("[redacted]", "_"), expected);
    }
    for text in [
        "There is a Small effusion in the Right Lower Lobe, and no Pneumothorax.",
        "Discussed with the team. Told the Dr. Small effusion. Notified immediately. Discussed with radiology.",
        "Hepatitis B. Large nodule. Follow the Fleischner guideline. The heart is small.",
    ] {
        assert_eq!(scrubbed(text), text);
    }
}

#[test]
fn what_is_taken_out_beside_a_device_does_not_read_as_its_removal() {
    let known = Identifiers { names: ["Sample".into()].into(), ..Identifiers::default() };
    let after = Scrubber::new(&known).scrub("Right chest drain (Sample). Left PICC 4471234.");
    assert_eq!(Vec::from_iter(language::read(&after).iter().map(|it| it.affirms())), [true, true], "{after}");
}

/// Draws `text` with each pixel of the font `scale` times as wide, and returns which pixels it inked.
fn burn(film: &mut GrayImage, text: &str, [left, top]: [u32; 2], scale: u32, grey: u8) -> Vec<(u32, u32)> {
    let mut ink = Vec::new();
    for (letter, place) in text.chars().zip(0..) {
        let glyph = get_raster(letter, FontWeight::Regular, RasterHeight::Size16).unwrap();
        for (x, y) in (0..glyph.width() as u32 * scale).flat_map(|x| (0..16 * scale).map(move |y| (x, y))) {
            let cover = u32::from(glyph.raster()[(y / scale) as usize][(x / scale) as usize]);
            let at = (left + place * glyph.width() as u32 * scale + x, top + y);
            let pixel = &mut film[at].0[0];
            *pixel = ((u32::from(*pixel) * (255 - cover) + u32::from(grey) * cover) / 255) as u8;
            ink.extend((cover > 0).then_some(at));
        }
    }
    ink
}

#[test]
fn burnt_in_text_is_blacked_out_in_any_size_grey_and_direction_and_the_chest_stays() {
    let clean = imageops::resize(&chest(0), 896, 896, imageops::FilterType::CatmullRom);
    let blacked_out = |film: &GrayImage| {
        let mut pixels = Radiograph::from_bytes(&png(film)).unwrap().for_viewport();
        (pixels.black_out_text(), pixels.values)
    };
    assert_eq!(blacked_out(&clean).0, 0.0);
    for (text, place, scale, grey, is_turned) in [
        ("SAMPLE^ALMA", [4, 2], 1, 255, false),
        ("Sample, Alma", [200, 400], 1, 255, false),
        ("19500229", [380, 760], 2, 0, false),
        ("Alma Sample", [20, 10], 5, 255, false),
        ("ID 4471234", [600, 4], 1, 120, true),
    ] {
        let mut film = clean.clone();
        let mut ink = burn(&mut film, text, place, scale, grey);
        if is_turned {
            film = imageops::rotate90(&film);
            ink.iter_mut().for_each(|at| *at = (895 - at.1, at.0));
        }
        let (share, values) = blacked_out(&film);
        let (black, around) = (*values.iter().min().unwrap(), |(x, y): (u32, u32)| (y * 896 + x) as usize);
        assert!(ink.into_iter().all(|at| values[around(at) - 1..=around(at) + 1] == [black; 3]), "{text}");
        assert!(share < 0.006 * (scale * scale) as f32 + 0.01, "{text}: {share}");
    }
}

#[tokio::test]
async fn an_export_blacks_out_what_no_header_declares_and_leaves_out_a_page_of_text() {
    let (desk, mut film, mut page) = (Desk::new().await, chest(0), GrayImage::from_pixel(224, 224, [255].into()));
    let ink = burn(&mut film, "SAMPLE^ALMA 7", [4, 2], 1, 255);
    (0..12).for_each(|line| drop(burn(&mut page, "Referral of Alma Sample, ID 7", [4, 4 + 18 * line], 1, 0)));
    for (study, picture) in [("2.25.1", &film), ("2.25.2", &chest(1)), ("2.25.3", &page)] {
        desk.add(Film::new(study, &format!("2024010{}", &study[5..])).showing(picture)).await;
    }
    let (patients, folder) = (vec![PatientId(1)], desk.path("set"));
    let request = DeidentifyRequest { patients, folder, reports: false, keeps_unknown_words: false };
    let summary = desk.exporter.export_deidentified(&request).await.unwrap();
    assert_eq!((summary.images, summary.blacked_out, &*summary.left_out[0].study), (2, 1, "2.25.3"));
    let studies = dataset::DataSet::open(&request.folder).unwrap().studies;
    let values = |film: Result<Radiograph, imaging::Error>| film.unwrap().for_viewport().values;
    let [first, second] = [0, 1].map(|number| values(Radiograph::open(&studies[number].image)));
    let black = *first.iter().min().unwrap();
    assert!(ink.into_iter().all(|(x, y)| first[(y * film.width() + x) as usize] == black));
    assert!(second == values(Radiograph::from_bytes(&Film::new("2.25.2", "").showing(&chest(1)).bytes())));
}

#[test]
fn the_words_of_reports_stay_in_any_case_and_with_a_slip() {
    let text = "Lines and Tubes: Swan-Ganz catheter isn't moved. Kerley B lines. Bibasilar haziness, T12 wedging, 1500 ml. \
                No pnemothorax. Oedema has worsened. Recommend CT.";
    for text in [text.to_owned(), text.to_uppercase(), text.to_lowercase()] {
        assert_eq!(scrubbed(&text), text);
    }
}

/// Prints the figures of docs/archive.md.
#[test]
#[ignore = "needs outside data"]
fn few_words_go_and_the_findings_stay_in_outside_data() {
    let studies = dataset::DataSet::open(&outside_data("data/iu-xray")).unwrap().studies;
    // Its makers have put XXXX for what they took out.
    let iu_xray = |split| {
        let reports = studies.iter().filter(|study| study.split == split);
        Vec::from_iter(reports.map(|it| format!("{}\n\n{}", it.findings, it.impression).replace("XXXX", "")))
    };
    let cases = std::fs::read_to_string(outside_data("dictated").join("cases.jsonl")).unwrap();
    let dictated = cases.lines().map(|line| {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        ["findings", "impression"].map(|key| case[key].as_str().unwrap_or_default()).join("\n\n")
    });
    let (train, test) = (iu_xray(dataset::Split::Train), iu_xray(dataset::Split::Test));
    for (name, reports) in [("train", train), ("test", test), ("dictated", dictated.collect())] {
        let (mut lost, mut total, mut misread) = (BTreeMap::<String, usize>::new(), 0, 0);
        for report in &reports {
            let after = scrubbed(report);
            let (words, kept) = (Vec::from_iter(language::words(report)), Vec::from_iter(language::words(&after)));
            total += words.len();
            words.into_iter().filter(|word| !kept.contains(word)).for_each(|word| *lost.entry(word).or_default() += 1);
            misread += usize::from(language::observations(report) != language::observations(&after));
        }
        let count: usize = lost.values().sum();
        println!("{name}: {count} of {total} words go, and {misread} of {} reports read otherwise", reports.len());
        if std::env::var("SHOW").is_ok_and(|shown| shown == name) {
            println!("{lost:?}");
        }
        assert!(count * 50 < total && misread * 100 <= reports.len());
    }
}
