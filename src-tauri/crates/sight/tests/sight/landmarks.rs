//! On made-up features. The reading tests put pictures before the starter.

use candle_core::{Device, Tensor};
use nn::{Features, Framing, Init, Weights};
use sight::Landmarks;

const PATCHES: usize = 256;
const WIDTH: usize = 32;

fn noise(seed: u64) -> Tensor {
    let drawn = Weights::draw(seed, |weights| weights.take("noise", (PATCHES, WIDTH), Init::Normal(1.0)));
    drawn.unwrap().remove("noise").unwrap()
}

/// A picture of the anatomy numbered `anatomy`. Pictures differ a little everywhere, and greatly in one channel.
fn picture(anatomy: u64, seed: u64) -> Tensor {
    let spread = Tensor::from_iter((0..WIDTH).map(|at| if at == 0 { 50.0_f32 } else { 0.4 }), &Device::Cpu).unwrap();
    (noise(anatomy) + noise(1000 + seed).broadcast_mul(&spread).unwrap()).unwrap()
}

fn features(picture: Tensor) -> Features {
    Features::new(&picture, Framing::whole(1, 1)).unwrap()
}

#[test]
fn fitted_landmarks_admit_what_they_learned_wherever_it_lies_and_nothing_else() {
    let some =
        |anatomy, seeds: std::ops::Range<u64>| seeds.map(|seed| features(picture(anatomy, seed))).collect::<Vec<_>>();
    let encoder = nn::EncoderConfig { image_size: 16, ..crate::config().encoder };
    let landmarks = Landmarks::fit(&encoder, [&some(1, 0..20), &some(2, 20..40)]).unwrap();
    let least = landmarks.least_likeness(&some(1, 40..60), 4.0).unwrap();

    let admits = |picture: Tensor| landmarks.likeness(&picture).unwrap() >= least;
    assert!(admits(picture(1, 60)) && admits(picture(2, 61)));
    assert!(admits(picture(1, 62).roll(17, 0).unwrap()), "shifted");
    assert!(!admits(picture(3, 63)));
    let half = picture(1, 64).narrow(0, 0, PATCHES / 2).unwrap();
    assert!(!admits(Tensor::cat(&[&half, &half], 0).unwrap()));
}
