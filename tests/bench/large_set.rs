//! The trainer on a data set of MIMIC-CXR's size: a second start of `app train`, and loading alone. For Linux.
//!
//! `cargo test --workspace --bench large_set -- FOLDER [ROWS]`. What it leaves in `FOLDER` makes the next time quick.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use chrono::{Days, NaiveDate};
use dataset::{DataSet, Split, Study};
use image::codecs::jpeg::JpegEncoder;
use image::imageops::{FilterType, resize};
use nn::{Backbone, Device, EncoderConfig, Features};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use serde_json::json;
use training::{Companions, Corpus, FeatureCache, Workplace};

const SIZE: [u32; 2] = [2544, 3056];
/// The files with distinct bytes. Each row has a path of its own, which is a hard link to one of them.
const DISTINCT: usize = 512;
/// Of those, the ones that the validation patients have.
const HELD_OUT: usize = 32;
const STUDIES_PER_PATIENT: usize = 6;
const BATCH: usize = 16;
/// As many threads as the trainer makes batches with, on two cores.
const FEEDERS: usize = 2;
const REPEATS: usize = 3;

const SENTENCES: [&str; 12] = [
    "The lungs are well expanded and there is no focal consolidation.",
    "There is no pleural effusion or pneumothorax.",
    "The cardiac silhouette is mildly enlarged, as it was before.",
    "A small left pleural effusion has decreased since the prior study.",
    "Patchy opacity at the right base may be atelectasis or pneumonia.",
    "The mediastinal and hilar contours are within normal limits.",
    "Mild pulmonary edema has improved.",
    "No acute osseous abnormality is seen.",
    "Median sternotomy wires are intact and aligned.",
    "The aorta is tortuous, with calcification of its arch.",
    "Linear opacities in both lower lobes are unchanged.",
    "A nasogastric tube passes below the diaphragm, out of view.",
];
const LABELS: [&str; 6] =
    ["Atelectasis", "Cardiomegaly", "Edema", "Lung Opacity", "Pleural Effusion", "Support Devices"];

fn main() {
    let mut arguments = std::env::args().skip(1).filter(|argument| !argument.starts_with("--"));
    let folder = PathBuf::from(arguments.next().expect("name a folder"));
    let rows = arguments.next().map_or(377_000, |rows| rows.parse().unwrap());
    let (data, cache) = (folder.join(format!("data-{rows}")), folder.join("cache"));
    if DataSet::studies_table(&data).is_none() {
        write_set(&data, rows);
    }
    for start in 1..=1 + REPEATS {
        println!("{rows} rows, start {start}: {}", first_step(&data, &cache, &folder.join("run")));
        pad(&cache.join("features/pictures"), rows);
    }
    load(&data, &cache.join("features"));
}

/// MIMIC-CXR's layout: a folder for each patient, and one in it for each study.
fn write_set(folder: &Path, rows: usize) {
    let originals = write_originals(&folder.join("originals"));
    let (mut set, mut generator) = (DataSet::empty(folder), StdRng::seed_from_u64(0));
    let mut taken = [0, 0];
    for row in 0..rows {
        let (patient, study) = (10_000_000 + row / STUDIES_PER_PATIENT, 50_000_000 + row);
        let is_held_out = patient % 100 == 1;
        let image = folder.join(format!("files/p{:02}/p{patient}/s{study}/{row:044x}.jpg", patient % 10));
        let pool = if is_held_out { &originals[..HELD_OUT] } else { &originals[HELD_OUT..] };
        fs::create_dir_all(image.parent().unwrap()).unwrap();
        fs::hard_link(&pool[taken[usize::from(is_held_out)] % pool.len()], &image).unwrap();
        taken[usize::from(is_held_out)] += 1;

        let mut some = |words: &[&str], count| {
            Vec::from_iter(words.choose_multiple(&mut generator, count).map(|it| it.to_string()))
        };
        // One study in twenty has no label, so that its report has to be read.
        let (findings, impression, labels) =
            (some(&SENTENCES, 6), some(&SENTENCES, 2), some(&LABELS, (row % 20).min(2)));
        set.studies.push(Study {
            date: NaiveDate::from_ymd_opt(2150, 1, 1)
                .map(|day| day + Days::new((row % STUDIES_PER_PATIENT * 40) as u64)),
            view: Some("PA".into()),
            findings: format!("{} A line ends at mark {}.", findings.join(" "), generator.random_range(0..20_000)),
            impression: impression.join(" "),
            labels,
            split: if is_held_out { Split::Val } else { Split::Train },
            ..Study::new(&patient.to_string(), &study.to_string(), image)
        });
    }
    set.write_tables().unwrap();
    // The trainer does not trust the times of a file that has only just been linked.
    std::thread::sleep(Duration::from_secs(3));
}

