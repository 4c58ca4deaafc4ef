//! Settings and inputs for models small enough to check tensor by tensor.

use nn::{Features, Framing, Init, Vocabulary, Weights};
use serde_json::{Value, json};

/// Three by three patches of six features.
pub fn encoder() -> Value {
    json!({
        "family": "dinov2", "source": "", "revision": "", "sha256": "", "layers": 1, "width": 6, "heads": 1,
        "patch_size": 1, "feature_layers": [1], "image_size": 3, "mean": [0, 0, 0], "deviation": [1, 1, 1],
    })
}

pub fn stack(layers: usize) -> Value {
    json!({"layers": layers, "width": 8, "heads": 2, "mlp_ratio": 2, "dropout": 0})
}

/// The features of a made-up picture, twice as wide as high.
pub fn image(seed: u64) -> Features {
    let tokens = Weights::draw(seed, |weights| weights.take("image", (9, 6), Init::Normal(1.0))).unwrap();
    Features::new(&tokens["image"], Framing::whole(200, 100)).unwrap()
}

pub fn vocabulary() -> Vocabulary {
    let text =
        "No effusion. The effusion is new. no edema pneumonia pneumothorax consolidation improved stable worsened";
    Vocabulary::learn(&[text.to_owned(), text.to_owned()], 400).unwrap()
}
