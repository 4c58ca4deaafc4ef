//! Import speed, and the worklist on a large archive.
//!
//! `cargo bench --bench scale -p reading -- [FILES [STUDIES]]`. Needs 45 MB of temporary space a file.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use archive::FileHash;
use dicom_core::{DataElement, PrimitiveValue, VR};
use dicom_dictionary_std::{tags, uids};
use dicom_object::{FileMetaTableBuilder, InMemDicomObject};
use rand::{RngCore, SeedableRng};
use reading::{ImportRequest, Options, Status, StudyId, WorklistQuery, Workstation};
use sqlx::Connection;
use tempfile::TempDir;

const SIZE: [u16; 2] = [2500, 3000];
const LONG_TIMELINE: u32 = 200;
const REPEATS: usize = 15;

#[tokio::main]
async fn main() {
    let mut numbers = std::env::args().skip(1).filter_map(|argument| argument.parse::<u32>().ok());
    let (files, studies) = (numbers.next().unwrap_or(200), numbers.next().unwrap_or(100_000));
    for files in [files.div_ceil(10), files] {
        import(files).await;
    }
    query(studies).await;
}

async fn open(root: &Path) -> Workstation {
    Workstation::open(Options { data_folder: Some(root.join("data")), ..Options::default() }).await.unwrap()
}

async fn import(files: u32) {
    let root = TempDir::new().unwrap();
    let [source, copies] = ["source", "copies"].map(|name| root.path().join(name));
    let mut pixels = vec![0; 2 * usize::from(SIZE[0]) * usize::from(SIZE[1])];
    rand::rngs::StdRng::seed_from_u64(0).fill_bytes(&mut pixels);
    for folder in [&source, &copies] {
        fs::create_dir(folder).unwrap();
    }
    for number in 0..files {
        write_durably(&source.join(number.to_string()), &radiograph(number, &pixels));
    }

    let start = Instant::now();
    for number in 0..files {
        let bytes = fs::read(source.join(number.to_string())).unwrap();
        write_durably(&copies.join(FileHash::of(&bytes).to_string()), &bytes);
    }
    let copying = start.elapsed().as_secs_f64();

    let workstation = open(root.path()).await;
    let start = Instant::now();
    let summary =
        workstation.importer.import(ImportRequest { paths: vec![source], ..ImportRequest::default() }).await.unwrap();
    let importing = start.elapsed().as_secs_f64();
    assert_eq!(summary.imported, files);
    println!(
        "{files} files: import {importing:.2} s, copy and hash {copying:.2} s, speed ratio {:.2}, peak memory {}",
        copying / importing,
        peak_memory().as_deref().unwrap_or("unknown")
    );
}

fn write_durably(path: &Path, bytes: &[u8]) {
    let mut file = File::create(path).unwrap();
    file.write_all(bytes).and_then(|()| file.sync_data()).unwrap();
}

fn radiograph(number: u32, pixels: &[u8]) -> Vec<u8> {
    let texts = [
        (tags::SOP_CLASS_UID, VR::UI, uids::COMPUTED_RADIOGRAPHY_IMAGE_STORAGE.to_owned()),
        (tags::SOP_INSTANCE_UID, VR::UI, format!("2.25.{number}.1")),
        (tags::STUDY_INSTANCE_UID, VR::UI, format!("2.25.{number}")),
        (tags::PATIENT_ID, VR::LO, (number / 4).to_string()),
        (tags::PHOTOMETRIC_INTERPRETATION, VR::CS, "MONOCHROME2".to_owned()),
    ];
    let numbers =
        [(tags::COLUMNS, SIZE[0]), (tags::ROWS, SIZE[1]), (tags::BITS_ALLOCATED, 16), (tags::BITS_STORED, 12)];
    let elements = (texts.into_iter().map(|(tag, vr, text)| DataElement::new(tag, vr, text)))
        .chain(numbers.map(|(tag, number)| DataElement::new(tag, VR::US, PrimitiveValue::from(number))))
        .chain([DataElement::new(tags::PIXEL_DATA, VR::OW, PrimitiveValue::from(pixels))]);
    let meta = FileMetaTableBuilder::new().transfer_syntax(uids::EXPLICIT_VR_LITTLE_ENDIAN);
    let mut bytes = Vec::new();
    InMemDicomObject::from_element_iter(elements).with_meta(meta).unwrap().write_all(&mut bytes).unwrap();
    bytes
}

/// Of the whole process so far, where Linux tells it.
fn peak_memory() -> Option<String> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    Some(status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.trim().to_owned())
}

/// The rows are written directly: four studies a patient, one in ten unread, and the first patient's timeline long.
async fn query(studies: u32) {
    let root = TempDir::new().unwrap();
    let workstation = open(root.path()).await;
    let options = sqlx::sqlite::SqliteConnectOptions::new().filename(root.path().join("data/archive.sqlite3"));
    let mut database = sqlx::SqliteConnection::connect_with(&options).await.unwrap();
    let filling = sqlx::query(
        "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n <= ?1 / 4)
         INSERT INTO patients (issuer, identifier, name, synthetic, search_text)
         SELECT '', 1000000 + n, 'Synthetic^Case' || n, true, 'synthetic case' || n || ' ' || (1000000 + n) FROM numbers;

         WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ?1)
         INSERT INTO studies (patient, imported_as, uid, date, urgent, status, accession_search, search_text)
         SELECT id, id, '2.25.' || n, date('2015-01-01', n * 7919 % 3650 || ' days'), n % 1000 = 0,
                iif(n % 10, 'final', 'unread'), 'acc' || n, search_text || ' acc' || n
         FROM numbers JOIN patients ON id = iif(n <= ?2, 1, n / 4 + 1);

         INSERT INTO images (study, file, width, height, lateral, pixel_aspect)
         SELECT id, printf('%064x', id), 2500, 3000, false, 1 FROM studies",
    );
    filling.bind(studies).bind(LONG_TIMELINE).execute(&mut database).await.unwrap();

    let search = |search: &str| WorklistQuery { search: search.into(), ..WorklistQuery::default() };
    for (name, query) in [
        ("worklist", search("")),
        ("search that matches all", search("synthetic")),
        ("search for one patient", search("case123 1000123")),
        ("search that matches none", search("nobody")),
        ("filter that matches none", WorklistQuery { statuses: vec![Status::Addended], ..search("") }),
    ] {
        report(studies, name, async || drop(workstation.patients.worklist(&query).await.unwrap())).await;
    }
    let timeline =
        async || assert_eq!(workstation.viewer.hanging(StudyId(1)).await.unwrap().timeline.len() as u32, LONG_TIMELINE);
    report(studies, &format!("timeline of {LONG_TIMELINE}"), timeline).await;
}

async fn report(studies: u32, name: &str, work: impl AsyncFn()) {
    let mut times = Vec::<Duration>::new();
    for _ in 0..REPEATS {
        let start = Instant::now();
        work().await;
        times.push(start.elapsed());
    }
    times.sort();
    println!("{studies} studies, {name}: median {:.1?}, slowest {:.1?}", times[REPEATS / 2], times[REPEATS - 1]);
}
