use std::process::Command;

use rand::prelude::*;
use reading::*;

use crate::desk::*;

async fn sign(desk: &Desk, study: StudyId, findings: &str, stage: Option<Stage>) {
    let Report { revision, mut content, .. } = desk.reports.report(study).await.unwrap();
    content.text.findings = findings.into();
    let revision = desk.reports.save_report(study, revision, &content).await.unwrap();
    if let Some(stage) = stage {
        desk.reports
            .sign(SignRequest { study, revision, stage, seen: Seen::default(), acknowledged: true })
            .await
            .unwrap();
    }
}

#[tokio::test]
async fn a_signed_version_is_always_the_same_two_objects() {
    let desk = Desk::new().await;
    let study = desk.add(Film::new("1.2", "20240110")).await;
    let objects = async || {
        let objects = [desk.exporter.signed_as_sr(study).await, desk.exporter.signed_as_pdf(study).await];
        objects.map(Result::unwrap).map(|object| (object.uid, object.bytes))
    };
    assert_eq!(code(desk.exporter.signed_as_sr(study).await), ErrorCode::Invalid);
    sign(&desk, study, "First words.", Some(Stage::Preliminary)).await;
    let preliminary = objects().await;
    sign(&desk, study, "Unsigned words.", None).await;
    assert!(objects().await == preliminary);

    let image = desk.first_image(study).await;
    let length = |label: &str| {
        let points = vec![[10.0, 10.0], [40.0, 50.0]];
        Annotation { uid: label.into(), tool: Tool::Length, points, label: label.into() }
    };
    desk.viewer.save_measurement(image, length("Nodule")).await.unwrap();
    let measured = objects().await;
    assert!(measured[0] == preliminary[0] && measured[1].0 != preliminary[1].0);

    sign(&desk, study, "First words.", Some(Stage::Final)).await;
    let signed = objects().await;
    assert!(signed[0].0 != preliminary[0].0 && signed[1].0 != measured[1].0);
    desk.viewer.save_measurement(image, length("Later")).await.unwrap();
    assert!(objects().await == signed);

    let request = ExportRequest { study, format: ExportFormat::Pdf, prior: None, finding: None, force: false };
    desk.exporter.export_to_file(&request, &desk.path("report.pdf")).await.unwrap();
    let text = Command::new("pdftotext").arg(desk.path("report.pdf")).arg("-").output().unwrap().stdout;
    let text = String::from_utf8(text).unwrap();
    assert!(text.contains("Nodule, 50 pixels (uncalibrated).") && text.contains("no pixel spacing"), "{text}");
}

#[tokio::test]
async fn a_deidentified_set_keeps_the_readers_verdicts_and_every_view_and_invents_no_order() {
    let desk = Desk::new().await;
    let prior = desk.add(Film::new("1.2", "20240110")).await;
    let current = desk.add(Film::new("1.3", "20240110")).await;
    let tags = (dicom_dictionary_std::tags::SOP_INSTANCE_UID, dicom_dictionary_std::tags::VIEW_POSITION);
    desk.add(Film::new("1.3", "20240110").with(tags.0, "1.3.2").with(tags.1, "LL")).await;
    let effusion = TrackedFinding(clinical::Finding::Effusion);
    desk.inference.confirm_verdict(prior, current, effusion, Some(Verdict::Worsened)).await.unwrap();

    let patients = vec![desk.viewer.hanging(prior).await.unwrap().patient.id];
    let request = DeidentifyRequest { patients, folder: desk.path("set"), reports: true, keeps_unknown_words: false };
    let summary = desk.exporter.export_deidentified(&request).await.unwrap();
    assert_eq!([summary.patients, summary.studies, summary.images, summary.reports], [1, 2, 3, 0]);
    let dataset::DataSet { studies, pairs, .. } = dataset::DataSet::open(&request.folder).unwrap();
    assert!(studies.iter().all(|study| study.order.is_none() && study.view.as_deref() == Some("PA")));
    assert_eq!(
        (&pairs[0].prior, &pairs[0].current, pairs[0].progression),
        (&studies[0].study_id, &studies[1].study_id, clinical::Progression::Worsened)
    );
    assert_eq!(counts(&desk.import_path(desk.path("set/images")).await), [3, 0, 0, 0]);
    assert_eq!(desk.uids().await.len(), 4);
}

