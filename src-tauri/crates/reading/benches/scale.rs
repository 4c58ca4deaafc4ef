//! Import speed, and the worklist and the search of reports on a large archive.
//!
//! `cargo test --workspace --bench scale -- [FILES [STUDIES]]`. Needs 45 MB of temporary space a file, and 2.5 kB a study.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use archive::FileHash;
use dicom_core::{DataElement, PrimitiveValue, VR};
use dicom_dictionary_std::{tags, uids};
use dicom_object::{FileMetaTableBuilder, InMemDicomObject};
use rand::{RngCore, SeedableRng};
use reading::{ImportRequest, Options, ReportQuery, Status, StudyId, WorklistOrder, WorklistQuery, Workstation};
use sqlx::Connection;
use tempfile::TempDir;

const SIZE: [u16; 2] = [2500, 3000];
const LONG_TIMELINE: u32 = 200;
const MARKED: usize = 500;
const SYLLABLES: &str = "bakolumiratenosedivahupegowazifechyjoxunelisam";
/// Each sentence of the findings, and of how many reports one has it.
const SENTENCES: &str = r#"[
    ["No pneumothorax.", 1], ["The heart size and mediastinal contours are within normal limits.", 2],
    ["There is a small left pleural effusion.", 7], ["Patchy opacity in the right lower lobe may be pneumonia.", 11],
    ["The endotracheal tube ends above the carina.", 13], ["Degenerative change of the thoracic spine.", 3],
    ["No acute bone abnormality.", 5], ["Pulmonary alveolar microlithiasis.", 10007]]"#;
const REPEATS: usize = 15;

#[tokio::main]
async fn main() {
    let mut numbers = std::env::args().skip(1).filter_map(|argument| argument.parse::<u32>().ok());
    let (files, studies) = (numbers.next().unwrap_or(200), numbers.next().unwrap_or(1_000_000));
    for files in [files.div_ceil(10), files].into_iter().filter(|&files| files > 0) {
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
/// Names are of syllables, so that some words are common and some rare.
async fn fill(root: &Path, studies: u32) {
    let options = sqlx::sqlite::SqliteConnectOptions::new().filename(root.join("data/archive.sqlite3"));
    let mut database = sqlx::SqliteConnection::connect_with(&options).await.unwrap();
    let filling = sqlx::query(
        "PRAGMA cache_size = -500000;
         WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n <= ?1 / 4),
         names AS (SELECT n, substr(?3, n * 7 % 23 * 2 + 1, 2) || substr(?3, n * 11 % 19 * 2 + 1, 2)
                             || substr(?3, n * 13 % 17 * 2 + 1, 2) || ' synthetic' AS name FROM numbers)
         INSERT INTO patients (issuer, identifier, name, name_key, synthetic, search_text)
         SELECT '', printf('%08d', n), name, name, true, name || printf(' %08d', n) FROM names;

         WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ?1),
         visits AS (SELECT n, date('2015-01-01', (n * 3650 / ?1) || ' days') AS day, time(n * 7919 % 86400, 'unixepoch') AS clock,
                           iif(n % (?1 / ?2) = 0, 1, n * 104729 % (?1 / 4) + 2) AS person FROM numbers)
         INSERT INTO studies (id, patient, imported_as, uid, date, time, urgent, status, accession_search, search_text)
         SELECT n, id, id, '2.25.' || n, day, clock, false, iif(n % 10 = 3, 'unread', 'final'), 'acc' || n,
                search_text || ' acc' || n
         FROM visits JOIN patients ON id = person ORDER BY n % 10 != 3, day DESC, clock DESC;

         INSERT INTO images (study, file, width, height, lateral, pixel_aspect, turn)
         SELECT id, printf('%064x', id), 2500, 3000, false, 1, 0 FROM studies;

         INSERT INTO suspicions (study, model, value)
         SELECT id, '', json_object('kind', 'scored', 'probability', id * 7919 % 1000 / 1000.0)
         FROM studies WHERE status = 'unread'",
    );
    filling.bind(studies).bind(LONG_TIMELINE).bind(SYLLABLES).execute(&mut database).await.unwrap();
    // The index's trigger is slow for so many rows, so it is set aside and the index is filled as a migration fills it.
    let trigger = sqlx::query_scalar("SELECT sql FROM sqlite_schema WHERE name = 'index_signed_report'");
    let trigger: String = trigger.fetch_one(&mut database).await.unwrap();
    let signing = sqlx::query(
        "DROP TRIGGER index_signed_report;
         WITH sentences AS MATERIALIZED (SELECT value ->> 0 AS sentence, value ->> 1 AS one_in FROM json_each(?))
         INSERT INTO signed_reports (study, stage, content, author, at, imported)
         SELECT id, 'final', json_object('reviews', json_array(), 'text', json_object(
                    'indication', 'Cough.', 'comparison', 'Radiograph of ' || date || '.',
                    'findings', (SELECT group_concat(sentence, ' ') FROM sentences WHERE id % one_in = 0),
                    'impression', iif(id % 4 = 0, 'Mild cardiomegaly.', 'The lungs are clear.'))),
                'benchmark', date || 'T12:00:00Z', true
         FROM studies WHERE status = 'final';
         INSERT INTO report_search (rowid, impression, addenda, findings, preamble)
         SELECT report_key, impression, addenda, findings, preamble FROM searched_reports ORDER BY report_key",
    );
    signing.bind(SENTENCES).execute(&mut database).await.unwrap();
    sqlx::raw_sql(sqlx::AssertSqlSafe(trigger)).execute(&mut database).await.unwrap();
    database.close().await.unwrap();
}

