use std::io::{Cursor, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::desk::*;

fn zip(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Makes the central directory state `size` for every entry.
fn stating(size: u32, mut zip: Vec<u8>) -> Vec<u8> {
    let headers: Vec<_> = (0..zip.len()).filter(|&at| zip[at..].starts_with(b"PK\x01\x02")).collect();
    for header in headers {
        zip[header + 24..header + 28].copy_from_slice(&size.to_le_bytes());
    }
    zip
}

fn is_tidy(desk: &Desk) -> bool {
    std::fs::read_dir(desk.path("data/incoming")).unwrap().next().is_none()
}

#[tokio::test]
async fn a_zip_is_imported_like_its_folder() {
    let desk = Desk::new().await;
    let film = Film::new("1.1", "").bytes();
    let export = zip(&[("DICOM/IM1", &film), ("DICOM/IM2", &film[..2000]), ("inner.zip", &zip(&[("IM1", &film)]))]);
    let path = desk.write("export.ZIP", export);
    let summary = desk.import_path(&path).await;
    assert_eq!(counts(&summary), [1, 0, 1, 1]);
    assert_eq!(summary.failed[0].path, path.join("DICOM/IM2").display().to_string());

    let set = zip(&[("studies.csv", b"patient_id,study_id,image\n1,a,x.png\n"), ("x.png", &png(&chest(0)))]);
    assert_eq!(counts(&desk.import_path(desk.write("ward.zip", set)).await), [1, 0, 0, 0]);
    assert_eq!(desk.patients.studies(Some("1")).await.unwrap()[0].patient.identity.issuer, "ward");
    assert!(is_tidy(&desk));
}

#[tokio::test]
async fn nothing_in_a_zip_reaches_outside_it() {
    let desk = Desk::new().await;
    let film = Film::new("1.1", "").bytes();
    let absolute = desk.path("escaped").display().to_string();
    let names = ["../../../../escaped", "a/../../../../../escaped", r"..\..\..\..\escaped", &absolute];
    let summary = desk.import_path(desk.write("a.zip", zip(&names.map(|name| (name, &film[..]))))).await;
    assert!(summary.failed[0].reason.contains("leads out of the zip"), "{summary:?}");
    assert!(!desk.path("escaped").exists() && is_tidy(&desk));

    let private = desk.write("private.png", png(&chest(0)));
    let table = format!("patient_id,study_id,image\n1,a,{}\n", private.display());
    let summary = desk.import_path(desk.write("b.zip", zip(&[("studies.csv", table.as_bytes())]))).await;
    assert_eq!(counts(&summary), [0, 0, 0, 1]);
}

#[tokio::test]
async fn a_zip_past_a_limit_or_damaged_is_refused() {
    let desk = Desk::new().await;
    let film = Film::new("1.1", "").bytes();
    let one = zip(&[("a", &film)]);
    let many = zip(&["a", "b", "c", "d", "e", "f"].map(|name| (name, &film[..])));
    for (bytes, cause) in [
        (stating(200 << 20, many), "100 times its size"),
        (stating(300 << 20, one.clone()), "limit of 256 MiB"),
        (stating(1000, one.clone()), "cannot be unpacked"),
        (one[..one.len() / 2].to_vec(), "cannot be read"),
    ] {
        let summary = desk.import_path(desk.write("a.zip", bytes)).await;
        assert_eq!(counts(&summary), [0, 0, 0, 1], "{cause}");
        assert!(summary.failed[0].reason.contains(cause), "{summary:?}");
    }
    assert!(is_tidy(&desk));
}
