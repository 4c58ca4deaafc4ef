//! The CPU's matrix products against candle's, with every instruction set that this processor has.

use candle_core::{Tensor, Var};
use nn::kernels::{self, Activation, Epilogue, Instructions, Packed, plain};

use crate::{CPU, assert_close, random, values};

/// Rows, inputs and outputs that leave part of a tile, a strip and a run of the depth, and that are shared among threads.
const SHAPES: [[usize; 3]; 5] = [[1, 128, 1], [7, 128, 21], [13, 896, 110], [300, 256, 131], [5, 3200, 33]];

fn layer([rows, inputs, outputs]: [usize; 3]) -> [Tensor; 3] {
    let weight = (random("weight", &[outputs, inputs]) / (inputs as f64).sqrt()).unwrap();
    [random("input", &[1, rows, inputs]), weight, random("bias", &[outputs])]
}

fn relative_error(got: &Tensor, want: &Tensor) -> f32 {
    let length = |tensor: &Tensor| values(tensor).iter().map(|value| value * value).sum::<f32>().sqrt();
    length(&(got - want).unwrap()) / length(want)
}

#[test]
fn packed_floats_give_the_plain_product_and_what_follows_it() {
    for with in Instructions::all() {
        for [input, weight, bias] in SHAPES.into_iter().chain([[9, 1, 70], [9, 35, 70]]).map(layer) {
            let (packed, want) =
                (Packed::new(&weight, &bias, false, with).unwrap(), plain::linear(&input, &weight, &bias));
            let want = want.unwrap();
            assert_close(with.name, &packed.forward(&input, Epilogue::None).unwrap(), &want, 2e-5);
            let activated = packed.forward(&input, Epilogue::Activate(Activation::Gelu)).unwrap();
            assert_close(with.name, &activated, &plain::activate(&want, Activation::Gelu).unwrap(), 2e-5);
            let residual = random("residual", want.dims());
            let added = packed.forward(&input, Epilogue::Add(&residual)).unwrap();
            assert_close(with.name, &added, &(want + residual).unwrap(), 2e-5);
        }
    }
}

#[test]
fn a_few_rows_give_the_plain_product_and_gradients_among_several_threads() {
    for rows in 1..=4 {
        let layer = layer([rows, 789, 131]).map(|tensor| Var::from_tensor(&tensor).unwrap().into_inner());
        let [got, want] = [kernels::linear, plain::linear].map(|linear| {
            let output = linear(&layer[0], &layer[1], &layer[2]).unwrap();
            let gradients =
                (random("upstream", output.dims()) * &output).unwrap().sum_all().unwrap().backward().unwrap();
            [output, gradients.get(&layer[0]).unwrap().clone(), gradients.get(&layer[1]).unwrap().clone()]
        });
        got.iter().zip(&want).for_each(|(got, want)| assert_close("few rows", got, want, 2e-5));
    }
}

#[test]
fn layers_that_share_a_rounded_input_give_what_each_gives_alone() {
    let [input, ..] = layer([40, 256, 1]);
    let layers = [131, 20].map(|outputs| {
        let [_, weight, bias] = layer([40, 256, outputs]);
        Packed::new(&weight, &bias, true, Instructions::best()).unwrap()
    });
    for (layer, shared) in layers.iter().zip(Packed::forward_each(layers.each_ref(), &input)) {
        assert_eq!(values(&shared.unwrap()), values(&layer.forward(&input, Epilogue::None).unwrap()));
    }
}

/// The weight's gradient has a transposed left factor, which is gathered.
#[test]
fn a_weights_gradient_is_the_plain_one() {
    for shape in [[601, 70, 17], [300, 20, 601], [9, 130, 16]] {
        let [input, weight, bias] = layer(shape);
        let weight = Var::from_tensor(&weight).unwrap().into_inner();
        let [got, want] = [kernels::linear, plain::linear].map(|linear| {
            let output = linear(&input, &weight, &bias).unwrap();
            let loss = (random("upstream", output.dims()) * output).unwrap().sum_all().unwrap();
            loss.backward().unwrap().remove(&weight).unwrap()
        });
        assert_close("weight", &got, &want, 2e-5);
    }
}

