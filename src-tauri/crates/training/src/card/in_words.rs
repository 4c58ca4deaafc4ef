//! How the card opens: what a radiologist may expect of the model, and how often that came true.

use clinical::Finding;
use dataset::Split;
use nn::{Architecture, Identity, Input};
use serde::Deserialize;
use serde_json::Value;
use sight::{ABNORMAL, Thresholds};

use crate::Evaluation;

/// A score, and the words before and after its percentage.
const TOLD: [(&str, &str, &str); 8] = [
    ("plan_precision", "", " of the findings that it stated were there"),
    ("alarms_on_normal", "It stated a finding on ", " of the normal films"),
    ("denied_when_present", "It would have denied ", " of the findings that were there"),
    ("reassured_when_ill", "It would have reassured on ", " of the abnormal films"),
    ("changes_stated", "It stated ", " of the real changes"),
    ("stated_right", "", " of the changes that it stated went the right way"),
    ("false_changes", "It stated a change between ", " of the pairs of normal films"),
    ("comparison_accuracy", "", " of the report's comparisons were worded the same way"),
];

pub fn sections(identity: &Identity, config: &Value, evaluations: &[Evaluation]) -> String {
    let added = config["added_findings"].as_array().map_or(&[][..], Vec::as_slice);
    let (scope, record) = (scope(identity, config), record(evaluations, added));
    format!("\n## What it can say\n\n{scope}\n## How well it does\n\n{record}")
}

fn prose(name: &str) -> &str {
    name.parse().map_or(name, |finding: Finding| finding.row().prose)
}

fn scope(identity: &Identity, config: &Value) -> String {
    if let Some(config) =
        sight::Config::deserialize(config).ok().filter(|_| identity.architecture == Architecture::Sight)
    {
        return scope_of_sight(&config);
    }
    let findings = Vec::from_iter(identity.findings.iter().map(|name| prose(name))).join(", ");
    match identity.architecture {
        Architecture::Hergen if identity.inputs.contains(&Input::Plan) => format!(
            "It words {findings}. The findings model decides what is there, and the change model what has changed. It writes\n\
             nothing of what no model has looked for.\n"
        ),
        Architecture::Protrans => {
            let stable_from = config.pointer("/calibration/questions/stable_from").and_then(Value::as_f64);
            let unchanged = if stable_from >= Some(1.0) {
                "It never calls one unchanged"
            } else {
                "It can also call one unchanged"
            };
            format!(
                "It can tell that these have improved or worsened: {findings}.\n{unchanged}. Where it is silent, a finding may still have changed.\n"
            )
        }
        _ => "It writes freely, and may state or deny what is not so. Check every sentence against the films.\n"
            .to_owned(),
    }
}

fn scope_of_sight(config: &sight::Config) -> String {
    let is_drafted = |name: &str| match plan::listed(name) {
        Some(finding) => {
            plan::findings(&[]).contains(&finding) || config.is_added(name) && finding == finding.on_film()
        }
        None => config.is_added(name),
    };
    let drafted = config.judged().into_iter().filter(|name| is_drafted(name));
    let drafted: Vec<_> = drafted.filter_map(|name| Some((name, config.reported(name)?.thresholds()))).collect();
    let is_doubted =
        |name: &str, it: Thresholds| it.possible < Thresholds::NEVER && plan::listed(name).is_none_or(plan::is_hedged);
    let line = |lead: &str, holds: &dyn Fn(&str, Thresholds) -> bool| {
        let names: Vec<_> = drafted.iter().filter(|(name, it)| holds(name, *it)).map(|(name, _)| prose(name)).collect();
        if names.is_empty() { String::new() } else { format!("- {lead} {}.\n", names.join(", ")) }
    };
    let reassures = config.own_calibration(ABNORMAL).is_some_and(|it| it.ruled_out > 0.0);
    [
        line("A draft can state", &|_, it| it.can_state()),
        line("It is never surer than \"possible\" of", &|name, it| !it.can_state() && is_doubted(name, it)),
        line("It never states", &|name, it| !it.can_state() && !is_doubted(name, it)),
        line("It can rule out", &|name, it| it.ruled_out > 0.0 && plan::listed(name).is_some()),
        format!("- It {} a film normal.\n", if reassures { "can call" } else { "never calls" }),
        "- Where it is silent, a finding may still be there.\n".to_owned(),
    ]
    .concat()
}

/// The best evidence that there is: real patients before synthetic ones, and then test patients before any others.
fn record(evaluations: &[Evaluation], added: &[Value]) -> String {
    let rank = |it: &Evaluation| (!it.synthetic, it.split == Split::Test.name(), it.split == Split::Val.name());
    let best = evaluations.iter().map(rank).max();
    let accounts: Vec<_> =
        evaluations.iter().filter(|it| Some(rank(it)) == best).filter_map(|it| account(it, added)).collect();
    match accounts.is_empty() {
        true => "None of its scores can be put in a sentence. The tables below have them.\n".to_owned(),
        false => accounts.join("\n"),
    }
}

/// The findings that were `added` to sight are told of one by one.
fn account(evaluation: &Evaluation, added: &[Value]) -> Option<String> {
    let Evaluation { data, split, synthetic, scores, .. } = evaluation;
    let mut lines = Vec::new();
    for score in scores {
        let added = [("plan_sensitivity_", "with"), ("plan_false_alarms_", "without")].into_iter().find_map(
            |(start, having)| {
                let name = score.name.strip_prefix(start).filter(|name| added.iter().any(|it| it == name))?;
                Some((format!("It named {} on ", prose(name)), format!(" of the films {having} it")))
            },
        );
        let usual = TOLD.iter().find(|(name, ..)| *name == score.name).map(|it| (it.1.to_owned(), it.2.to_owned()));
        lines.extend(added.or(usual).map(|(before, after)| {
            let [value, blind, low, high] =
                [score.value, score.baseline, score.interval[0], score.interval[1]].map(|it| 100.0 * it);
            format!(
                "- {before}{value:.0}%{after} (likely range {low:.0}% to {high:.0}%; a blind guess, {blind:.0}%).\n"
            )
        }));
    }
    let patients = match split.parse() {
        Ok(Split::Test) => format!("On the test patients of `{data}`"),
        Ok(Split::Val) => {
            format!("On the validation patients of `{data}`, who also set its thresholds and so flatter it")
        }
        _ => format!("On patients of `{data}` whom it may have learned from, which proves nothing"),
    };
    let kind = if *synthetic { ". They are synthetic, and say nothing of real patients" } else { "" };
    (!lines.is_empty()).then(|| format!("{patients}{kind}:\n\n{}", lines.concat()))
}
