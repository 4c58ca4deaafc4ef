//! TorchXRayVision's DenseNet as a sight model's classifier, against the package's own class and preprocessing.

use candle_core::Tensor;
use image::GrayImage;
use nn::{Architecture, Features, Framing, Tensors, Weights};
use sight::{Call, Classifier, ClassifierConfig, Config, Observation, Observer};

use crate::reference::{CPU, Reference, assert_close, folder};

fn picture(index: usize) -> GrayImage {
    image::open(folder("torchxrayvision").join(format!("{index}.png"))).unwrap().into_luma8()
}

fn converted() -> (ClassifierConfig, Tensors) {
    let tensors = candle_core::safetensors::load(folder("torchxrayvision").join("classifier.safetensors"), CPU);
    (Reference::open("torchxrayvision").fact("classifier"), tensors.unwrap().into_iter().collect())
}

/// By the sight starter with the small classifier, as the converter joins them.
fn observe(picture: &GrayImage) -> Observation {
    let (starter, (classifier, mut tensors)) = (sight::starter().unwrap(), converted());
    let config = Config { classifier: Some(classifier), ..starter.config(Architecture::Sight).unwrap() };
    tensors.extend(starter.tensors().unwrap());
    let observer = Observer::new(&config, tensors, CPU).unwrap();
    let blank = Tensor::zeros((config.encoder.patches(), config.encoder.feature_width()), candle_core::DType::F32, CPU);
    let features = Features::new(&blank.unwrap(), Framing::of(picture)).unwrap();
    observer.observe_with(&features, observer.opinion(picture).unwrap().as_ref()).unwrap()
}

#[test]
fn pictures_are_cropped_scaled_and_read_as_by_the_package() {
    let (reference, (config, tensors)) = (Reference::open("torchxrayvision"), converted());
    let classifier = Weights::load(tensors, CPU, |it| Classifier::new(&it.at(Classifier::PART), &config)).unwrap();
    for index in 0..4 {
        let want = |name: &str| reference.tensors[name].get(index).unwrap();
        assert_close("square", &classifier.square(&picture(index)).unwrap(), &want("squares"));
        let scores = Tensor::new(classifier.read(&picture(index)).unwrap().scores(), CPU).unwrap();
        assert_close("scores", &scores, &want("cells").mean(1).unwrap());
    }
}

#[test]
fn a_finding_is_called_where_the_package_puts_it_above_one_half() {
    let outputs = Reference::open("torchxrayvision").tensors["outputs"].to_vec2::<f32>().unwrap();
    let called = |index| observe(&picture(index)).findings.into_iter().map(|it| it.call == Call::Present);
    let want: Vec<_> = outputs.concat().into_iter().map(|output| output >= 0.5).collect();
    assert!(want.contains(&true) && want.contains(&false));
    assert_eq!((0..4).flat_map(called).collect::<Vec<_>>(), want);
}

#[test]
fn a_map_peaks_on_its_hottest_cell_and_is_cold_beside_the_central_square() {
    let (wide, reference) = (picture(0), Reference::open("torchxrayvision"));
    let (seen, cells) = (observe(&wide), reference.tensors["cells"].get(0).unwrap().to_vec2::<f32>().unwrap());
    assert_eq!(seen.findings[16].finding, "opacity");
    let (side, shape) = (cells[0].len().isqrt() as f32, wide.width() as f32 / wide.height() as f32);
    for (finding, cells) in seen.findings.iter().zip(cells) {
        let (map, hottest) = (finding.map.concat(), cells.iter().copied().fold(f32::MIN, f32::max));
        let (columns, peak) = (finding.map[0].len(), map.iter().position(|&value| value == 1.0).unwrap());
        let x = 0.5 + (((peak % columns) as f32 + 0.5) / columns as f32 - 0.5) * shape;
        let y = ((peak / columns) as f32 + 0.5) / finding.map.len() as f32;
        let under_peak = cells[(y * side) as usize * side as usize + (x * side) as usize];
        let coldest = cells.iter().copied().fold(f32::MAX, f32::min);
        assert!(hottest - under_peak <= 0.15 * (hottest - coldest), "{}", finding.finding);
        assert!(map.iter().all(|&value| value >= map[0]) && map[0] < 1.0, "{}", finding.finding);
    }
}