/// One enlarged phantom, with another comment in each file.
fn write_originals(folder: &Path) -> Vec<PathBuf> {
    phantoms::write_data_set(folder, &phantoms::Options { patients: 1, seed: 1, size: 384 }, &|_| ()).unwrap();
    let phantom = imaging::Radiograph::open(&DataSet::open(folder).unwrap().studies[0].image).unwrap().picture();
    let mut jpeg = Vec::new();
    let enlarged = resize(&phantom, SIZE[0], SIZE[1], FilterType::Triangle);
    JpegEncoder::new_with_quality(&mut jpeg, 60).encode_image(&enlarged).unwrap();
    println!("Each JPEG has {} by {} pixels in {} kB", SIZE[0], SIZE[1], jpeg.len() / 1000);
    let write = |number: usize| {
        let (path, comment) = (folder.join(format!("{number}.jpg")), format!("{number:06}"));
        fs::write(&path, [&jpeg[..2], &[0xFF, 0xFE, 0, 8], comment.as_bytes(), &jpeg[2..]].concat()).unwrap();
        path
    };
    (0..DISTINCT).map(write).collect()
}

/// The `paper` HERGen with all of its data's settings, and with networks so small that the time is the data's.
fn settings() -> Vec<String> {
    let references = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/parity/references");
    let published = ["gpt2", "bert"].map(|part| format!("model.{part}.source={}", references.join(part).display()));
    let stacks = [("history", 2), ("decoder", 4), ("text_encoder", 2)]
        .map(|(part, ratio)| format!("model.{part}={{layers=2, width=8, heads=2, mlp_ratio={ratio}, dropout=0.1}}"));
    let encoder =
        ["family=vit", "source=random", "early_stages=[]", "layers=1", "width=8", "heads=1", "feature_layers=[1]"]
            .map(|setting| format!("model.encoder.{setting}"));
    [&published[..], &stacks, &encoder, &["model.max_tokens=12".into()]].concat()
}

/// Gives the cache as many names as distinct files would, since a start lists them.
fn pad(pictures: &Path, rows: usize) {
    let entries: Vec<_> = fs::read_dir(pictures).unwrap().map(|entry| entry.unwrap().path()).collect();
    for (number, entry) in (entries.len()..rows).zip(entries.iter().cycle()) {
        fs::hard_link(entry, pictures.join(format!("{number:064}-pad"))).unwrap();
    }
}

/// From the launch of the program until it has logged its first step.
fn first_step(data: &Path, cache: &Path, out: &Path) -> String {
    let _ = fs::remove_dir_all(out);
    let mut command = Command::new(env!("CARGO_BIN_EXE_app"));
    command.args(["train", "hergen", "--recipe", "paper", "--device", "cpu", "--supervised"]);
    command.arg("--data").arg(data).arg("--out").arg(out).args(settings().iter().flat_map(|it| ["--set", it]));
    command.env("INTERVAL_CACHE_DIR", cache).env("INTERVAL_DATA_DIR", cache.join("no archive"));
    let start = Instant::now();
    let mut run = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(run.stdout.as_mut().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains("gradient_norm")), "the run ended before its first step");
    let (wall, process) = (start.elapsed().as_secs_f64(), run.id().to_string());
    let measured = format!("{wall:.1} s, {:.1} CPU seconds, peak memory {}", cpu_seconds(&process), peak(&process));
    run.kill().and_then(|()| run.wait()).unwrap();
    measured
}

