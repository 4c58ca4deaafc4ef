use std::fs;

use nn::{Architecture, Error, Features, Framing, Linear, ModelFolder, Tensors, Weights};
use serde_json::{Value, json};

use crate::text::vocabulary;
use crate::{CPU, random, values};

fn build(weights: &Weights) -> nn::Result<Linear> {
    Linear::new(&weights.at("layer"), 3, 2)
}

fn written() -> tempfile::TempDir {
    let (folder, tensors) = (tempfile::tempdir().unwrap(), Weights::draw(1, build).unwrap());
    ModelFolder::write(
        folder.path(),
        (nn::Identity::of(Architecture::Hergen), &[0.1_f32]),
        &tensors,
        Some(&vocabulary()),
        (json!([]), "# Card"),
    )
    .unwrap();
    folder
}

#[test]
fn a_written_model_opens_whole() {
    let model = ModelFolder::open(written().path()).unwrap();
    assert_eq!(model.config::<Value>(Architecture::Hergen).unwrap(), json!([0.1]));
    assert_eq!(model.card(), "# Card");
    assert_eq!(
        values(&model.tensors().unwrap()["layer.weight"]),
        values(&Weights::draw(1, build).unwrap()["layer.weight"])
    );
    assert!(matches!(model.config::<Value>(Architecture::Protrans), Err(Error::WrongArchitecture { .. })));
}

#[test]
fn an_unread_part_keeps_its_shapes_and_no_values() {
    let folder = written();
    let model = ModelFolder::open(folder.path()).unwrap();
    fs::remove_file(folder.path().join("model.safetensors")).unwrap();
    let [read, unread] = ["layer", "lay"].map(|wanted| model.tensors_of(|part| part == wanted).unwrap());
    assert!(values(&read["layer.weight"]).iter().all(|value| value.is_finite()));
    assert!(values(&unread["layer.weight"]).iter().all(|value| value.is_nan()));
    Weights::load(unread, CPU, build).unwrap();
}

