//! Fine-tuning the starters themselves, on phantoms.

use dataset::{DataSet, Split};
use nn::{Architecture, ModelFolder};
use serde_json::Value;
use training::{Assessment, Training};

use crate::Lab;

impl Lab {
    /// With phantoms that the starters can outline.
    fn at_full_size() -> Lab {
        let lab = Lab::new();
        let options = phantoms::Options { patients: 10, seed: 2, size: 224 };
        phantoms::write_data_set(&lab.path("site"), &options, &|_| ()).unwrap();
        lab
    }

    fn site(&self) -> DataSet {
        DataSet::open(&self.path("site")).unwrap()
    }

    fn fine_tune(&self, from: &ModelFolder, site: DataSet, out: &str, settings: &[&str]) -> ModelFolder {
        let settings: Vec<_> = settings.iter().map(|setting| format!("stages.site.{setting}")).collect();
        let (architecture, out, from) = (from.architecture(), &self.path(out), Some(from));
        let training = Training {
            architecture,
            data: &[site],
            recipe: "fine-tune",
            settings: &settings,
            out,
            from,
            resume: false,
        };
        training::train(&training, self.place(&())).unwrap();
        ModelFolder::open(out).unwrap()
    }

    fn predictions(&self, model: &ModelFolder) -> Vec<Value> {
        training::evaluate(model, &self.site(), None, Assessment::default(), self.place(&())).unwrap().1.lines
    }
}

fn changed_parts(before: &ModelFolder, after: &ModelFolder) -> Vec<String> {
    let values = |tensor: &candle_core::Tensor| tensor.flatten_all().unwrap().to_vec1::<f32>().unwrap();
    let (before, after) = (before.tensors().unwrap(), after.tensors().unwrap());
    // A table of words gains rows for the site's own.
    let changed = before.iter().filter(|(name, tensor)| !values(&after[*name]).starts_with(&values(tensor)));
    let mut parts: Vec<_> = changed.map(|(name, _)| name.split('.').next().unwrap().to_owned()).collect();
    parts.dedup();
    parts
}

#[test]
fn wording_and_seeing_share_no_weights_and_sight_follows_a_sites_prevalence_and_ratios() {
    let (lab, starter) = (Lab::at_full_size(), sight::starter().unwrap());
    let drafter = hergen::starter().unwrap();
    assert_eq!(changed_parts(&drafter, &lab.fine_tune(&drafter, lab.site(), "wording", &["steps=2"])), ["decoder"]);

    // This site's readers see a pneumothorax on every film, and measure every heart a tenth wider.
    let (before, mut site) = (lab.predictions(&starter), lab.site());
    let ratio = |film: &Value| film["cardiothoracic_ratio"].as_f64();
    for study in &mut site.studies {
        let seen = before.iter().find(|film| film["study"] == study.study_id.as_str());
        study.signed_ratio = seen.and_then(ratio).map(|ratio| 1.1 * ratio as f32);
        study.labels.push("pneumothorax".into());
    }
    let measured =
        site.studies.iter().filter(|it| it.split == Split::Train && it.signed_ratio.is_some()).count() as f64;
    let adapted = lab.fine_tune(&starter, site, "seeing", &["steps=2", "batch=4"]);
    assert_eq!(changed_parts(&starter, &adapted), ["disease"]);
    assert_eq!(adapted.identity(), starter.identity());
    let view = |model: &ModelFolder| model.config::<sight::Config>(Architecture::Sight).unwrap().view;
    assert_eq!(view(&adapted), view(&starter));

    let after = lab.predictions(&adapted);
    let pneumothorax = |films: &[Value]| {
        films.iter().map(|film| film["findings"][6]["probability"].as_f64().unwrap()).sum::<f64>() / films.len() as f64
    };
    assert!(pneumothorax(&before) < 0.2 && (0.3..0.7).contains(&pneumothorax(&after)), "{}", pneumothorax(&after));
    let wanted = 1.1_f64.powf(measured / (measured + 5.0));
    let factors: Vec<_> =
        before.iter().zip(&after).filter_map(|(one, other)| Some(ratio(other)? / ratio(one)?)).collect();
    assert!(measured >= 10.0 && factors.len() >= 10, "{measured}");
    assert!(factors.iter().all(|factor| (factor - wanted).abs() < 0.01), "{wanted} {factors:?}");
}

#[test]
fn more_studies_lengthen_a_stage_unless_its_steps_are_named() {
    let lab = Lab::new();
    lab.train(Architecture::Sight, "tiny", Default::default()).unwrap();
    let tiny = ModelFolder::open(&lab.path("tiny")).unwrap();
    let studies = lab.data().studies.iter().filter(|study| study.split == Split::Train).count();
    for (out, settings, steps) in [("long", &["batch=1"][..], 4 * studies), ("set", &["batch=1", "steps=3"], 3)] {
        let card = lab.fine_tune(&tiny, lab.data(), out, settings).card().to_owned();
        assert!(card.contains(&format!("\nsteps = {steps}\n")), "{card}");
    }
}