async fn query(studies: u32) {
    let root = TempDir::new().unwrap();
    let workstation = open(root.path()).await;
    let start = Instant::now();
    fill(root.path(), studies).await;
    println!("{studies} studies were written in {:.1?}", start.elapsed());
    // One at a time, as in use, which leaves the index in pieces.
    let start = Instant::now();
    for study in (3..studies).step_by(10).rev().take(MARKED) {
        workstation.patients.set_urgent(StudyId(study.into()), true).await.unwrap();
    }
    let megabytes = fs::metadata(root.path().join("data/archive.sqlite3")).unwrap().len() >> 20;
    println!("{studies} studies take {megabytes} MB; marking one urgent takes {:.1?}", start.elapsed() / MARKED as u32);

    let search = |search: &str| WorklistQuery { search: search.into(), ..WorklistQuery::default() };
    let (from, to) = ("2015-03-01".parse().ok(), "2015-03-07".parse().ok());
    for (name, query) in [
        ("worklist", search("")),
        ("worklist, tenth page", WorklistQuery { offset: 900, ..search("") }),
        ("search that matches all", search("synthetic")),
        ("search for a name", search("bakolu")),
        ("search for an ID", search("00000123")),
        ("search for an accession number", search("acc12345")),
        ("search for one letter", search("k")),
        ("search for two short words", search("ba ko")),
        ("search for two letters that match none", search("zq")),
        ("search that matches none", search("nobody")),
        ("search for two common words that never meet", search("bakolu mirate")),
        ("status that matches none", WorklistQuery { statuses: vec![Status::Addended], ..search("synthetic") }),
        ("one week, ten years ago", WorklistQuery { from, to, ..search("") }),
    ] {
        let rows = workstation.patients.worklist(&query).await.unwrap().rows.len();
        let name = format!("{name} ({rows} rows)");
        report(studies, &name, async || drop(workstation.patients.worklist(&query).await.unwrap())).await;
    }
    let sorted = async || drop(workstation.patients.worklist_in(WorklistOrder::Suspicion, &search("")).await.unwrap());
    report(studies, "worklist by suspicion", sorted).await;
    for (name, words, offset) in [
        ("a word that all have", "pneumothorax", 0),
        ("the same, tenth page", "pneumothorax", 450),
        ("a phrase that all have", "\"no pneumothorax\"", 0),
        ("a common phrase and a word", "\"left pleural effusion\" tube", 0),
        ("a rare word", "microlithiasis", 0),
        ("a rare word and a common one", "microlithiasis pneumothorax", 0),
        ("a rare phrase", "\"alveolar microlithiasis\"", 0),
        ("a word that none has", "nobody", 0),
        ("two common words that never meet", "cardiomegaly clear", 0),
        ("a phrase of common words that none has", "\"no effusion\"", 0),
        ("a phrase of the commonest words that none has", "\"the pneumothorax\"", 0),
    ] {
        let query = ReportQuery { words: words.into(), offset, limit: 50 };
        let rows = workstation.patients.search_reports(&query).await.unwrap().reports.len();
        let name = format!("reports with {name} ({rows} rows)");
        report(studies, &name, async || drop(workstation.patients.search_reports(&query).await.unwrap())).await;
    }
    report(studies, "status bar", async || drop(workstation.activity.overview().await.unwrap())).await;
    for (study, count) in [(StudyId(studies.into()), LONG_TIMELINE), (StudyId(1), 4)] {
        let open = async || {
            assert_eq!(workstation.viewer.hanging(study).await.unwrap().timeline.len() as u32, count);
            workstation.viewer.note_viewed(study).await.unwrap();
            workstation.reports.report(study).await.unwrap();
        };
        report(studies, &format!("opening a patient with {count} studies"), open).await;
    }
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
