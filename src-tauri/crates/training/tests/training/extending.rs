//! Teaching the starters something new, and what they must keep meanwhile. The films are phantoms.

use std::sync::Mutex;

use clinical::Finding;
use dataset::{DataSet, Region, Split};
use nn::{Architecture, ModelFolder, Tensors};
use serde_json::Value;
use training::{Assessment, Monitor, Training};

use crate::{Lab, Run};

#[derive(Default)]
struct Notes(Mutex<String>);

impl Monitor for Notes {
    fn note(&self, line: &str) {
        *self.0.lock().unwrap() += &format!("{line}\n");
    }
}

impl Lab {
    /// Phantoms that pass for a site's labelled films, half of them for validation. `relabel` gives each label's new name.
    fn ward(&self, patients: usize, relabel: impl Fn(&str) -> Option<String>) -> DataSet {
        if !self.path("ward").exists() {
            let options = phantoms::Options { patients, seed: 3, size: 224 };
            phantoms::write_data_set(&self.path("ward"), &options, &|_| ()).unwrap();
        }
        let mut set = DataSet::open(&self.path("ward")).unwrap();
        for study in &mut set.studies {
            study.labels = study.labels.iter().filter_map(|label| relabel(&label.to_lowercase())).collect();
            study.labels.extend(study.labels.is_empty().then(|| "No Finding".to_owned()));
            (study.findings, study.impression, study.synthetic) = (String::new(), String::new(), false);
            study.split = if study.patient_id.ends_with(['0', '2', '4', '6', '8']) { Split::Train } else { Split::Val };
        }
        set.regions.retain_mut(|it| relabel(&it.finding.to_lowercase()).map(|name| it.finding = name).is_some());
        set.pairs.retain_mut(|it| {
            relabel(it.finding.name()).and_then(|to| to.parse().ok()).map(|to| it.finding = to).is_some()
        });
        set
    }

    /// Returns the model and the run's notes.
    fn teach(
        &self,
        (from, recipe): (&ModelFolder, &str),
        set: &DataSet,
        settings: &[&str],
    ) -> training::Result<(ModelFolder, String)> {
        let (out, notes) = (&tempfile::tempdir_in(self.0.path()).unwrap().keep(), Notes::default());
        let (data, settings) = (std::slice::from_ref(set), &Vec::from_iter(settings.iter().map(ToString::to_string)));
        let (architecture, from) = (from.architecture(), Some(from));
        training::train(
            &Training { architecture, data, recipe, settings, out, from, resume: false },
            self.place(&notes),
        )?;
        Ok((ModelFolder::open(out)?, notes.0.into_inner().unwrap()))
    }

    fn answers(&self, model: &ModelFolder, set: &DataSet) -> Vec<Value> {
        training::evaluate(model, set, Some(Split::Val), Assessment::default(), self.place(&())).unwrap().1.lines
    }
}

fn as_they_are(label: &str) -> Option<String> {
    Some(label.to_owned())
}

fn without_effusion(label: &str) -> Option<String> {
    as_they_are(label).filter(|_| !label.contains("effusion"))
}

fn effusion_as(name: &str) -> impl Fn(&str) -> Option<String> {
    move |label| as_they_are(if label.contains("effusion") { name } else { label })
}

/// What sight said of one finding on each film.
fn of<'a>(films: &'a [Value], finding: &'a str) -> impl Iterator<Item = &'a Value> {
    films
        .iter()
        .map(move |film| film["findings"].as_array().unwrap().iter().find(|it| it["finding"] == finding).unwrap())
}

fn calls(films: &[Value], finding: &str, reference: bool) -> usize {
    of(films, finding).filter(|it| it["reference"] == reference && it["level"] == "present").count()
}

fn values(tensors: &Tensors, name: &str) -> Vec<f32> {
    tensors[name].flatten_all().unwrap().to_vec1().unwrap()
}

