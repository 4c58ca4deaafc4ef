//! What the trainer keeps between runs, and what it says that a run will cost.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use dataset::{DataSet, Split, Study};
use nn::Architecture::{Hergen, Protrans};
use nn::{Backbone, EncoderConfig, Features, Framing};
use serde_json::json;
use training::{Corpus, Error, FeatureCache, Monitor, View};

use crate::runs::Stop;
use crate::{Lab, Run};

#[derive(Default)]
struct Heard {
    /// How many files the run had to read.
    files: Mutex<u64>,
    notes: Mutex<Vec<String>>,
    stop: Option<Stop>,
}

impl Monitor for Heard {
    fn progress(&self, task: &str, done: u64, total: u64, remark: &str) {
        if task.ends_with(" images") {
            *self.files.lock().unwrap() = total;
        }
        self.stop.iter().for_each(|stop| stop.progress(task, done, total, remark));
    }

    fn note(&self, line: &str) {
        self.notes.lock().unwrap().push(line.to_owned());
    }

    fn interrupted(&self) -> bool {
        self.stop.as_ref().is_some_and(Stop::interrupted)
    }
}

fn encoder(trained: bool) -> EncoderConfig {
    let config = json!({
        "family": "vit", "source": "random", "trained": trained, "layers": 1, "width": 8, "heads": 1, "patch_size": 7,
        "feature_layers": [1], "image_size": 14, "mean": [0.5, 0.5, 0.5], "deviation": [0.5, 0.5, 0.5],
    });
    serde_json::from_value(config).unwrap()
}

/// Three views of each case. Also returns how many files that took.
fn fill(lab: &Lab, corpus: &Corpus, trained: bool) -> (FeatureCache, u64) {
    let (mut config, heard) = (encoder(trained), Heard::default());
    let tensors = Backbone::start(&mut config, &|_, _| ()).unwrap();
    let wanted: Vec<_> = (0..corpus.cases.len()).map(|case| (case, 3)).collect();
    let cache = FeatureCache::fill(corpus, &wanted, (&config, &tensors), lab.place(&heard)).unwrap();
    (cache, heard.files.into_inner().unwrap())
}

