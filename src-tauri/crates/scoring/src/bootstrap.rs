//! Confidence intervals by patient, whose studies are not independent of one another.
//!
//! A metric is a function of counts summed over cases, so a resample reweights counts and never reads text again.

use std::collections::BTreeMap;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// Fixed, so that the same predictions always get the same intervals.
const SEED: u64 = 0;
const RESAMPLES: usize = 1000;
const INTERVAL: [f64; 2] = [0.025, 0.975];

/// One measured metric.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[ts(rename = "ModelScore")]
pub struct Score {
    pub name: String,
    pub value: f64,
    /// The 95% bootstrap interval by patient.
    pub interval: [f64; 2],
    /// What the metric gives without looking at the image.
    pub baseline: f64,
    /// How many cases the value rests on.
    pub count: usize,
    /// Of a score on change: what simply subtracting sight's answers on the two films gives.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub subtraction: Option<f64>,
    /// Of a mean over several seeds of one recipe: each one's value.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(skip)]
    pub seeds: Vec<f64>,
    /// Its value on each resample, where that is defined. They are not stored.
    #[serde(skip)]
    resamples: Vec<Option<f64>>,
}

impl Score {
    pub fn renamed(self, name: String) -> Score {
        Score { name, ..self }
    }

    /// How far it lies above `rival`, with a paired interval. Both must just have been measured on the same cases,
    /// so that their resamples are of the same patients. `None` if either was read from a file.
    pub fn gain_over(&self, rival: &Score) -> Option<Score> {
        let gains = self.resamples.iter().zip(&rival.resamples).map(|(own, rival)| Some((*own)? - (*rival)?));
        Some(Estimate::new(self.value - rival.value, gains.collect())?.named(&self.name, 0.0, self.count))
    }
}

/// The mean of each score that all `runs` have, which were measured on the same cases. Each resample draws the runs as well as
/// the patients, so the interval holds the luck of both. Two means that are to be compared take different `stream`s.
pub fn mean_over_seeds(runs: &[&[Score]], stream: u64) -> Vec<Score> {
    let [first, _, ..] = runs else { return runs.concat() };
    let mut random = ChaCha8Rng::seed_from_u64(SEED);
    random.set_stream(1 + stream);
    let draws: Vec<_> = (0..RESAMPLES * runs.len()).map(|_| random.random_range(0..runs.len())).collect();
    let averaged = |Score { name, baseline, count, subtraction, .. }: &Score| {
        let own: Vec<_> = runs.iter().map(|run| run.iter().find(|it| it.name == *name)).collect::<Option<_>>()?;
        let mean_of = |part: &dyn Fn(&Score) -> f64| own.iter().map(|it| part(it)).sum::<f64>() / own.len() as f64;
        let resample = |(at, drawn): (usize, &[usize])| {
            Some(drawn.iter().map(|&run| *own[run].resamples.get(at)?).sum::<Option<f64>>()? / own.len() as f64)
        };
        let value = mean_of(&|it| it.value);
        // A count of distinct reports keeps no resamples.
        let ends =
            || Estimate { value, interval: [0, 1].map(|end| mean_of(&|it| it.interval[end])), resamples: Vec::new() };
        let estimate = Estimate::new(value, draws.chunks(runs.len()).enumerate().map(resample).collect());
        let baseline =
            if own.iter().all(|it| it.baseline == *baseline) { *baseline } else { mean_of(&|it| it.baseline) };
        let seeds = own.iter().map(|it| it.value).collect();
        Some(Score { seeds, subtraction: *subtraction, ..estimate.unwrap_or_else(ends).named(name, baseline, *count) })
    };
    first.iter().filter_map(averaged).collect()
}

/// The share of `outcomes` that are true, each given with its patient. `None` if there are none.
pub fn proportion<'a>(name: &str, outcomes: impl IntoIterator<Item = (&'a str, bool)>, baseline: f64) -> Option<Score> {
    let rows: Vec<_> = outcomes.into_iter().map(|(patient, outcome)| (patient, [f64::from(outcome), 1.0])).collect();
    quotient(name, &rows, baseline)
}

/// The sum of the rows' first numbers over that of their second, which with ones there is a mean. Each row is given with
/// its patient. `None` if it is undefined.
pub fn quotient(name: &str, rows: &[(&str, [f64; 2])], baseline: f64) -> Option<Score> {
    let bootstrap = Bootstrap::new(rows.iter().map(|(patient, _)| *patient));
    let counts: Vec<_> = rows.iter().map(|(_, counts)| counts).collect();
    Some(bootstrap.estimate(&counts, share)?.named(name, baseline, rows.len()))
}

/// A value with its interval.
pub(crate) struct Estimate {
    value: f64,
    interval: [f64; 2],
    resamples: Vec<Option<f64>>,
}

impl Estimate {
    /// Resamples on which the metric is undefined are left out of the interval.
    fn new(value: f64, resamples: Vec<Option<f64>>) -> Option<Estimate> {
        Some(Estimate {
            value,
            interval: quantiles(resamples.iter().flatten().copied().collect(), INTERVAL)?,
            resamples,
        })
    }

