//! The page's tables.

use maud::{Markup, html};
use scoring::{ENOUGH_CASES, FindingRows, KnownTo, Row, Score, Scoreboard, Standing, capitalised};

use crate::Results;

/// In the order of [`FindingRows::rows`].
const COLUMNS: [(&str, &str); 4] = [
    ("Found", "of the cases with it"),
    ("False alarms", "of the cases without it"),
    ("False denials", "called absent, of the cases with it"),
    ("Change judged rightly", "of its labelled pairs"),
];

pub fn overall(board: &Scoreboard) -> Markup {
    let compares = board.overall.iter().any(|row| row.former.is_some());
    html! {
        @if !board.overall.is_empty() {
            h2 { "Overall" }
            p.quiet {
                "Image-blind is what a guess scores that never sees the film. "
                "An interval holds the middle 95% of the results when the patients are drawn again at random."
            }
            table {
                tr {
                    th {}
                    @if compares { th { "Former" } th { "New" } th { "Difference (interval)" } }
                    @else { th { "Model" } th { "Interval" } }
                    th { "Image-blind" }
                    @if compares { th {} }
                }
                @for row in &board.overall {
                    tr class=(class(row.standing)) {
                        th { (row.label) }
                        @if compares { td { @if let Some(former) = row.former { (row.spell(former)) } } }
                        td { b { (row.spell(row.score)) } }
                        td { @if compares { (row.spell_gain()) } @else { (row.spell_interval()) } }
                        td { (row.spell_baseline()) }
                        @if compares { td.standing { (row.standing.words()) } }
                    }
                }
            }
        }
    }
}

pub fn by_finding(board: &Scoreboard) -> Markup {
    let columns: Vec<_> =
        (0..COLUMNS.len()).filter(|&at| board.findings.iter().any(|it| it.rows[at].is_some())).collect();
    let compares = board.rows().any(|row| row.former.is_some());
    html! {
        @if !columns.is_empty() {
            h2 { "Each finding" }
            p.quiet {
                @if compares { "An arrow leads from the former model to the new one. Under " (ENOUGH_CASES) " cases cannot show a difference. " }
                "A hedged finding counts as found."
            }
            table {
                tr { th {} @for &at in &columns { th { (COLUMNS[at].0) small { (COLUMNS[at].1) } } } }
                @for FindingRows { finding, known_to, rows } in &board.findings {
                    tr {
                        th { (capitalised(finding)) @if *known_to == KnownTo::New { " " mark { "new" } } }
                        @if *known_to == KnownTo::Former {
                            td.worse colspan=(columns.len()) { "The new model does not know it." }
                        } @else if rows.iter().all(Option::is_none) {
                            td.quiet colspan=(columns.len()) { "This data does not label it." }
                        } @else {
                            @for &at in &columns { (cell(rows[at].as_ref())) }
                        }
                    }
                }
            }
        }
    }
}

fn cell(row: Option<&Row>) -> Markup {
    let Some(row) = row else { return html! { td.quiet { "no cases" } } };
    let remark = match row.standing {
        Standing::Undecided | Standing::TooFew => row.standing.words().to_owned(),
        standing => format!("{}, {}", standing.words(), row.spell_gain()),
    };
    html! {
        td class=(class(row.standing)) {
            @if let Some(former) = row.former { (row.spell(former)) " → " }
            b { (row.spell(row.score)) }
            small { @if !remark.is_empty() { (remark) "; " } "image-blind " (row.spell_baseline()) }
        }
    }
}

fn class(standing: Standing) -> &'static str {
    match standing {
        Standing::Worse => "worse",
        Standing::InDoubt => "doubt",
        Standing::Better => "better",
        Standing::TooFew | Standing::Undecided => "",
    }
}

pub fn every_score(results: &Results) -> Markup {
    let (evaluation, differences) = (&results.evaluation, results.evaluation.differences());
    let former = evaluation.baseline.as_ref().map(|baseline| &baseline.scores[..]);
    let has_seeds = evaluation.scores.iter().any(|score| !score.seeds.is_empty());
    let has_rival = evaluation.scores.iter().any(|score| score.subtraction.is_some());
    let number = |value: f64| format!("{value:.3}");
    html! {
        details {
            summary { (super::capitalised_title(results)) }
            table.dense {
                tr {
                    th {}
                    @if former.is_some() { th { "Former" } }
                    th { "Value (interval)" }
                    @if has_seeds { th { "Each seed" } }
                    @if former.is_some() { th { "Difference (interval)" } }
                    th { "Image-blind" }
                    @if has_rival { th { "Sight subtracted" } }
                    th { "Cases" }
                }
                @for score in &evaluation.scores {
                    tr {
                        th { code { (score.name) } }
                        @if let Some(former) = former { td { (namesake(score, former)) } }
                        td { (with_interval(score)) }
                        @if has_seeds { td { (Vec::from_iter(score.seeds.iter().copied().map(number)).join(", ")) } }
                        @if former.is_some() { td { (namesake(score, &differences)) } }
                        td { (number(score.baseline)) }
                        @if has_rival { td { (score.subtraction.map(number).unwrap_or_default()) } }
                        td { (score.count) }
                    }
                }
            }
        }
    }
}

fn namesake(score: &Score, others: &[Score]) -> String {
    others.iter().find(|other| other.name == score.name).map(with_interval).unwrap_or_default()
}

fn with_interval(Score { value, interval: [low, high], .. }: &Score) -> String {
    format!("{value:.3} ({low:.3} to {high:.3})")
}