fn inputs(cache: &FeatureCache, case: usize) -> training::Result<Vec<Vec<u8>>> {
    Ok(cache.inputs(&[0, 1, 2].map(|number| View { case, number }))?.iter().map(Features::to_bytes).collect())
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// The times of a file that has only just been written are not trusted.
fn let_files_settle() {
    std::thread::sleep(Duration::from_millis(2100));
}

#[test]
fn a_later_start_reads_only_a_changed_file_and_those_whose_records_or_entries_are_lost() {
    let lab = Lab::new();
    let corpus = Corpus::open(&[lab.data()], lab.place(&())).unwrap();
    let_files_settle();
    let files_read = || fill(&lab, &corpus, true).1;
    assert_eq!([files_read(), files_read()], [corpus.cases.len() as u64, 0]);

    fs::remove_file(&entries(&lab.path("fields"))[0]).unwrap();
    assert_eq!([files_read(), files_read()], [1, 0]);

    let mut index = lab.read("files.index");
    index[20] ^= 1;
    index.pop();
    fs::write(lab.path("files.index"), index).unwrap();
    assert_eq!([files_read(), files_read()], [2, 0]);

    // One pixel's worth of change, which keeps the length. On Unix the time of modification is put back as well.
    let (path, before) = (&corpus.cases[0].study.image, fill(&lab, &corpus, true).0.fingerprint(&corpus));
    let (mut bytes, modified) = (fs::read(path).unwrap(), fs::metadata(path).unwrap().modified().unwrap());
    *bytes.last_mut().unwrap() ^= 1;
    fs::write(path, bytes).unwrap();
    if cfg!(unix) {
        fs::File::options().write(true).open(path).unwrap().set_modified(modified).unwrap();
    }
    let (cache, files) = fill(&lab, &corpus, true);
    assert_eq!(files, 1);
    assert_ne!(cache.fingerprint(&corpus), before);
}

#[test]
fn the_cache_gives_what_the_whole_picture_would_and_needs_no_image_file() {
    let lab = Lab::new();
    let corpus = Corpus::open(&[lab.data()], lab.place(&())).unwrap();
    let (trained, frozen) = (fill(&lab, &corpus, true).0, fill(&lab, &corpus, false).0);
    let picture = imaging::Radiograph::open(&corpus.cases[1].study.image).unwrap().picture();
    corpus.cases.iter().for_each(|case| fs::remove_file(&case.study.image).unwrap());

    let network = nn::ImageEncoder::load(&encoder(false), &nn::Tensors::new(), &nn::Device::Cpu, &|_, _| ()).unwrap();
    for number in 0..3 {
        let jitter = trained.jitter(View { case: 1, number });
        let framing = Framing::collimated(&picture);
        let values = nn::square(&picture, framing, 14, &jitter);
        let square = candle_core::Tensor::from_slice(&values, (14, 14), &nn::Device::Cpu);
        let square = Features::new(&square.unwrap(), framing).unwrap();
        assert!(inputs(&trained, 1).unwrap()[number] == square.to_bytes(), "view {number}");
        let features = network.encode_squares(&[(values, framing)]).unwrap().remove(0);
        assert!(inputs(&frozen, 1).unwrap()[number] == features.to_bytes(), "view {number}");
    }
}

#[test]
fn a_damaged_entry_is_made_again_when_it_is_read_but_never_from_another_picture() {
    let lab = Lab::new();
    let corpus = Corpus::open(&[lab.data()], lab.place(&())).unwrap();
    for (trained, folder) in [(true, "fields".to_owned()), (false, encoder(false).key())] {
        let cache = fill(&lab, &corpus, trained).0;
        let sound = inputs(&cache, 0).unwrap();
        for entry in entries(&lab.path(&folder)) {
            let mut bytes = fs::read(&entry).unwrap();
            bytes[20] ^= 1;
            fs::write(entry, bytes).unwrap();
        }
        assert!(inputs(&cache, 0).unwrap() == sound);

        let [other, changed] = [1, 2 + usize::from(trained)].map(|case| (case, &corpus.cases[case].study.image));
        fs::copy(other.1, changed.1).unwrap();
        assert!(matches!(inputs(&cache, changed.0), Err(Error::Changed(path)) if path == *changed.1));
    }
}

#[test]
fn a_run_on_features_that_were_cut_short_ends_with_the_same_weights() {
    let lab = Lab::new();
    lab.train(Protrans, "first", Run::default()).unwrap();
    let is_cache = |path: &PathBuf| path.is_dir() && !path.ends_with("data") && !path.ends_with("first");
    let cache = entries(&lab.path("")).into_iter().find(is_cache).unwrap();
    entries(&cache).iter().for_each(|entry| fs::write(entry, [0; 20]).unwrap());
    lab.train(Protrans, "second", Run::default()).unwrap();
    assert!(lab.read("second/model.safetensors") == lab.read("first/model.safetensors"));
}

#[test]
fn what_was_read_in_many_reports_is_kept_until_one_changes() {
    let lab = Lab::new();
    let mut set = DataSet::empty(&lab.path("large"));
    set.studies.extend((0..5000).map(|number| Study {
        findings: ["No effusion.", "Effusion."][number % 2].into(),
        split: Split::Train,
        ..Study::new(&format!("{number:04}"), &number.to_string(), "none.png".into())
    }));
    let ill = |set: &DataSet| {
        let corpus = Corpus::open(std::slice::from_ref(set), lab.place(&())).unwrap();
        corpus.cases.iter().map(|case| case.shows(clinical::Finding::Effusion).unwrap()).take(3).collect::<Vec<_>>()
    };
    let written =
        || Vec::from_iter(entries(&lab.path("texts")).iter().map(|it| it.metadata().unwrap().modified().unwrap()));
    assert_eq!(ill(&set), [false, true, false]);
    let first = written();
    assert_eq!((ill(&set), written()), (vec![false, true, false], first));
    set.studies[2].findings = "Effusion.".into();
    assert_eq!((ill(&set), written().len()), (vec![false, true, true], 2));
}

#[test]
fn a_long_run_foretells_its_disk_memory_and_time_and_a_short_one_no_time() {
    let lab = Lab::new();
    let notes = |out, settings, stop| {
        let heard = Heard { stop, ..Heard::default() };
        let _ = lab.train(Hergen, out, Run { settings, monitor: Some(&heard), ..Run::default() });
        heard.notes.into_inner().unwrap()
    };
    let long = notes(
        "long",
        &["stages.single.steps=1000000000", "stages.single.validate_every=21"],
        Some(Stop::after(22, false)),
    );
    let foretold: f64 = long[0].split("checkpoints ").nth(1).unwrap().split(" kB").next().unwrap().parse().unwrap();
    // A checkpoint is written beside the last one. A model this small is partly the names of its tensors.
    let needed = 2.0 * lab.read("long/checkpoint.safetensors").len() as f64 / 1e3;
    assert!((0.7 * needed..needed).contains(&foretold), "{foretold} kB of {needed}");
    let times: Vec<_> = long.iter().filter(|line| line.contains("will take")).collect();
    assert!(matches!(times[..], [line] if line.contains(" days, ") && line.contains("B of main memory")), "{times:?}");

    let short = notes("short", &[], None);
    assert!(lab.path("short/config.json").exists() && !short.concat().contains("will take"));
}
