//! Each fused kernel against its plain composition, forward and backward.

use candle_core::{DType, Result, Tensor, Var};
use nn::kernels::{self, Activation, AdamWStep, EightBit, gpu, plain};
use nn::{MASKED, Weights};

use crate::{CPU, assert_close, random, values};

#[track_caller]
fn assert_twins(
    shapes: &[&[usize]],
    fused: impl Fn(&[Tensor]) -> Result<Tensor>,
    plain: impl Fn(&[Tensor]) -> Result<Tensor>,
) {
    let variable = |(index, shape): (usize, &&[usize])| Var::from_tensor(&random(&format!("input {index}"), shape));
    let inputs: Vec<Tensor> = shapes.iter().enumerate().map(|input| variable(input).unwrap().into_inner()).collect();
    let (got, want) = (fused(&inputs).unwrap(), plain(&inputs).unwrap());
    assert_close("output", &got, &want, 2e-5);
    let gradients =
        |output: Tensor| (random("upstream", output.dims()) * output).unwrap().sum_all().unwrap().backward().unwrap();
    let (got, want) = (gradients(got), gradients(want));
    for (index, input) in inputs.iter().enumerate() {
        assert_close(&format!("gradient {index}"), got.get(input).unwrap(), want.get(input).unwrap(), 1e-4);
    }
}

#[test]
fn linear() {
    // The first has too few rows to be packed. The last one's gradient of the weight is summed in two runs.
    for [rows, inputs, outputs] in [[1, 19, 11], [5, 19, 11], [300, 37, 70]] {
        let shapes: [&[usize]; 3] = [&[3, rows, inputs], &[outputs, inputs], &[outputs]];
        for linear in [kernels::linear, gpu::linear] {
            assert_twins(&shapes, |x| linear(&x[0], &x[1], &x[2]), |x| plain::linear(&x[0], &x[1], &x[2]));
        }
    }
}

#[test]
fn layer_norm_over_several_threads_worth_of_rows() {
    for layer_norm in [kernels::layer_norm, gpu::layer_norm] {
        assert_twins(
            &[&[2, 300, 37], &[37], &[37]],
            |x| layer_norm(&x[0], &x[1], &x[2], 1e-5),
            |x| plain::layer_norm(&x[0], &x[1], &x[2], 1e-5),
        );
    }
}

#[test]
fn both_gelus_far_into_their_tails() {
    for activation in [Activation::Gelu, Activation::GeluTanh, Activation::QuickGelu] {
        assert_twins(
            &[&[70, 301]],
            |x| kernels::activate(&(&x[0] * 3.0)?, activation),
            |x| plain::activate(&(&x[0] * 3.0)?, activation),
        );
    }
}

#[test]
fn softmax_and_its_logarithm_on_a_strided_input() {
    for softmax in [kernels::softmax, gpu::softmax] {
        assert_twins(&[&[41, 500]], |x| softmax(&(x[0].t()? * 5.0)?), |x| plain::softmax(&(x[0].t()? * 5.0)?));
    }
    assert_twins(&[&[41, 500]], |x| kernels::log_softmax(&x[0].t()?), |x| plain::log_softmax(&x[0].t()?));
}

#[test]
fn a_masked_score_gets_exactly_no_weight() {
    let weights = kernels::softmax(&Tensor::new(&[0.3, MASKED, 0.3], CPU).unwrap()).unwrap();
    assert_eq!(values(&weights), [0.5, 0.0, 0.5]);
}

#[test]
fn attention_with_every_kind_of_bias() {
    let biases = [None, Some([1, 1, 5, 7]), Some([2, 1, 1, 7]), Some([1, 3, 5, 7]), Some([2, 3, 5, 1])];
    for bias in biases.map(|shape| shape.map(|shape| random("bias", &shape))) {
        assert_twins(
            &[&[2, 5, 12], &[2, 7, 12], &[2, 7, 12]],
            |x| kernels::attention(&x[0], &x[1], &x[2], 3, bias.as_ref()),
            |x| plain::attention(&x[0], &x[1], &x[2], 3, bias.as_ref()),
        );
    }
}

/// Reads a factor of a product as Metal does: from one matrix to the next by the stride of the last batch axis.
fn as_metal_reads(factor: &Tensor, memory: &[f32]) -> Vec<f32> {
    let (&[.., rows, columns], &[.., step, down, across]) = (factor.dims(), factor.stride()) else {
        panic!("no batch")
    };
    let place = |at: usize| at / (rows * columns) * step + at / columns % rows * down + at % columns * across;
    (0..factor.elem_count()).map(|at| memory[place(at)]).collect()
}