#[tokio::test]
async fn a_figure_has_the_colour_of_worsened_only_where_that_is_the_verdict() {
    let desk = Desk::new().await;
    let prior = desk.add(Film::new("1.2", "20240110")).await;
    let current = desk.add(Film::new("1.3", "20240111").showing(&chest(1))).await;
    let comparison = desk.inference.compare(prior, current, &CompareOptions::default()).await.unwrap();
    let map: Map = (0..9).map(|row| (0..9).map(|column| f32::from((row, column) == (4, 2))).collect()).collect();
    let orange_pixels = async |verdict| {
        let (probabilities, maps) = ([0.1, 0.2, 0.7].into(), [(); 3].map(|()| map.clone()).into());
        let change = FindingChange { verdict, probabilities, maps, ..comparison.findings[0].clone() };
        let figure = desk.exporter.comparison_figure(&comparison, &change).await.unwrap();
        let figure = image::load_from_memory(&figure).unwrap().into_rgb8();
        figure.pixels().filter(|image::Rgb([red, green, blue])| red > green && green > blue).count()
    };
    assert!(orange_pixels(Verdict::Worsened).await > 1000);
    for verdict in [Verdict::Uncertain, Verdict::Absent, Verdict::Improved, Verdict::Stable] {
        assert_eq!(orange_pixels(verdict).await, 0, "{verdict}");
    }
}

#[tokio::test]
async fn no_text_panics_an_export_or_puts_into_its_xml_what_xml_cannot_hold() {
    let letters = "aZ1 .(<&\n\r\t\0\u{1C}\u{85}\u{AD}ש\u{61C}ل٣見\u{200B}\u{200E}\u{200F}\u{2028}\u{202A}\u{202B}\u{202C}\
                   \u{202D}\u{202E}\u{2066}\u{2067}\u{2068}\u{2069}\u{F0D8}\u{FEFF}\u{FFFE}\u{FFFF}\u{10FFFF}";
    let clusters = ["e\u{301}", "ש\u{5B8}", "ل\u{64E}", "لا", "कि", "fi"];
    let letters: Vec<_> = letters.split_inclusive(|_| true).chain(clusters).collect();
    let desk = Desk::new().await;
    let study = desk.add(Film::new("1.2", "20240110")).await;
    for seed in 0..4 {
        let mut random = StdRng::seed_from_u64(seed);
        let text: String = (0..2500).map(|_| *letters.choose(&mut random).unwrap()).collect();
        sign(&desk, study, &text, None).await;
        for format in [ExportFormat::Text, ExportFormat::Sr, ExportFormat::DicomPdf, ExportFormat::Fhir] {
            let request = ExportRequest { study, format, prior: None, finding: None, force: false };
            match desk.exporter.export(&request).await {
                Ok(bytes) if matches!(format, ExportFormat::Fhir) => {
                    let resource: serde_json::Value = serde_json::from_slice(&bytes).unwrap();
                    let is_xml = |letter| matches!(letter, '\t' | '\n' | '\r' | ' '..='\u{FFFD}' | '\u{10000}'..);
                    assert!(resource["text"]["div"].as_str().unwrap().chars().all(is_xml), "seed {seed}");
                }
                Ok(_) => {}
                Err(error) => panic!("seed {seed}: {error}"),
            }
        }
    }
}

#[tokio::test]
async fn the_chosen_key_images_are_printed_and_never_another_patients() {
    let desk = Desk::new().await;
    let prior = desk.add(Film::new("1.1", "20240109")).await;
    let study = desk.add(Film::new("1.2", "20240110")).await;
    let stranger = desk.add(Film::new("1.3", "20240108").with(dicom_dictionary_std::tags::PATIENT_ID, "OTHER")).await;
    let offers = desk.exporter.key_image_offers(study).await.unwrap();
    let offered: Vec<_> = offers.iter().map(|offer| (&*offer.caption, offer.is_usual)).collect();
    assert_eq!(offered, [("PA view, 10 Jan 2024", true), ("PRIOR: PA view, 9 Jan 2024", false)]);

    let Report { mut content, .. } = desk.reports.report(study).await.unwrap();
    content.key_images = Some(vec![desk.first_image(prior).await, desk.first_image(stranger).await]);
    desk.reports.save_report(study, 0, &content).await.unwrap();
    sign(&desk, study, "Nodule <5 mm.", Some(Stage::Final)).await;
    let desk = desk.rebuilt().await;
    let pages = desk.exporter.printed_pages(study).await.unwrap().concat();
    assert_eq!(pages.matches("<image ").count(), 1);
    assert!(pages.contains(">PRIOR: PA view, 9 Jan 2024<") && pages.contains(">Nodule &lt;5 mm.<"));
    let at = desk.reports.report(study).await.unwrap().signed[0].at.with_timezone(&chrono::Local);
    assert!(pages.contains(&format!(">Final, signed by {READER}, {}<", at.format("%-d %b %Y %H:%M"))));
}
