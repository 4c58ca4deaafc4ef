//! An imported report is whole, and each part of it stands under the right heading.

use dicom_core::value::DataSetSequence;
use dicom_core::{DataElement, VR};
use dicom_dictionary_std::{tags, uids};
use dicom_object::{FileMetaTableBuilder, InMemDicomObject};
use rand::prelude::*;
use reading::*;

use crate::desk::*;

type Item = InMemDicomObject;

/// `name` is a concept's meaning, after its code and a bar unless that is a private one.
fn item(value_type: &str, name: &str, text: Option<&str>, children: Vec<Item>) -> Item {
    let (code, meaning) = name.split_once('|').unwrap_or(("X1", name));
    let concept =
        [DataElement::new(tags::CODE_VALUE, VR::SH, code), DataElement::new(tags::CODE_MEANING, VR::LO, meaning)];
    let elements = [
        DataElement::new(tags::RELATIONSHIP_TYPE, VR::CS, "CONTAINS"),
        DataElement::new(tags::VALUE_TYPE, VR::CS, value_type),
        DataElement::new(
            tags::CONCEPT_NAME_CODE_SEQUENCE,
            VR::SQ,
            DataSetSequence::from(vec![Item::from_element_iter(concept)]),
        ),
        DataElement::new(tags::CONTENT_SEQUENCE, VR::SQ, DataSetSequence::from(children)),
    ];
    Item::from_element_iter(elements.into_iter().chain(text.map(|it| DataElement::new(tags::TEXT_VALUE, VR::UT, it))))
}

fn text(name: &str, value: &str) -> Item {
    item("TEXT", name, Some(value), Vec::new())
}

fn container(name: &str, children: Vec<Item>) -> Item {
    item("CONTAINER", name, None, children)
}

/// Each `version` is another file.
fn sr(study: &str, version: u32, items: Vec<Item>) -> Vec<u8> {
    let mut root = container("18748-4|Diagnostic Imaging Report", items);
    root.remove_element(tags::RELATIONSHIP_TYPE);
    root.put(DataElement::new(tags::SOP_CLASS_UID, VR::UI, uids::BASIC_TEXT_SR_STORAGE));
    root.put(DataElement::new(tags::SOP_INSTANCE_UID, VR::UI, format!("{study}.9.{version}")));
    root.put(DataElement::new(tags::STUDY_INSTANCE_UID, VR::UI, study));
    root.put(DataElement::new(tags::PATIENT_ID, VR::LO, "7"));
    let mut bytes = Vec::new();
    let meta = FileMetaTableBuilder::new().transfer_syntax(uids::EXPLICIT_VR_LITTLE_ENDIAN);
    root.with_meta(meta).unwrap().write_all(&mut bytes).unwrap();
    bytes
}

async fn add_study(desk: &Desk, number: usize) -> (String, StudyId) {
    let uid = format!("1.{number}");
    let study = desk.add(Film::new(&uid, "20240110").showing(&speck(number as u8))).await;
    (uid, study)
}

async fn take(desk: &Desk, file: &[u8]) -> ImportSummary {
    let paths = vec![desk.write("sr.dcm", file)];
    desk.importer.import(ImportRequest { paths, take_corrections: true, ..ImportRequest::default() }).await.unwrap()
}

/// Indication, technique, comparison, findings, impression and then each addendum, with a bar between them.
async fn stored(desk: &Desk, study: StudyId) -> String {
    let Report { content, addenda, .. } = desk.reports.report(study).await.unwrap();
    let ReportText { indication, technique, comparison, findings, impression } = content.text;
    let sections = [indication, technique, comparison, findings, impression].into_iter();
    sections.chain(addenda.into_iter().map(|addendum| addendum.text)).collect::<Vec<_>>().join("|")
}