#[test]
fn metal_reads_the_heads_of_attention_rightly_whichever_size_is_one() {
    for sizes in 0..16 {
        let [batch, count, heads, head_width] = [1, 2, 4, 8].map(|bit| if sizes & bit == 0 { 1 } else { 3 });
        let split = plain::by_head(&random("tokens", &[batch, count, heads * head_width]), heads).unwrap();
        for factor in [split.t().unwrap(), split.clone()] {
            assert_eq!(as_metal_reads(&factor, &values(&split)), values(&factor), "{:?}", factor.layout());
        }
    }
    // With heads on an axis of their own, a single one is read wrongly.
    let apart = random("tokens", &[2, 5, 1, 4]).transpose(1, 2).unwrap().contiguous().unwrap();
    assert_ne!(as_metal_reads(&apart, &values(&apart)), values(&apart));
}

#[test]
fn depthwise_at_both_strides_on_odd_and_even_grids() {
    for (side, stride) in [(1, 1), (1, 2), (5, 1), (5, 2), (6, 1), (6, 2)] {
        for depthwise in [kernels::depthwise, gpu::depthwise] {
            assert_twins(
                &[&[2, side, side, 7], &[9, 7], &[7]],
                |x| depthwise(&x[0], &x[1], &x[2], stride),
                |x| plain::depthwise(&x[0], &x[1], &x[2], stride),
            );
        }
    }
}

#[test]
fn token_similarity_ignores_padding() {
    assert_twins(
        &[&[3, 20, 8], &[4, 6, 8]],
        |x| kernels::token_similarity(&x[0], &x[1], &[6, 1, 3, 4]),
        |x| plain::token_similarity(&x[0], &x[1], &[6, 1, 3, 4]),
    );
}

#[test]
fn token_similarity_averages_the_best_matches_of_both_sides() {
    let patches = Tensor::new(&[[[1.0_f32, 0.0], [0.0, 1.0], [0.6, 0.8]]], CPU).unwrap();
    let words = Tensor::new(&[[[1.0_f32, 0.0], [0.0, 9.0]]], CPU).unwrap();
    let similarity = kernels::token_similarity(&patches, &words, &[1]).unwrap();
    assert_close("similarity", &similarity, &Tensor::new(&[[(1.6_f32 / 3.0 + 1.0) / 2.0]], CPU).unwrap(), 1e-6);
}

#[test]
fn cross_entropy_over_several_threads_worth_of_rows() {
    let targets = Tensor::from_iter((0..120).map(|row| row * 7 % 301), CPU).unwrap().reshape((3, 40)).unwrap();
    let targets = targets.to_dtype(DType::U32).unwrap();
    assert_twins(
        &[&[3, 40, 301]],
        |x| kernels::cross_entropy(&(&x[0] * 4.0)?, &targets),
        |x| plain::cross_entropy(&(&x[0] * 4.0)?, &targets),
    );
    assert!(kernels::cross_entropy(&random("logits", &[3, 40, 200]), &targets).is_err());
}

#[test]
fn dropout_keeps_the_mean_and_its_backward_pass_drops_the_same_values() {
    let ones = Tensor::ones((200, 500), DType::F32, CPU).unwrap();
    let [mask, other] = [1, 2_000_000].map(|seed| kernels::dropout(&ones, 0.2, seed).unwrap());
    assert_twins(&[&[200, 500]], |x| kernels::dropout(&x[0], 0.2, 1), |x| &x[0] * &mask);
    assert_twins(
        &[&[200, 500], &[200, 500]],
        |x| kernels::add_dropped(&x[0], &x[1], 0.2, 1),
        |x| &x[0] + &x[1] * &mask,
    );
    let (mask, other) = (values(&mask), values(&other));
    assert!(mask.iter().all(|kept| [0.0, 1.25].contains(kept)));
    let both_dropped = |a: &[f32], b: &[f32]| a.iter().zip(b).filter(|(a, b)| **a + **b == 0.0).count() as f32 / 1e5;
    assert!((both_dropped(&mask, &mask) - 0.2).abs() < 0.005);
    for independent in [&other[..], &mask[1..], &mask[16 * 1024..]] {
        let expected = 0.04 * independent.len() as f32 / 1e5;
        assert!((both_dropped(&mask, independent) - expected).abs() < 0.003);
    }
}

#[test]
fn scaled_channels_alike_and_by_image() {
    let (features, mean) = (random("features", &[3, 200, 37]), random("mean", &[37]));
    for factors in [random("factors", &[37]), random("factors", &[3, 1, 37])] {
        let plain = |features: &Tensor| features.broadcast_sub(&mean)?.broadcast_mul(&factors);
        let got = kernels::scale_channels(&features, Some(&mean), &factors).unwrap();
        assert_eq!(values(&got), values(&plain(&features).unwrap()));
        assert_twins(&[features.dims()], |x| kernels::scale_channels(&x[0], Some(&mean), &factors), |x| plain(&x[0]));
    }
    assert!(kernels::scale_channels(&features, None, &random("factors", &[2, 1, 37])).is_err());
}

