//! Made-up inputs. Each is the same in every process, so the benchmark can hand them to its peer.

use candle_core::Tensor;
use clinical::{Entry, Finding, Progression};
use hergen::{Labels, Target};
use image::GrayImage;
use language::compose_report;
use nn::{EncoderConfig, Features, Framing, Init, Result, Weights};
use protrans::{Example, FindingLabel, Transition};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

const SEED: u64 = 1;
const FINDING_SHARE: f64 = 0.3;
const DAYS_APART: i64 = 20;

/// Noise, of the size that the encoder takes.
pub fn pictures<const N: usize>(encoder: &EncoderConfig) -> [GrayImage; N] {
    let (mut generator, side) = (ChaCha8Rng::seed_from_u64(SEED), encoder.image_size as u32);
    std::array::from_fn(|_| GrayImage::from_fn(side, side, |_, _| [generator.random()].into()))
}

/// Normal noise that depends on `name` and `seed` alone.
pub fn noise(name: &str, seed: u64, shape: &[usize]) -> Result<Tensor> {
    let mut drawn = Weights::draw(seed, |weights| weights.take(name, shape, Init::Normal(1.0)))?;
    drawn.remove(name).ok_or(nn::Error::MissingTensor(name.into()))
}

/// What a batch holds of `count` images: their features or, where the backbone learns, their squares.
pub fn images(encoder: &EncoderConfig, count: usize) -> Result<Vec<Features>> {
    let shape = if encoder.trained { [encoder.image_size; 2] } else { [encoder.patches(), encoder.feature_width()] };
    let image = |index| Features::new(&noise("image", index as u64, &shape)?, Framing::whole(1, 1));
    (0..count).map(image).collect()
}

pub fn days(studies: usize) -> Vec<Option<i64>> {
    (0..studies as i64).map(|study| Some(study * DAYS_APART)).collect()
}

/// Reports as they are composed from labels, each comparing with the one before.
pub fn reports(count: usize, findings: &[Finding]) -> Vec<Target> {
    let (mut generator, mut prior) = (ChaCha8Rng::seed_from_u64(SEED), None::<Vec<Entry>>);
    let report = |index: usize| {
        let seen: Vec<_> =
            Finding::headline().filter(|_| generator.random_bool(FINDING_SHARE)).map(Entry::of).collect();
        let text = compose_report(&seen, prior.replace(seen.clone()).as_deref());
        let present: Vec<_> = findings.iter().map(|&finding| seen.iter().any(|it| it.finding.is_a(finding))).collect();
        let change = present.iter().map(|present| present.then_some(index % 5)).collect();
        let labels = Labels { change, present: present.into_iter().map(Some).collect() };
        Target { findings: text.findings, impression: text.impression, labels, ..Target::default() }
    };
    (0..count).map(report).collect()
}

pub fn pairs(count: usize, config: &protrans::Config) -> Vec<Example> {
    let (patches, benchmarked) = (config.encoder.patches(), Vec::from_iter(Finding::benchmarked()));
    let pair = |(index, studies): (usize, &[Target])| {
        let label = |finding: Finding| {
            let present = [0, 1].map(|time| studies[time].labels.present[finding as usize] == Some(true));
            let progression = match present {
                [false, false] => None,
                [true, false] => Some(Progression::Improved),
                [true, true] => Some(Progression::Stable),
                [false, true] => Some(Progression::Worsened),
            };
            let region = (0..patches).map(|patch| f32::from(patch == index % patches)).collect();
            FindingLabel { present: present.map(Some), progression, region: Some(region), ..FindingLabel::default() }
        };
        let (finding, progression) = (benchmarked[index % benchmarked.len()], Progression::ALL[index % 3]);
        Example {
            reports: [0, 1].map(|time| format!("{} {}", studies[time].findings, studies[time].impression)),
            transitions: vec![Transition { finding, position: None, progression }],
            findings: config.findings.iter().copied().map(label).collect(),
        }
    };
    reports(2 * count, &Finding::ALL).chunks(2).enumerate().map(pair).collect()
}