    pub fn named(self, name: impl Into<String>, baseline: f64, count: usize) -> Score {
        let Estimate { value, interval, resamples } = self;
        Score { name: name.into(), value, interval, baseline, count, subtraction: None, seeds: Vec::new(), resamples }
    }
}

/// One set of resamples, shared by all metrics of the same cases.
pub(crate) struct Bootstrap {
    patient_of_case: Vec<usize>,
    /// For each resample, how often each patient was drawn.
    draws: Vec<Vec<u8>>,
}

impl Bootstrap {
    pub fn new<'a>(patient_of_case: impl Iterator<Item = &'a str> + Clone) -> Bootstrap {
        // Numbered in sorted order, so that the order of the cases does not matter.
        let mut numbers: BTreeMap<_, _> = patient_of_case.clone().map(|patient| (patient, 0)).collect();
        numbers.values_mut().zip(0..).for_each(|(number, next)| *number = next);
        let mut random = ChaCha8Rng::seed_from_u64(SEED);
        let draw = |_| {
            let mut times = vec![0_u8; numbers.len()];
            for _ in 0..numbers.len() {
                times[random.random_range(0..numbers.len())] += 1;
            }
            times
        };
        let draws = (0..RESAMPLES).map(draw).collect();
        Bootstrap { patient_of_case: patient_of_case.map(|patient| numbers[patient]).collect(), draws }
    }

    /// `metric` of the summed `counts`, one row a case.
    pub fn estimate(&self, counts: &[impl AsRef<[f64]>], metric: impl Fn(&[f64]) -> Option<f64>) -> Option<Estimate> {
        let totals = totals(counts)?;
        let mut by_patient = BTreeMap::<(usize, usize), f64>::new();
        for (&patient, row) in self.patient_of_case.iter().zip(counts) {
            for (column, count) in row.as_ref().iter().enumerate().filter(|(_, count)| **count != 0.0) {
                *by_patient.entry((patient, column)).or_default() += count;
            }
        }
        let by_patient: Vec<_> = by_patient.into_iter().collect();
        let resample = |times: &Vec<u8>| {
            let mut sums = vec![0.0; totals.len()];
            for &((patient, column), count) in &by_patient {
                sums[column] += f64::from(times[patient]) * count;
            }
            metric(&sums)
        };
        let value = metric(&totals)?;
        Estimate::new(value, self.draws.iter().map(resample).collect())
    }

    /// For a `metric` that is no function of counts. It is given how often each case was drawn.
    pub fn weighted(&self, metric: impl Fn(&[f64]) -> Option<f64>) -> Option<Estimate> {
        let resample =
            |times: &Vec<u8>| metric(&self.patient_of_case.iter().map(|&it| times[it].into()).collect::<Vec<_>>());
        let value = metric(&vec![1.0; self.patient_of_case.len()])?;
        Estimate::new(value, self.draws.iter().map(resample).collect())
    }

    /// How many different `kinds` there are, given each case's as a number below the number of cases.
    ///
    /// A resample always loses rare kinds, so the resamples' spread is moved to centre on the count itself.
    pub fn distinct(&self, kinds: &[usize]) -> Option<Estimate> {
        let count = |drawn: &dyn Fn(usize) -> bool| {
            let mut seen = vec![false; kinds.len()];
            kinds.iter().zip(&self.patient_of_case).for_each(|(&kind, &patient)| seen[kind] |= drawn(patient));
            seen.iter().filter(|seen| **seen).count() as f64
        };
        let value = Some(count(&|_| true)).filter(|&value| value > 0.0)?;
        let resampled = self.draws.iter().map(|times| count(&|patient| times[patient] > 0)).collect();
        let [low, median, high] = quantiles(resampled, [INTERVAL[0], 0.5, INTERVAL[1]])?;
        let interval = [low, high].map(|end| (value + end - median).clamp(1.0, kinds.len() as f64));
        Some(Estimate { value, interval, resamples: Vec::new() })
    }
}

/// The column sums of `counts`, unless there are no rows.
pub(crate) fn totals(counts: &[impl AsRef<[f64]>]) -> Option<Vec<f64>> {
    let mut sums = vec![0.0; counts.first()?.as_ref().len()];
    for row in counts {
        sums.iter_mut().zip(row.as_ref()).for_each(|(sum, count)| *sum += count);
    }
    Some(sums)
}

/// The metric of rows `[part, whole]`.
pub(crate) fn share(counts: &[f64]) -> Option<f64> {
    ratio(counts[0], counts[1])
}

pub(crate) fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}

pub(crate) fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    ratio(sum, count)
}

fn quantiles<const N: usize>(mut values: Vec<f64>, levels: [f64; N]) -> Option<[f64; N]> {
    values.sort_by(f64::total_cmp);
    let last = values.len().checked_sub(1)?;
    Some(levels.map(|level| values[(level * last as f64).round() as usize]))
}