#[test]
fn the_normal_gate_is_within_a_millionth_of_double_precision() {
    let inputs = Tensor::from_iter((-12_000..=12_000).map(|at| at as f32 / 1000.0), CPU).unwrap();
    let exact = inputs.to_dtype(DType::F64).unwrap().gelu_erf().unwrap().to_vec1::<f64>().unwrap();
    for (got, exact) in values(&kernels::activate(&inputs, Activation::Gelu).unwrap()).into_iter().zip(exact) {
        assert!((f64::from(got) - exact).abs() < 3e-7 * exact.abs().max(1.0), "{got} for {exact}");
    }
    let no_number = kernels::activate(&Tensor::new(&[f32::NAN], CPU).unwrap(), Activation::Gelu).unwrap();
    assert!(values(&no_number)[0].is_nan());
}

#[test]
fn a_shared_addend() {
    assert_twins(&[&[50, 33, 17], &[33, 17]], |x| kernels::add_to_each(&x[0], &x[1]), |x| x[0].broadcast_add(&x[1]));
}

#[test]
fn adamw_and_the_moving_average_in_place() {
    let step = AdamWStep { mean: [0.9, 0.3], mean_square: [0.8, 0.2], deviation: [1.5, 0.01], rate: 0.1, kept: 0.95 };
    let twins = [
        (kernels::adamw as fn(&_, &_, &_, &_) -> _, kernels::follow as fn(&_, &_, _) -> _),
        (plain::adamw, plain::follow),
    ];
    let [fused, composed] = twins.map(|(adamw, follow)| {
        let drawn =
            [("a", &[150, 200][..]), ("b", &[7]), ("c", &[7])].map(|(name, shape)| (name.into(), random(name, shape)));
        let variables: Vec<_> = Weights::trainable(&drawn.into(), CPU).unwrap().into_values().collect();
        let moments = [random("mean", &[30_007]), random("square", &[30_007]).sqr().unwrap()];
        adamw(&variables[..2], &moments, &random("gradient", &[30_007]), &step).unwrap();
        follow(&variables[2], &variables[1], 0.7).unwrap();
        [variables, moments.into()].concat()
    });
    fused.iter().zip(&composed).for_each(|(got, want)| assert_close("after the step", got, want, 1e-5));
    assert_ne!(values(&fused[0]), values(&random("a", &[150, 200])));
}

#[test]
fn eight_bit_weights_that_need_no_rounding_give_the_plain_product() {
    for (rows, inputs, outputs) in [(1, 5, 3), (3, 768, 200), (7, 3072, 50)] {
        // Each block of 32 has a scale of its own, down to a 64th of the first block's.
        let levels = (0..outputs * inputs).map(|at| {
            let level = if at % inputs % 32 == 0 { 127.0 } else { (at * 31 % 255) as f32 - 127.0 };
            level / (1 << (at % inputs / 32 % 7)) as f32
        });
        let weight = (Tensor::from_iter(levels, CPU).unwrap().reshape((outputs, inputs)).unwrap() * 1e-4).unwrap();
        let (input, bias) = (random("input", &[rows, 1, inputs]), random("bias", &[outputs]));
        let got = EightBit::new(&weight, &bias).unwrap().forward(&input).unwrap();
        assert_close("product", &got, &plain::linear(&input, &weight, &bias).unwrap(), 1e-3);
    }
}

#[test]
fn eight_bit_sums_cannot_overflow_and_a_row_of_zeros_stays_zero() {
    let rows = Tensor::new(&[[1.0_f32], [0.0]], CPU).unwrap().repeat((1, 20_000)).unwrap();
    let layer = EightBit::new(&rows, &Tensor::new(&[0.0_f32; 2], CPU).unwrap()).unwrap();
    let want = Tensor::new(&[[20_000.0_f32, 0.0], [0.0, 0.0]], CPU).unwrap();
    assert_close("product", &layer.forward(&rows).unwrap(), &want, 1e-6);
}

#[test]
fn an_eight_bit_heads_best_outputs_are_exact() {
    let (weight, bias, input) = (random("weight", &[500, 64]), random("bias", &[500]), random("input", &[2, 64]));
    let (head, exact) = (EightBit::new(&weight, &bias).unwrap(), plain::linear(&input, &weight, &bias).unwrap());
    let best = |outputs: Tensor| outputs.sort_last_dim(false).unwrap().0.narrow(1, 0, 8).unwrap();
    assert_close("best", &best(head.forward_with_exact_best(&input, &weight).unwrap()), &best(exact.clone()), 1e-5);
    assert!(
        (head.forward(&input).unwrap() - exact).unwrap().abs().unwrap().max_all().unwrap().to_scalar::<f32>().unwrap()
            > 1e-2
    );
}

#[test]
fn mismatched_shapes_are_errors() {
    let [tokens, narrow] = [[1, 2, 6], [1, 2, 4]].map(|shape| random("tokens", &shape));
    assert!(kernels::attention(&tokens, &narrow, &narrow, 2, None).is_err());
    assert!(kernels::attention(&tokens, &tokens, &tokens, 4, None).is_err());
    assert!(kernels::linear(&tokens, &random("weight", &[3, 4]), &random("bias", &[3])).is_err());
    assert!(kernels::token_similarity(&tokens, &tokens, &[3]).is_err());
}