#[test]
fn a_newer_format_and_cut_weights_are_refused() {
    let folder = written();
    let weights = folder.path().join("model.safetensors");
    let whole = fs::read(&weights).unwrap();
    let config = fs::read_to_string(folder.path().join("config.json")).unwrap();
    // Without a checksum, as in format 1, the cut is found when the tensors are read.
    for config in [config.clone(), config.replace("weights_sha256", "unread")] {
        fs::write(folder.path().join("config.json"), config).unwrap();
        for length in [whole.len() - 1, 100, 3] {
            fs::write(&weights, &whole[..length]).unwrap();
            let error = ModelFolder::open(folder.path()).and_then(|model| model.tensors()).unwrap_err();
            assert!(error.to_string().contains("model.safetensors is damaged"), "{error}");
        }
    }

    fs::write(folder.path().join("config.json"), r#"{"format_version": 3, "anything": "else"}"#).unwrap();
    assert!(matches!(ModelFolder::open(folder.path()), Err(Error::NewerFormat { found: 3, known: 2 })));
}

#[test]
fn a_missing_extra_or_misshapen_tensor_is_named() {
    let error_after = |change: fn(&mut Tensors)| {
        let mut tensors = Weights::draw(1, build).unwrap();
        change(&mut tensors);
        Weights::load(tensors, CPU, build).err().unwrap().to_string()
    };
    assert!(error_after(|tensors| drop(tensors.remove("layer.bias"))).contains("lack the tensor `layer.bias`"));
    assert!(
        error_after(|tensors| drop(tensors.insert("stray".into(), random("", &[1]))))
            .contains("unknown tensor `stray`")
    );
    let misshapen = error_after(|tensors| drop(tensors.insert("layer.weight".into(), random("", &[3, 2]))));
    assert!(misshapen.contains("`layer.weight` has shape [3, 2], not [2, 3]"), "{misshapen}");
}

#[test]
fn features_survive_storage_and_cut_ones_are_refused() {
    let features = Features::new(&random("features", &[4, 3]), Framing::whole(300, 200)).unwrap();
    let (bytes, tokens) = (features.to_bytes(), |features| {
        values(&Features::upload(&Features::stack([features]).unwrap(), CPU).unwrap())
    });
    let read = Features::from_bytes(&bytes).unwrap();
    assert_eq!((read.framing(), tokens(&read)), (features.framing(), tokens(&features)));
    for length in [0, 15, bytes.len() - 1] {
        assert!(matches!(Features::from_bytes(&bytes[..length]), Err(Error::DamagedFeatures)));
    }
}

#[test]
fn a_wide_picture_is_centred_in_the_square() {
    let framing = Framing::whole(400, 200);
    assert_eq!([framing.to_square([0.0, 0.0]), framing.to_square([1.0, 1.0])], [[0.0, 0.25], [1.0, 0.75]]);
    assert_eq!(framing.to_picture([0.25, 0.375]), [0.25, 0.25]);
    assert_eq!(framing.scaled_to(32), [32, 16]);
}

/// Bilinear sampling keeps a ramp straight, so each value tells where it came from.
#[test]
fn a_jittered_square_shows_each_point_where_the_jitter_says_and_black_beyond_the_picture() {
    use rand::SeedableRng;
    let (size, jitter) = (56, nn::Jitter::draw(&mut rand_chacha::ChaCha8Rng::seed_from_u64(3)));
    let gamma = nn::square(&image::GrayImage::from_pixel(64, 64, [51].into()), Framing::whole(64, 64), size, &jitter)
        [size * size / 2 + size / 2]
        .log(0.2);
    let picture = image::GrayImage::from_fn(64, 40, |x, y| [(20 + 2 * x + 2 * y) as u8].into());
    let mut checked = [0, 0];
    for (index, value) in nn::square(&picture, Framing::of(&picture), size, &jitter).into_iter().enumerate() {
        let point = [index % size, index / size].map(|at| (at as f32 + 0.5) / size as f32);
        let [x, y] = nn::Framing::of(&picture).to_picture(jitter.origin(point));
        let [x, y] = [x * 64.0 - 0.5, y * 40.0 - 0.5];
        if (0.0..63.0).contains(&x) && (0.0..39.0).contains(&y) {
            assert!((value - ((20.0 + 2.0 * x + 2.0 * y) / 255.0).powf(gamma)).abs() < 1e-4, "at {x}, {y}");
            checked[0] += 1;
        } else if !(-1.0..64.0).contains(&x) || !(-1.0..40.0).contains(&y) {
            assert_eq!(value, 0.0, "at {x}, {y}");
            checked[1] += 1;
        }
    }
    assert!(checked.iter().all(|&count| count > size * size / 5), "{checked:?}");
}

#[test]
fn a_wide_blank_margin_of_any_grey_is_cut_off_and_positions_find_their_way_back() {
    let field = image::GrayImage::from_fn(60, 50, |x, y| [(60 + x + y) as u8].into());
    for grey in [0, 20, 255] {
        let mut picture = image::GrayImage::from_pixel(100, 120, [grey].into());
        image::imageops::replace(&mut picture, &field, 30, 10);
        // A side marker lies in the margin.
        image::imageops::replace(&mut picture, &image::GrayImage::from_pixel(6, 6, [128].into()), 2, 100);
        let framing = Framing::collimated(&picture);
        assert_eq!(framing.field, [30, 10, 60, 50]);
        let square = |picture, framing| nn::square(picture, framing, 28, &nn::Jitter::NONE);
        assert_eq!(square(&picture, framing), square(&field, Framing::of(&field)));
        let [x, y] = framing.to_picture([1.0, 0.5]);
        assert!((x - 0.9).abs() < 1e-6 && (y - 35.0 / 120.0).abs() < 1e-6, "{x} {y}");

        let map = nn::patch_maps::over_picture(&[1.0, 1.0, 1.0, -2.0], framing);
        assert_eq!([map[0][0], map[1][2]], [-2.0, 1.0], "the margin is cold");
        let features = Features::new(&random("features", &[4, 3]), framing).unwrap();
        assert_eq!(Features::from_bytes(&features.to_bytes()).unwrap().framing(), framing);
        let copy = nn::Reduced::of(&picture, 28).to_bytes();
        assert_eq!(nn::Reduced::from_bytes(&copy).unwrap().framing, framing);
    }
    let mut narrow = image::GrayImage::new(66, 56);
    image::imageops::replace(&mut narrow, &field, 3, 3);
    assert!([narrow, image::GrayImage::new(9, 9), field].iter().all(|picture| Framing::collimated(picture).is_whole()));
}
