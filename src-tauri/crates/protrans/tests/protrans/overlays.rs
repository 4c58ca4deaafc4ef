use candle_core::Tensor;
use nn::{Features, Framing, Jitter};
use protrans::{Overlay, Pair};
use rand::SeedableRng;
use sight::Outlines;

use crate::finite_differences::randomised;
use crate::tiny_models::image;
use crate::{CPU, build, comparer};

/// The current film's anatomy lies `shift` further to the right than the prior's.
fn shifted(shift: f32, framing: Framing, outlines: [&Outlines; 2]) -> Overlay {
    Overlay::new([framing; 2], outlines, |film, [x, y]| Some([if film == 0 { x + shift } else { x - shift }, y]))
}

fn lungs(left: f32, right: f32) -> Outlines {
    let block = |left, right| vec![[left, 0.0], [right, 0.0], [right, 1.0], [left, 1.0]];
    Outlines { right_lung: block(left, 0.45), left_lung: block(0.55, right), heart: Vec::new() }
}

#[test]
fn the_priors_features_move_to_where_the_current_film_shows_their_anatomy() {
    let square = Framing::whole(9, 9);
    let film = Features::new(&Tensor::arange(0_f32, 9.0, CPU).unwrap().unsqueeze(1).unwrap(), square).unwrap();
    let laid = |shift: f32, on: usize| {
        let overlay = shifted(shift, square, [&Outlines::default(); 2]);
        let films =
            Pair { films: [film.clone(), film.clone()], overlay: Some(overlay), seen: None }.laid_on(on, 3).unwrap();
        let values = Features::upload(&Features::stack(&films).unwrap(), CPU).unwrap().squeeze(2).unwrap();
        let [warped, own] = <[Vec<f32>; 2]>::try_from(values.to_vec2().unwrap()).unwrap();
        assert_eq!(own[3..6], [3.0, 4.0, 5.0]);
        warped[3..6].to_vec()
    };
    assert_eq!(laid(1.0 / 3.0, 1), [3.0, 3.0, 4.0]);
    assert_eq!(laid(1.0 / 6.0, 0), [3.5, 4.5, 5.0]);
}

#[test]
fn an_aligned_pair_swaps_exactly_too() {
    let (comparer, [one, other]) = (comparer(randomised(build)), [image(1), image(2)]);
    let compare = |films: [&Features; 2], shift| {
        let overlay = shifted(shift, one.framing(), [&lungs(0.2, 0.8); 2]);
        comparer.compare(&Pair { films: films.map(Features::clone), overlay: Some(overlay), seen: None }).unwrap()
    };
    assert_ne!(compare([&one, &other], 0.1)[0].probabilities, compare([&one, &other], 0.0)[0].probabilities);
    for (forward, mut backward) in compare([&one, &other], 0.1).into_iter().zip(compare([&other, &one], -0.1)) {
        backward.probabilities.reverse();
        backward.prior_maps.reverse();
        assert_eq!((forward.probabilities, forward.maps), (backward.probabilities, backward.prior_maps));
    }
}

#[test]
fn a_map_is_cold_outside_the_chest_which_takes_in_both_films_lungs() {
    let (comparer, films) = (comparer(randomised(build)), [image(1), image(2)]);
    let warm_columns = |outlines| {
        let overlay = shifted(0.0, films[0].framing(), outlines);
        let changes = comparer.compare(&Pair { films: films.clone(), overlay: Some(overlay), seen: None }).unwrap();
        (0..12).filter(|&column| changes[0].maps[2][3][column] > 0.0).collect::<Vec<_>>()
    };
    let (narrow, wide, none) = (lungs(0.35, 0.65), lungs(0.2, 0.65), Outlines::default());
    assert_eq!(warm_columns([&narrow, &narrow]), [4, 5, 6, 7]);
    assert_eq!(warm_columns([&wide, &narrow]), [2, 3, 4, 5, 6, 7]);
    assert_eq!(warm_columns([&none, &none]).len(), 12);
}

#[test]
fn an_overlay_follows_each_films_change_of_pose() {
    let generator = &mut rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let (jitters, none) = ([Jitter::draw(generator), Jitter::draw(generator)], Outlines::default());
    let overlay = shifted(0.1, Framing::whole(9, 9), [&none; 2]).jittered(jitters);
    let ([x, y], [prior_x, prior_y]) =
        (jitters[1].origin([0.6, 0.4]), jitters[0].origin(overlay.across(1, [0.6, 0.4])));
    assert!((x - prior_x - 0.1).hypot(y - prior_y) < 1e-4);
}
