//! Each finding's ROC and calibration curves, as inline SVG.

use maud::{Markup, html};
use scoring::{Ranked, capitalised, in_words};

use crate::predictions::Said;
use crate::{Predictions, Results};

/// The side of a chart's square, in its own units.
const SIDE: f64 = 100.0;
/// A point of a calibration curve rests on at least this many cases, and there are ten points at most.
const CASES_PER_POINT: usize = 15;

/// One model's answers on one label.
struct Curve {
    /// `new` or `former`.
    class: &'static str,
    ranked: Ranked,
    /// The false alarm rate and the sensitivity of what it states.
    stated: [f64; 2],
}

pub fn section(results: &Results) -> Markup {
    let former = results.former.iter().flat_map(|side| &side.runs).map(|run| ("former", run));
    let runs: Vec<_> = former.chain(results.new.runs.iter().map(|run| ("new", run))).collect();
    let of_label =
        |label| (label, Vec::from_iter(runs.iter().filter_map(|&(class, run)| Curve::of(class, run, label))));
    let labels = results.predictions().labels.iter().map(String::as_str);
    let charts: Vec<_> = labels.map(of_label).filter(|(_, curves)| !curves.is_empty()).collect();
    html! {
        @if !charts.is_empty() {
            h2 { "ROC and calibration curves" }
            p.quiet {
                "On the left, a curve nearer the top left corner tells cases apart better. The dot is what the model states, and \
                 the diagonal is a blind guess. On the right, points on the diagonal mean that its probabilities can be believed. "
                @if results.former.is_some() { span.key.former {} "Former model " span.key.new {} "New model" }
            }
            .charts { @for (label, curves) in &charts { (figure(label, curves)) } }
        }
    }
}

impl Curve {
    /// `None` unless there are probabilities, and cases of both kinds.
    fn of(class: &'static str, run: &Predictions, label: &str) -> Option<Curve> {
        let at = run.labels.iter().position(|it| it == label)?;
        let answers = || run.samples.iter().map(|sample| &sample.answers[at]);
        let ranked = Ranked::new(answers().filter_map(|answer| Some((answer.probability?, answer.truth))));
        let stated = [false, true].map(|truth| {
            let own = || answers().filter(|answer| answer.truth == Some(truth));
            own().filter(|answer| answer.said == Said::Stated).count() as f64 / own().count() as f64
        });
        ranked.auc().is_some().then_some(Curve { class, ranked, stated })
    }
}

fn figure(label: &str, curves: &[Curve]) -> Markup {
    let mean_auc = |class: &str| {
        let own: Vec<_> = curves.iter().filter(|it| it.class == class).filter_map(|it| it.ranked.auc()).collect();
        (!own.is_empty()).then(|| format!("{:.2}", own.iter().sum::<f64>() / own.len() as f64))
    };
    let aucs: Vec<_> = ["former", "new"].into_iter().filter_map(mean_auc).collect();
    let cases = curves.last().map_or(0, |curve| curve.ranked.positives());
    let roc = html! {
        @for curve in curves { g class=(curve.class) { (line(&curve.ranked.roc())) (dot(curve.stated, 3.0)) } }
    };
    let calibration = html! {
        @for curve in curves {
            @let points = curve.ranked.calibration(CASES_PER_POINT);
            g class=(curve.class) { (line(&points)) @for &point in &points { (dot(point, 1.8)) } }
        }
    };
    html! {
        figure {
            figcaption {
                b { (capitalised(&in_words(label))) }
                small { "AUC " (aucs.join(" → ")) ", on " (cases) @if cases == 1 { " case" } @else { " cases" } }
            }
            (chart(["False alarms", "Found"], roc))
            (chart(["Probability given", "Share that has it"], calibration))
        }
    }
}

fn chart([across, up]: [&str; 2], content: Markup) -> Markup {
    html! {
        svg viewBox="-16 -5 123 124" role="img" aria-label={ (up) " against " (across) } {
            rect width=(SIDE) height=(SIDE) {}
            path.diagonal d={ "M0 " (SIDE) "L" (SIDE) " 0" } {}
            text x="0" y="108" { "0" }
            text x="97" y="108" { "100%" }
            text x="-8" y="3" { "100%" }
            text x="50" y="114" { (across) }
            text transform="translate(-6 54) rotate(-90)" { (up) }
            (content)
        }
    }
}

fn line(points: &[[f64; 2]]) -> Markup {
    // A large set has far more points than the chart has pixels.
    let mut points: Vec<_> = points.iter().map(|&point| placed(point).map(|at| (2.0 * at).round() / 2.0)).collect();
    points.dedup();
    html! { polyline points=(Vec::from_iter(points.iter().map(|[x, y]| format!("{x},{y}"))).join(" ")) {} }
}

fn dot(point: [f64; 2], radius: f64) -> Markup {
    let [x, y] = placed(point).map(|at| format!("{at:.1}"));
    html! { circle cx=(x) cy=(y) r=(radius) {} }
}

fn placed([x, y]: [f64; 2]) -> [f64; 2] {
    [SIDE * x, SIDE * (1.0 - y)]
}