#[test]
fn a_weights_gradient_of_whole_numbers_is_exact_over_several_runs_of_rows() {
    let [input, weight, bias] = layer([1601, 70, 53]);
    let (input, weight) = (input.round().unwrap(), Var::from_tensor(&weight).unwrap().into_inner());
    let upstream = random("upstream", &[1, 1601, 53]).round().unwrap();
    let loss = (kernels::linear(&input, &weight, &bias).unwrap() * &upstream).unwrap().sum_all().unwrap();
    let want = upstream.t().unwrap().matmul(&input).unwrap();
    assert_eq!(values(loss.backward().unwrap().get(&weight).unwrap()), values(&want));
}

#[test]
fn packed_bytes_stay_within_two_percent_even_beside_an_outlier() {
    for with in Instructions::all() {
        for [input, weight, bias] in SHAPES[1..].iter().copied().map(layer) {
            // One input is twenty times the rest, as some of DINOv2's are.
            let gains = (0..weight.dims()[1]).map(|at| if at == 5 { 20.0_f32 } else { 1.0 });
            let input = input.broadcast_mul(&Tensor::from_iter(gains, CPU).unwrap()).unwrap();
            let got = Packed::new(&weight, &bias, true, with).unwrap().forward(&input, Epilogue::None).unwrap();
            let error = relative_error(&got, &plain::linear(&input, &weight, &bias).unwrap());
            assert!((1e-3..2e-2).contains(&error), "{}: {error} for {:?}", with.name, weight.shape());
        }
    }
}

/// A rotation turns a row with one value into 128 of the highest level.
#[test]
fn the_highest_levels_do_not_saturate() {
    let one_value = Tensor::eye(128, candle_core::DType::F32, CPU).unwrap();
    let no_bias = Tensor::new(&[0.0_f32; 128], CPU).unwrap();
    for with in Instructions::all() {
        let got = Packed::new(&one_value, &no_bias, true, with).unwrap().forward(&one_value, Epilogue::None).unwrap();
        assert_close(with.name, &got, &one_value, 1e-2);
    }
}

#[test]
fn what_a_pictures_tokens_share_escapes_the_weights_rounding() {
    let [input, weight, bias] = layer([200, 256, 131]);
    let input = input.broadcast_add(&random("shared", &[256])).unwrap();
    let want = plain::linear(&input, &weight, &bias).unwrap();
    for with in Instructions::all() {
        let got = Packed::new(&weight, &bias, true, with).unwrap().forward(&input, Epilogue::None).unwrap();
        let error = relative_error(&got.mean(1).unwrap(), &want.mean(1).unwrap());
        assert!(error < 1.5e-3, "{}: {error}", with.name);
    }
}

#[test]
fn a_pictures_product_depends_neither_on_the_other_pictures_nor_on_the_threads() {
    let [input, weight, bias] = layer([300, 896, 131]);
    let input = input.reshape((3, 100, 896)).unwrap();
    for rounds in [false, true] {
        let packed = Packed::new(&weight, &bias, rounds, Instructions::best()).unwrap();
        let all = packed.forward(&input, Epilogue::None).unwrap();
        let alone = packed.forward(&input.narrow(0, 1, 1).unwrap(), Epilogue::None).unwrap();
        assert_eq!(values(&all.narrow(0, 1, 1).unwrap()), values(&alone));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(7).build().unwrap();
        assert_eq!(values(&pool.install(|| packed.forward(&input, Epilogue::None)).unwrap()), values(&all));
    }
}

#[test]
fn rounding_hides_no_value_that_is_not_a_number() {
    let [_, weight, bias] = layer([1, 256, 20]);
    let packed = Packed::new(&weight, &bias, true, Instructions::best()).unwrap();
    for bad in [f32::NAN, f32::INFINITY] {
        let input = Tensor::from_iter((0..256).map(|at| if at == 200 { bad } else { 1.0 }), CPU).unwrap();
        assert!(values(&packed.forward(&input, Epilogue::None).unwrap()).iter().all(|value| !value.is_finite()));
    }
}

#[test]
fn a_product_of_no_rows_is_empty() {
    let [input, weight, bias] = layer([3, 128, 20]);
    let none = input.narrow(1, 0, 0).unwrap();
    assert_eq!(kernels::linear(&none, &weight, &bias).unwrap().dims(), [1, 0, 20]);
    let packed = Packed::new(&weight, &bias, true, Instructions::best()).unwrap();
    assert_eq!(packed.forward(&none, Epilogue::None).unwrap().dims(), [1, 0, 20]);
}