#[tokio::test]
async fn each_part_stands_under_its_own_heading() {
    let (findings, whole) = ("121070|Findings", |words| vec![text("Report Text", words)]);
    let cases = [
        (
            vec![
                container("Support devices", vec![text("Support devices", "A drain.")]),
                text(findings, "Clear."),
                text("Clinical significance", "Little."),
                text("Opinion", "Normal."),
                text("Recommendation", "None."),
            ],
            "|||Support devices: A drain.\nClear.\nClinical significance: Little.|Normal.\nRecommendation: None.",
        ),
        (
            vec![
                text("Diagnosis", "Asthma."),
                text(findings, "Clear."),
                text("Referring physician's diagnosis", "Pneumonia."),
                text("Admitting Diagnosis", "Sepsis."),
                text("Diagnosis", "Normal."),
            ],
            "Diagnosis: Asthma.\nReferring physician's diagnosis: Pneumonia.\nAdmitting Diagnosis: Sepsis.|||Clear.|Normal.",
        ),
        (
            vec![
                container("121060|History", vec![text("Diagnosis", "Asthma.")]),
                container(findings, vec![text("Heart", "Large."), text("121073|Impression", "Cardiomegaly.")]),
                container("Addendum", vec![text("121071|Finding", "A nodule."), text("Impression", "Needs CT.")]),
                text("Addendum", "Told the ward."),
            ],
            "Asthma.|||Heart: Large.|Cardiomegaly.|A nodule.\nImpression: Needs CT.|Told the ward.",
        ),
        (
            whole(
                "== ADDENDUM 1 ==\r\nIMPRESSION: A nodule.\r\n== END OF ADDENDUM ==\r\nFINDINGS: Clear.\r\nIMPRESSION: Normal.",
            ),
            "|||Clear.|Normal.|IMPRESSION: A nodule.",
        ),
        (
            whole(
                "Addendum by Dr Sample: Seen again.\nImpression: A nodule.\n\nHistory: Cough.\nFindings: Clear.\nImpression: Normal.",
            ),
            "Cough.|||Clear.|Normal.|Addendum by Dr Sample: Seen again.\nImpression: A nodule.",
        ),
        (
            whole(
                "EXAM: Chest PA. CLINICAL DIAGNOSIS: Asthma. FINDINGS: Clear. IMPRESSION: Normal. ADDENDUM: Seen. FINDINGS: A nodule.",
            ),
            "CLINICAL DIAGNOSIS: Asthma.|Chest PA.||Clear.|Normal.|Seen.\nFINDINGS: A nodule.",
        ),
        (
            whole("INDICATION: Cough.\nCOMPARISON: None.\n\nA left effusion.\n\nIMPRESSION\nEffusion."),
            "Cough.||None.|A left effusion.|Effusion.",
        ),
        (
            ["HISTORY:", "Cough.", "FINDINGS:", "Clear.", "CONCLUSION:", "Normal."]
                .map(|line| text(findings, line))
                .into(),
            "Cough.|||Clear.|Normal.",
        ),
        (whole(r"HISTORY: Cough.\.br\FINDINGS: Clear.\.br\IMPRESSION: Normal."), "Cough.|||Clear.|Normal."),
        (
            whole("HISTORY: cough FINDINGS: No mass. Clear IMPRESSION: Normal.ICD-10 DIAGNOSIS: Asthma"),
            "cough\nICD-10 DIAGNOSIS: Asthma|||No mass. Clear|Normal.",
        ),
        (whole("Anamnese: Husten.\nBefund: Frei.\nBeurteilung: Normal."), "Husten.|||Frei.|Normal."),
    ];
    let desk = Desk::new().await;
    for (number, (items, expected)) in cases.into_iter().enumerate() {
        let (uid, study) = add_study(&desk, number).await;
        assert_eq!(take(&desk, &sr(&uid, 1, items)).await.reports, 1, "{expected}");
        assert_eq!(stored(&desk, study).await, expected);
    }
}

#[tokio::test]
async fn a_correction_keeps_its_sections_and_addenda_and_may_go_back_to_the_first_text() {
    let desk = Desk::new().await;
    let (uid, study) = add_study(&desk, 1).await;
    let first = || vec![text("History", "Cough."), text("Findings", "Left nodule.")];
    let second = vec![
        text("History", "Query pneumothorax."),
        text("Findings", "Right nodule."),
        text("Impression", "Needs CT."),
        text("Addendum", "Calcified."),
    ];
    let files = [sr(&uid, 1, first()), sr(&uid, 2, second), sr(&uid, 3, first())];
    take(&desk, &files[0]).await;
    assert_eq!(desk.import_path(desk.write("second.dcm", &files[1])).await.corrections.len(), 1);
    desk.patients.settle_corrections(study, true).await.unwrap();
    let corrected = "INDICATION: Query pneumothorax.\nFINDINGS: Right nodule.\nIMPRESSION: Needs CT.";
    let expected = format!("Cough.|||Left nodule.||{}{corrected}|Calcified.", archive::CORRECTED_REPORT);
    assert_eq!(stored(&desk, study).await, expected);
    let standing = desk.reports.standing_items(study, "").await.unwrap();
    assert_eq!(standing.iter().map(|item| item.words.to_lowercase().contains("right")).collect::<Vec<_>>(), [true]);

    for old in &files[..2] {
        assert_eq!(counts(&take(&desk, old).await), [0, 1, 0, 0]);
    }
    assert_eq!(take(&desk, &files[2]).await.corrected, 1);
    assert_eq!(desk.archive().report(study).await.unwrap().final_text().unwrap().findings, "Left nodule.");
}