/// A pass gives each picture a new pose and exposure once. Before every other pass, the system is made to forget the files.
fn load(data: &Path, cache: &Path) {
    let mut encoder: EncoderConfig = serde_json::from_value(json!({
        "family": "vit", "source": "random", "trained": true, "layers": 1, "width": 8, "heads": 1, "patch_size": 16,
        "feature_layers": [1], "image_size": 384, "mean": [0.5, 0.5, 0.5], "deviation": [0.5, 0.5, 0.5],
    }))
    .unwrap();
    let tensors = Backbone::start(&mut encoder, &|_, _| ()).unwrap();
    let place = Workplace {
        device: &Device::Cpu,
        feature_cache: cache,
        monitor: &(),
        companions: &Companions::default(),
        ranks: &training::Alone,
    };
    let corpus = Corpus::open(&[DataSet::open(data).unwrap()], place).unwrap();
    let wanted: Vec<_> = corpus.training_cases().into_iter().map(|case| (case, 1000)).collect();
    let images = FeatureCache::fill(&corpus, &wanted, (&encoder, &tensors), place).unwrap();

    let mut seen = std::collections::HashSet::new();
    let is_new = |case: &usize| seen.insert(fs::read(&corpus.cases[*case].study.image).unwrap()[..12].to_vec());
    let cases: Vec<_> = wanted.iter().map(|&(case, _)| case).filter(is_new).take(DISTINCT - HELD_OUT).collect();
    let entries = fs::read_dir(cache.join("pictures")).unwrap().map(|entry| entry.unwrap().path());
    let entries: Vec<_> = entries.filter(|entry| !entry.to_string_lossy().ends_with("-pad")).collect();
    for pass in 0..2 * REPEATS {
        let is_cold = pass % 2 == 0;
        entries.iter().filter(|_| is_cold).for_each(|entry| evict(entry));
        let views: Vec<_> = cases.iter().map(|&case| training::View { case, number: 1 + pass }).collect();
        let (start, cpu) = (Instant::now(), cpu_seconds("self"));
        let feed = |feeder: usize| {
            for batch in views.chunks(BATCH).skip(feeder).step_by(FEEDERS) {
                assert_eq!(Features::stack(&images.inputs(batch).unwrap()).unwrap().dims(), [batch.len(), 384, 384]);
            }
        };
        std::thread::scope(|scope| (0..FEEDERS).for_each(|feeder| drop(scope.spawn(move || feed(feeder)))));
        let (wall, cpu, count) = (start.elapsed().as_secs_f64(), cpu_seconds("self") - cpu, views.len());
        let (source, rate) = (if is_cold { "disk" } else { "memory" }, count as f64 / wall);
        println!("loading {count} images from {source}: {rate:.0} a second, {wall:.2} s, {cpu:.2} CPU seconds");
    }
}

fn evict(path: &Path) {
    let file = File::open(path).unwrap();
    file.sync_all().unwrap();
    #[cfg(target_os = "linux")]
    rustix::fs::fadvise(&file, 0, None, rustix::fs::Advice::DontNeed).unwrap();
}

fn cpu_seconds(process: &str) -> f64 {
    const TICKS_A_SECOND: f64 = 100.0;
    let status = fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
    let user_and_system = status.rsplit_once(") ").unwrap().1.split(' ').skip(11).take(2);
    user_and_system.map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>() / TICKS_A_SECOND
}

fn peak(process: &str) -> String {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap().trim().to_owned()
}