#[test]
fn sight_learns_a_new_finding_and_says_of_the_others_what_it_said() {
    let (lab, starter) = (Lab::new(), sight::starter().unwrap());
    let mut set = lab.ward(28, effusion_as("Pleural Fluid"));
    set.regions = set.regions.iter().map(|it| Region::outlined(&it.study_id, &it.finding, it.polygon())).collect();
    let add = |set: &DataSet, names: &str| {
        let settings = [
            &format!("extension.findings={names}"),
            "stages.site.steps=30",
            "stages.site.batch=12",
            "stages.site.learning_rate=1e-3",
            "data.outlined_views=1",
        ];
        lab.teach((&starter, "add-finding"), set, &settings)
    };
    for (names, message) in [
        ("['pleural fliud']", "there are 0 and 0. Label more, or check its spelling"),
        ("['Pleural Effusion']", "has it already"),
        ("['a, b']", "name one abnormality"),
    ] {
        let error = add(&set, names).err().unwrap().to_string();
        assert!(error.contains(message), "{error}");
    }
    // The starter has a row for fibrosis already. Here that label is put on films by turns, so nothing shows it.
    set.studies.iter_mut().step_by(3).for_each(|study| study.labels.push("fibrosis".into()));
    let (model, notes) = add(&set, "['Pleural  Fluid', 'Fibrosis']").unwrap();
    assert!(
        notes.contains("Drafts can now state pleural fluid") && notes.contains("no draft will name fibrosis"),
        "{notes}"
    );

    let (before, after) = (lab.answers(&starter, &set), lab.answers(&model, &set));
    let cases = of(&after, "pleural fluid").filter(|it| it["reference"] == true).count();
    let [right, wrong] = [true, false].map(|reference| calls(&after, "pleural fluid", reference));
    assert!(2 * right > cases && wrong < right, "{right} of {cases}, and {wrong} wrong");
    assert!(of(&after, "fibrosis").all(|it| it["level"] == "not_ruled_out"));
    for finding in &starter.identity().findings {
        for (was, now) in of(&before, finding).zip(of(&after, finding)) {
            let moved = was["probability"].as_f64().unwrap() - now["probability"].as_f64().unwrap();
            assert!(
                moved.abs() < 1e-5 && (&was["level"], &was["side"]) == (&now["level"], &now["side"]),
                "{was} {now}"
            );
        }
    }

    // A sick site with few normal films moves no threshold, and one that never labels an effusion unteaches none.
    let (whole, mut sick) = (lab.ward(28, as_they_are), lab.ward(28, without_effusion));
    sick.studies.retain(|study| !study.has_label("no finding") || study.patient_id.ends_with(['1', '2']));
    sick.pairs.clear();
    let (tuned, notes) = lab.teach((&starter, "fine-tune"), &sick, &["stages.site.batch=12"]).unwrap();
    assert!(notes.contains("never name, which count as unknown: atelectasis, effusion"), "{notes}");
    assert!(
        notes.contains("Too few validation cases to move a threshold") && !notes.contains("films moved"),
        "{notes}"
    );
    let (before, after) = (lab.answers(&starter, &whole), lab.answers(&tuned, &whole));
    for finding in ["effusion", "cardiomegaly", "opacity"] {
        let [was, now] = [&before, &after].map(|films| [true, false].map(|reference| calls(films, finding, reference)));
        assert!(was[0] >= 3 && now[0] + 1 >= was[0] && now[1] <= was[1] + 1, "{finding}: {was:?} became {now:?}");
    }
    let denied = |films: &[Value]| of(films, "effusion").filter(|it| it["level"] == "ruled_out").count();
    assert!(denied(&before) > 0 && denied(&after) > 0);
}

#[test]
fn protrans_keeps_what_a_site_does_not_label_and_its_thresholds_and_can_add_a_finding_and_train_blocks() {
    let (lab, starter) = (Lab::new(), protrans::starter().unwrap());
    let (whole, set) = (lab.ward(12, as_they_are), lab.ward(12, without_effusion));
    let settings = ["stages.site.steps=20", "stages.site.batch=4", "stages.site.learning_rate=1e-3"];
    let (tuned, notes) = lab.teach((&starter, "fine-tune"), &set, &settings).unwrap();
    let config = |model: &ModelFolder| model.config::<protrans::Config>(Architecture::Protrans).unwrap();
    assert!(config(&tuned).calibration == config(&starter).calibration && notes.contains("thresholds stay"), "{notes}");
    let seen = |model: &ModelFolder| {
        lab.answers(model, &whole).iter().filter(|it| it["finding"] == "effusion" && it["verdict"] != "absent").count()
    };
    let (was, now) = (seen(&starter), seen(&tuned));
    assert!(was >= 3 && now + 1 >= was, "{was} became {now}");

    let mut set = lab.ward(12, as_they_are);
    set.pairs.iter_mut().for_each(|row| row.finding = Finding::Cavity);
    set.studies.retain(|study| study.split == Split::Train || study.patient_id.ends_with("01"));
    let settings = ["extension={findings=['cavity'], encoder_blocks=1}", "stages.site.steps=2", "stages.site.batch=1"];
    let (model, _) = lab.teach((&starter, "add-finding"), &set, &settings).unwrap();
    assert!(config(&model).aligned && model.identity().findings.last().unwrap() == "cavity");
    let mut encoder = nn::EncoderConfig { trained: true, ..config(&starter).encoder };
    let (published, tensors) = (nn::Backbone::start(&mut encoder, &|_, _| ()).unwrap(), model.tensors().unwrap());
    let has_moved = |block| {
        let name = format!("encoder.blocks.{block}.mlp.up.weight");
        values(&published, &name) != values(&tensors, &name)
    };
    assert_eq!([8, 9].map(has_moved), [false, true]);
}

