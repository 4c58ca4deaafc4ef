//! 8-bit weights against `f32`, on trained decoders.

use candle_core::{DType, Tensor};
use dataset::{DataSet, Split};
use hergen::{Hergen, Timelines};
use nn::{Architecture, Decoder, Features, ImageEncoder, Pass, Published, Tensors, Vocabulary, Weights};

use crate::outside_data::outside_data;
use crate::reference::{CPU, silent};
use crate::text::base_size;

/// The share of the places in `texts`, each with its source, at which both decoders pick the same next token.
fn agreement(build: impl Fn() -> Decoder, texts: &[(Vec<u32>, Tensor)]) -> f64 {
    let (full, mut rounded) = (build(), build());
    rounded.ready_for_drafting().unwrap();
    let (mut same, mut all) = (0, 0);
    for (ids, source) in texts {
        let ids = Tensor::new(&ids[..], CPU).unwrap().unsqueeze(0).unwrap();
        let [full, rounded] =
            [&full, &rounded].map(|it| it.start(source).unwrap().read(&ids, &Pass::inference()).unwrap());
        let flat = |tensor: &Tensor| tensor.flatten_all().unwrap();
        assert_ne!(flat(&full).to_vec1::<f32>().unwrap(), flat(&rounded).to_vec1::<f32>().unwrap());
        let [full, rounded] = [full, rounded].map(|next| flat(&next.argmax(2).unwrap()).to_vec1::<u32>().unwrap());
        same += full.iter().zip(&rounded).filter(|(a, b)| a == b).count();
        all += full.len();
    }
    println!("The same token at {same} of {all} places");
    same as f64 / all as f64
}

fn phantoms(folder: &std::path::Path) -> DataSet {
    phantoms::write_data_set(folder, &phantoms::Options { patients: 5, seed: 77, size: 224 }, &|_| ()).unwrap();
    DataSet::open(folder).unwrap()
}

#[test]
fn the_starter_picks_the_same_tokens() {
    let (starter, scratch) = (hergen::starter().unwrap(), tempfile::tempdir().unwrap());
    let (config, vocabulary) =
        (starter.config::<hergen::Config>(Architecture::Hergen).unwrap(), starter.vocabulary().unwrap());
    let model =
        Weights::load(starter.tensors().unwrap(), CPU, |weights| Hergen::new(weights, &config, &vocabulary)).unwrap();
    let encoder = ImageEncoder::of(&starter, &config.encoder, CPU, &silent).unwrap();
    let text = |(study, piece): (&dataset::Study, &plan::Piece)| {
        let features = encoder.encode(&imaging::Radiograph::open(&study.image).unwrap().picture()).unwrap();
        let features = Features::upload(&Features::stack([&features]).unwrap(), CPU).unwrap();
        let source = model
            .represent(&Timelines { features, days: vec![vec![None]], seen: Vec::new() }, true, &Pass::inference())
            .unwrap();
        let [prompt, wording] = [piece.prompt(), piece.plain_wording()].map(|text| vocabulary.encode(&text).unwrap());
        ([vec![vocabulary.begin], prompt, vec![vocabulary.separator], wording].concat(), source)
    };
    let build = || {
        let tensors = starter.tensors().unwrap().extract_if(.., |name, _| name.starts_with("decoder.")).collect();
        let build = |weights: &Weights| {
            Decoder::new(&weights.at("decoder"), &config.decoder, vocabulary.size(), config.max_tokens)
        };
        Weights::load(tensors, CPU, build).unwrap()
    };
    let pieces = plan::every_piece(&[]).concat();
    assert!(
        agreement(
            build,
            &phantoms(scratch.path()).studies.iter().zip(pieces.iter().step_by(17)).map(text).collect::<Vec<_>>()
        ) >= 0.98
    );
}

/// It was not trained on reports, so it is seldom sure, and near ties fall either way.
#[test]
#[ignore = "downloads DistilGPT2"]
fn real_distilgpt2_picks_mostly_the_same_tokens() {
    const POSITIONS: usize = 128;
    let (gpt2, config) = (Published::at("distilbert/distilgpt2"), base_size(6));
    let vocabulary = Vocabulary::of_gpt2(&gpt2, &silent).unwrap();
    let layers = |weights: &Weights| Decoder::new(weights, &config, vocabulary.size(), POSITIONS);
    // It has no cross-attention, and one of all zeros adds nothing.
    let drawn = Weights::draw(0, layers).unwrap().into_iter();
    let mut tensors: Tensors = drawn.map(|(name, tensor)| (name, tensor.zeros_like().unwrap())).collect();
    tensors.extend(Decoder::pretrained(&gpt2, &config, vocabulary.size(), POSITIONS, &silent).unwrap());

    let reports = DataSet::open(&outside_data("data/iu-xray")).unwrap().studies;
    let texts =
        reports.iter().filter(|study| study.split == Split::Val && !study.findings.is_empty()).take(60).map(|study| {
            let ids = vocabulary.encode(&study.findings).unwrap().into_iter().take(POSITIONS);
            (ids.collect(), Tensor::ones((1, 1, 768), DType::F32, CPU).unwrap())
        });
    assert!(agreement(|| Weights::load(tensors.clone(), CPU, layers).unwrap(), &texts.collect::<Vec<_>>()) >= 0.98);
}
