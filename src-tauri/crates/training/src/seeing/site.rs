//! Moves a finished model's calibration to a site. Each setting goes only as far as the site has films to show.

use sight::{Calibration, Observer};

use super::calibration::{Sample, best_scale, with_thresholds};
use super::labels::Labels;
use super::levels::HeldOut;
use super::{Model, observer};
use crate::Result;
use crate::companions::{observe, scores};
use crate::corpus::{Subset, spread};
use crate::method::Context;

/// More films would hardly change a prevalence.
const MOST_FILMS: usize = 3000;
/// What the model expected before counts as much as this many of the site's films.
const FORMER_FILMS: f32 = 40.0;
/// How far a site's scale is expected to lie from the former one.
const SCALE_DEVIATION: f32 = 0.15;
/// The outline as it was counts as much as this many of the readers' ratios.
const FORMER_RATIOS: f32 = 5.0;
/// Readers who differ from the outline by more than this share are measuring something else.
const MOST_WIDENING: f32 = 0.15;

/// `site` is the validation films of the site's data set.
pub fn adapt(model: &mut Model, site: &Subset, bounds: &[HeldOut], context: Context) -> Result<()> {
    let training = context.corpus.training(site.set);
    let before = observer(model, context)?;
    let calibration = recalibrate(&before, [&site.cases, &training], bounds, context)?;
    // The weights have moved, so a finding that was not measured here can no longer be ruled out.
    model.config.calibration_mut().values_mut().for_each(|it| it.ruled_out = 0.0);
    model.config.calibration_mut().extend(calibration);
    model.config.heart_widening = heart_widening(&before, &training, context)?;
    Ok(())
}

/// The training films count towards a prevalence, but not towards the scale: the model is too sure of them.
fn recalibrate(
    observer: &Observer,
    [held_out, training]: [&[usize]; 2],
    all_bounds: &[HeldOut],
    context: Context,
) -> Result<impl Iterator<Item = (String, Calibration)> + use<>> {
    let (config, known) = (observer.config(), &context.corpus.cases);
    // A verdict alone speaks of a film because it has the finding, which would raise the prevalence.
    let read_whole = |cases: &[usize]| -> Vec<usize> {
        spread(cases, MOST_FILMS).into_iter().filter(|&case| known[case].findings.is_some()).collect()
    };
    let held_out = read_whole(held_out);
    let cases = [&held_out[..], &read_whole(training)].concat();
    let scores = scores(observer, &cases, context)?;

    let labels = Labels::new(config.judged(), context.corpus);
    let (mut samples, mut formers, mut bounds) = (Vec::new(), Vec::new(), Vec::new());
    for (index, name) in config.judged().into_iter().enumerate() {
        let film = |(&case, scores): (&usize, &Vec<f32>)| {
            let is_unsettled = name.parse().is_ok_and(|it| known[case].study.unconfirmed.contains(&it));
            let present = labels.own(&known[case], index).map(|it| it.present).or(is_unsettled.then_some(false))?;
            Some((scores[index], present, known[case].is_normal()))
        };
        // A finding that the model does not report, or that the site's reports are not read for, stays as it was.
        let films = cases.iter().zip(&scores).map(film).collect::<Option<Vec<_>>>().filter(|films| !films.is_empty());
        let Some((films, former)) = films.zip(config.reported(name)) else { continue };
        let (count, found) = (films.len() as f32, films.iter().filter(|film| film.1).count() as f32);
        let mut sample = Sample { name, films, prevalence: 0.0 };
        let expected = sample.probabilities(former).sum::<f32>() / count;
        sample.prevalence = (found + FORMER_FILMS * expected) / (count + FORMER_FILMS);
        samples.push(sample);
        formers.push(former.scale);
        bounds.push((&all_bounds[index], former.thresholds().can_state()));
    }

    let former_scale = formers.iter().sum::<f32>() / formers.len().max(1) as f32;
    let scale = best_scale(|scale| {
        let loss = |sample: &Sample| {
            Sample { films: sample.films[..held_out.len()].to_vec(), ..*sample }.loss(sample.at_scale(scale))
        };
        samples.iter().map(loss).sum::<f32>() + ((scale - former_scale) / SCALE_DEVIATION).powi(2) / 2.0
    });
    Ok(with_thresholds(&samples, &bounds, scale, config).into_iter())
}

/// By the median of the readers' ratios over the model's, which one slip of the mouse cannot move.
fn heart_widening(observer: &Observer, training: &[usize], context: Context) -> Result<f32> {
    let signed = |case: usize| context.corpus.cases[case].study.signed_ratio;
    let cases: Vec<_> = training.iter().copied().filter(|&case| signed(case).is_some()).take(MOST_FILMS).collect();
    let seen = cases.iter().zip(observe(observer, &cases, context)?);
    let mut factors: Vec<f32> = seen.filter_map(|(&case, it)| Some(signed(case)? / it.cardiothoracic_ratio?)).collect();
    factors.sort_by(f32::total_cmp);
    let (median, count) = (factors.get(factors.len() / 2).copied().unwrap_or(1.0), factors.len() as f32);
    let factor = (1.0 + observer.config().heart_widening) * median.powf(count / (count + FORMER_RATIOS));
    Ok((factor - 1.0).clamp(-MOST_WIDENING, MOST_WIDENING))
}