#[test]
fn hergen_learns_nothing_of_an_unlabelled_finding() {
    let lab = Lab::new();
    let free = ["model.plan=false", "model.projection.finding_width=4"];
    lab.train(Architecture::Hergen, "base", Run { settings: &free, ..Run::default() }).unwrap();
    let (base, set) = (ModelFolder::open(&lab.path("base")).unwrap(), lab.ward(8, without_effusion));
    let corpus = training::Corpus::open(std::slice::from_ref(&set), lab.place(&())).unwrap();
    let reports: String = corpus.cases.iter().map(|case| case.report.findings.as_str()).collect();
    assert!(reports.contains("No cardiomegaly.") && !reports.contains("effusion"), "{reports}");

    let settings = ["steps=3", "objective.labels=1", "rate_factors.label_head=1"].map(|it| format!("stages.site.{it}"));
    let settings = [&settings[0], &settings[1], &settings[2], "optimizer.weight_decay=0"];
    let (tuned, notes) = lab.teach((&base, "fine-tune"), &set, &settings).unwrap();
    assert!(notes.contains("operating point stays"), "{notes}");
    let has_moved = |finding: &str| {
        let (at, count) =
            (base.identity().findings.iter().position(|it| it == finding).unwrap(), base.identity().findings.len());
        let row = |model: &ModelFolder| {
            let biases = values(&model.tensors().unwrap(), "label_head.bias");
            biases.chunks(biases.len() / count).nth(at).unwrap().to_vec()
        };
        row(&base) != row(&tuned)
    };
    assert_eq!(["effusion", "cardiomegaly"].map(has_moved), [false, true]);
}

#[test]
fn the_last_blocks_of_a_finished_sight_or_hergen_learn() {
    let lab = Lab::new();
    for architecture in [Architecture::Sight, Architecture::Hergen] {
        lab.train(architecture, architecture.key(), Run::default()).unwrap();
        let base = ModelFolder::open(&lab.path(architecture.key())).unwrap();
        let teach = |blocks: usize, rate: f64| {
            let settings = [format!("extension.encoder_blocks={blocks}"), format!("stages.site.learning_rate={rate}")];
            let taught =
                lab.teach((&base, "fine-tune"), &lab.data(), &[&settings[0], &settings[1], "stages.site.steps=2"]);
            taught.map(|(model, _)| model.tensors().unwrap())
        };
        let (still, moved) = (teach(1, 0.0).unwrap(), teach(1, 0.1).unwrap());
        let names = [0, 1].map(|block| format!("encoder.blocks.{block}.mlp.up.weight"));
        assert_eq!(names.map(|name| values(&still, &name) != values(&moved, &name)), [false, true]);
        assert!(teach(3, 0.1).unwrap_err().to_string().contains("may be 2 at most"));
    }
}

#[test]
fn what_is_left_out_is_counted_and_scoring_on_training_patients_is_said() {
    let lab = Lab::new();
    lab.train(Architecture::Sight, "base", Run::default()).unwrap();
    let (base, mut set) = (ModelFolder::open(&lab.path("base")).unwrap(), lab.data());
    let mut training = set.studies.iter_mut().filter(|study| study.split == Split::Train);
    training.next().unwrap().view = Some("LL".into());
    training.take(2).for_each(|study| study.labels.extend(["Calcification".into(), "Fracture".into()]));
    let (model, notes) = lab.teach((&base, "fine-tune"), &set, &["stages.site.steps=1"]).unwrap();
    for line in ["data, lateral views: 1.", "does not learn: calcification (2), fracture (2)."] {
        assert!(notes.contains(line) && model.card().contains(line), "{notes}");
    }
    set.write_tables().unwrap();
    assert_eq!(dataset::check(&lab.path("data")).unwrap().splits[&Split::Train].other_labels["calcification"], 2);

    let warns = |split| {
        let notes = Notes::default();
        training::evaluate(&model, &set, split, Assessment::default(), lab.place(&notes)).unwrap();
        notes.0.into_inner().unwrap().contains("patients are in the training split")
    };
    assert_eq!([None, Some(Split::Train), Some(Split::Test)].map(warns), [true, true, false]);
}
