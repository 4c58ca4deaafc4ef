//! What a server is sent after a mishap.

use std::fs;

use dicom_dictionary_std::tags;
use reading::*;

use crate::desk::*;
use crate::right_picture::{STUDY, image, rejection};
use crate::server::{SERVER, Server};

async fn signed_and_sent(desk: &Desk) -> Server {
    let (server, mut content) = (Server::added_to(desk).await, ReportContent::default());
    content.text.findings = "Clear.".into();
    desk.archive().save_report(StudyId(1), 0, &content).await.unwrap();
    desk.archive().sign_report(StudyId(1), 1, Stage::Final, READER).await.unwrap();
    assert!(desk.pacs.send_report(SERVER, StudyId(1), Attachments::default()).await.unwrap()[0].sent);
    server
}

#[tokio::test]
async fn a_report_that_is_sent_again_reaches_a_server_that_has_lost_it() {
    let desk = Desk::new().await;
    desk.add(image(1)).await;
    let server = signed_and_sent(&desk).await;
    let lost = std::mem::take(&mut *server.objects.lock().unwrap());
    desk.pacs.send_report(SERVER, StudyId(1), Attachments::default()).await.unwrap();
    assert!(lost.len() == 2 && *server.objects.lock().unwrap() == lost);
}

#[tokio::test]
async fn a_withdrawal_or_a_corrected_header_follows_the_report_to_its_server() {
    let desk = Desk::new().await;
    let [first, second] = [1, 2].map(|number| image(number).with(tags::SERIES_INSTANCE_UID, "2.25.7"));
    desk.add(first).await;
    desk.add(second.clone()).await;
    let server = signed_and_sent(&desk).await;
    let cites = |report: &String| [1, 2].map(|number| report.contains(&format!("{STUDY}.{number}")));
    assert_eq!(cites(&server.reports(STUDY)[0]), [true, true]);

    desk.import_film(&rejection()).await;
    desk.pacs.send_outbox().await.unwrap();
    assert_eq!(server.reports(STUDY).iter().find(|it| it.contains("withdrawn")).map(cites), Some([false, true]));

    desk.import_film(&second.with(tags::ACCESSION_NUMBER, "CORRECTED")).await;
    desk.patients.settle_corrections(StudyId(1), true).await.unwrap();
    desk.pacs.send_outbox().await.unwrap();
    assert!(server.reports(STUDY).iter().any(|report| report.contains("CORRECTED")));
}

#[tokio::test]
async fn a_data_sets_damaged_file_holds_back_no_report_and_moves_it_to_no_other_study() {
    for (patient, is_upgraded) in [("7", false), ("7", true), ("renamed", false)] {
        let (desk, file) = (Desk::new().await, image(1).issued_by("NORTH", "").bytes());
        desk.write("set/a.dcm", &file);
        desk.import_path(
            desk.write("set/studies.csv", format!("patient_id,study_id,image,findings\n{patient},a,a.dcm,Clear.")),
        )
        .await;
        if is_upgraded {
            desk.alter("UPDATE images SET filed_under = NULL, outdated = 1").await;
            desk.viewer.hanging(StudyId(1)).await.unwrap();
        }
        let place = async || {
            let report = desk.exporter.signed_as_sr(StudyId(1)).await.unwrap();
            let imaging::Context { patient, study, .. } = imaging::context(&report.bytes).unwrap().unwrap();
            (patient, study.uid.unwrap())
        };
        let before = place().await;
        assert_eq!(before.1 == STUDY, patient == "7");
        fs::write(desk.archive().store().path(&archive::FileHash::of(&file)), "damaged").unwrap();
        assert_eq!(place().await, before);
    }
}