#[tokio::test]
async fn an_older_version_that_comes_late_corrects_nothing() {
    let desk = Desk::new().await;
    let (uid, study) = add_study(&desk, 1).await;
    for (version, words, is_taken) in [(2, "Right.", true), (1, "Left.", false), (3, "Both.", true)] {
        let mut file = dicom_object::from_reader(&sr(&uid, version, vec![text("Findings", words)])[128..]).unwrap();
        file.put(DataElement::new(tags::CONTENT_DATE, VR::DA, format!("2024020{version}")));
        let mut bytes = Vec::new();
        file.write_all(&mut bytes).unwrap();
        assert_eq!(take(&desk, &bytes).await.skipped.is_empty(), is_taken);
        assert_eq!(desk.archive().report(study).await.unwrap().final_text().unwrap().findings == words, is_taken);
    }
}

#[tokio::test]
async fn an_addendum_in_a_file_of_its_own_joins_its_report() {
    let desk = Desk::new().await;
    let (uid, study) = add_study(&desk, 1).await;
    let addendum = desk.write("both/a.dcm", sr(&uid, 2, vec![text("Report Text", "ADDENDUM\nIMPRESSION: A nodule.")]));
    assert!(desk.import_path(addendum).await.skipped[0].reason.contains("only an addendum"));
    desk.write("both/b.dcm", sr(&uid, 1, vec![text("Findings", "Clear.")]));
    assert_eq!(desk.import_path(desk.path("both")).await.reports, 2);
    assert_eq!(stored(&desk, study).await, "|||Clear.||IMPRESSION: A nodule.");
}

const NAMES: [&str; 18] = [
    "121070|Findings",
    "121071|Finding",
    "121072|Impressions",
    "121060|History",
    "121078|Addendum",
    "121106|Comment",
    "73568-8|Communication of Critical Results",
    "55114-3|Prior Procedure Descriptions",
    "Addendum",
    "Diagnosis",
    "Referring diagnosis",
    "Technique",
    "Recommendation",
    "Report Text",
    "Lines and tubes",
    "ORIGINAL REPORT",
    "Beurteilung",
    "",
];

/// Writes reports at random. Each word is used once.
struct Writer {
    random: StdRng,
    words: Vec<String>,
}

impl Writer {
    fn word(&mut self) -> String {
        self.words.push(format!("W{}x", self.words.len()));
        self.words[self.words.len() - 1].clone()
    }

    fn prose(&mut self) -> String {
        let mut prose = String::new();
        for _ in 0..self.random.random_range(1..8) {
            let heading = NAMES.choose(&mut self.random).unwrap().rsplit('|').next().unwrap();
            prose += &match self.random.random_range(0..8) {
                0 => format!("{heading}: {}", self.word()),
                1 => format!("*** {} ***", heading.to_uppercase()),
                2 => format!("{heading} {}: {}", self.word(), self.word()),
                3 => format!("{} {heading}: {}", self.word(), self.word()),
                _ => self.word(),
            };
            prose += [". ", " ", "\r\n", ".\r\n", "\n\n"].choose(&mut self.random).unwrap();
        }
        prose
    }

    fn items(&mut self, depth: u32) -> Vec<Item> {
        let count = self.random.random_range(0..=depth + 1);
        let one = |_| {
            let name = NAMES.choose(&mut self.random).unwrap();
            let children = if depth > 0 { self.items(depth - 1) } else { Vec::new() };
            let mut item = match self.random.random_bool(0.4) {
                true => container(name, children),
                false => item("TEXT", name, Some(&self.prose()), children),
            };
            let relationships = ["CONTAINS", "CONTAINS", "HAS PROPERTIES", "HAS OBS CONTEXT", "INFERRED FROM", ""];
            let relationship = relationships.choose(&mut self.random).unwrap();
            item.put(DataElement::new(tags::RELATIONSHIP_TYPE, VR::CS, *relationship));
            item
        };
        (0..count).map(one).collect()
    }
}

#[tokio::test]
async fn every_word_of_any_report_and_of_its_correction_is_stored() {
    let desk = Desk::new().await;
    for seed in 0..100 {
        let (uid, study) = add_study(&desk, seed).await;
        let mut writer = Writer { random: StdRng::seed_from_u64(seed as u64), words: Vec::new() };
        for version in 1..=2 {
            let mut items = writer.items(2);
            items.insert(
                writer.random.random_range(0..=items.len()),
                container("Findings", vec![text("Lungs", &writer.word())]),
            );
            let file = sr(&uid, version, items);
            let summary = take(&desk, &file).await;
            assert_eq!(summary.reports + summary.corrected, 1, "seed {seed}: {summary:?}");
            let told = desk.reports.report(study).await.unwrap().content.critical.map(|critical| critical.told);
            let report = stored(&desk, study).await + &told.unwrap_or_default();
            for word in &writer.words {
                assert_eq!(report.matches(word).count(), 1, "seed {seed}: {word} in {report}");
            }
            assert_eq!(counts(&take(&desk, &file).await), [0, 1, 0, 0], "seed {seed}");
        }
    }
}
