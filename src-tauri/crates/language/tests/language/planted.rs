//! The checks before signing on real reports, each with a copy of itself as its prior: as it was written, and with one
//! mistake planted. Mistakes are planted by plain word search and the coders' MeSH terms, never by the reader.

use crate::{mistakes, untold as critical_findings};
use dataset::{DataSet, Split, Study};
use regex::Regex;

use crate::outside_data::outside_data;

type Report = [String; 2];
type Plant = fn(&Study) -> Option<Report>;

/// MeSH headings, and the words by which a sentence is about them.
const CODED: [(&str, &str); 9] = [
    ("Catheters, Indwelling", r"cathet|picc|\bline|\bport|mediport|\btip"),
    ("Tube, Inserted", r"tube|trache|\btip"),
    ("Implanted Medical Device", r"pacem|pacer|icd|defib|device|\blead|stimulator|valve|prosthe"),
    ("Nodule", "nodul|mass"),
    ("Fractures, Bone", "fractur"),
    ("Pleural Effusion", "effusion|pleural fluid"),
    ("Pneumothorax", "pneumothora"),
    ("Cardiomegaly", "cardiomegaly|heart|cardiac"),
    ("Pulmonary Atelectasis", r"atelecta|opaci|consolid|infiltr|air ?space|pneumonia|densit|clear"),
];

macro_rules! pattern {
    ($pattern:expr) => {{
        static PATTERN: std::sync::LazyLock<Regex> = std::sync::LazyLock::new(|| Regex::new($pattern).unwrap());
        &*PATTERN
    }};
}

fn written(study: &Study) -> Report {
    [study.findings.clone(), study.impression.clone()]
}

fn without(study: &Study, words: &Regex) -> Report {
    written(study).map(|text| text.split_inclusive(". ").filter(|sentence| !words.is_match(sentence)).collect())
}

fn contradiction(study: &Study) -> Option<Report> {
    let denied = pattern!(r"(?i)\b(?:no|without)\b[^.]*?(effusion|consolidation|pneumothorax|edema)");
    let found: Vec<_> = denied.captures_iter(&study.findings).collect();
    let planted = match &*found.get(study.findings.len() % found.len().max(1))?[1].to_lowercase() {
        "effusion" => "Large left pleural effusion.",
        "consolidation" => "There is consolidation in the right lower lobe.",
        "edema" => "Moderate pulmonary edema.",
        _ => "Right apical pneumothorax.",
    };
    Some([study.findings.clone(), format!("{planted} {}", study.impression)])
}

fn untold(study: &Study) -> Option<Report> {
    let critical = ["Large right tension pneumothorax.", "New free air under the diaphragm.", "Pneumomediastinum."];
    let [findings, impression] = without(study, pattern!("(?i)pneumothora|free|pneumomed|pneumoperit"));
    Some([findings, format!("{} {impression}", critical[study.findings.len() % critical.len()])])
}

fn dropped(study: &Study) -> Option<Report> {
    let (_, words) = CODED.iter().find(|(heading, _)| study.labels.iter().any(|label| label == heading))?;
    Some(without(study, &Regex::new(&format!("(?i){words}")).unwrap())).filter(|report| *report != written(study))
}

/// Every side is exchanged, so that the report still agrees with itself.
fn other_side(study: &Study) -> Option<Report> {
    let text = written(study).join(" ").to_lowercase();
    let (side, other) =
        match (text.contains("left"), text.contains("right"), pattern!("bilat|bibas|both").is_match(&text)) {
            (true, false, false) => ("left", "right"),
            (false, true, false) => ("right", "left"),
            _ => return None,
        };
    let things =
        pattern!("effusion|pneumothorax|nodule|catheter|picc|fracture|atelectasis|opacity|chest tube|consolidation");
    let mut sentences =
        text.split(". ").filter(|it| it.contains(side) && !pattern!(r"\b(?:no|without|resol\w+)\b").is_match(it));
    let thing = sentences.find_map(|sentence| things.find(sentence))?.as_str();
    let [findings, impression] = written(study).map(|text| text.to_lowercase().replace(side, other));
    Some([format!("The {other} {thing} is unchanged. {findings}"), impression])
}

fn warnings(today: &Report, prior: &Report) -> Vec<String> {
    let [today, prior] = [today, prior].map(|report| report.each_ref().map(String::as_str));
    let mut found: Vec<_> = mistakes(today, Some(prior)).into_iter().map(|mistake| mistake.message).collect();
    found.extend(critical_findings(today, Some(prior)).into_iter().map(|it| format!("Critical: {}", it.sentence)));
    found
}

/// Prints the table of docs/metrics.md. `SHOW=1` also prints what goes wrong in `train`, on which the rules were written.
#[test]
#[ignore = "needs outside data"]
fn few_real_reports_raise_a_warning_and_most_planted_mistakes_do_in_outside_data() {
    let set = DataSet::open(&outside_data("data/iu-xray")).unwrap();
    for is_train in [true, false] {
        let studies: Vec<_> = set.studies.iter().filter(|it| (it.split == Split::Train) == is_train).collect();
        let shows = is_train && std::env::var_os("SHOW").is_some();
        let raises = |study: &&&Study| {
            let is_coded =
                study.labels.iter().any(|label| pattern!("(?i)pneumothorax|pneumoperitoneum").is_match(label));
            let mut found = warnings(&written(study), &written(study));
            found.retain(|warning| !(is_coded && warning.starts_with("Critical")));
            if shows && !found.is_empty() {
                println!(
                    "    {found:?}{}",
                    if found.iter().any(|f| f.contains("in the findings") || f.contains("names the")) {
                        format!("{:?}", written(study))
                    } else {
                        String::new()
                    }
                );
            }
            !found.is_empty() || study.impression.trim().is_empty()
        };
        let raised = studies.iter().filter(raises).count();
        println!("{}: {raised} of {} raise a warning", if is_train { "train" } else { "val and test" }, studies.len());
        assert!(raised * 100 <= studies.len() * 3);

        let plants: [(&str, Plant); 4] =
            [("contradiction", contradiction), ("untold", untold), ("dropped", dropped), ("other side", other_side)];
        for (kind, plant) in plants {
            let is_caught = |study: &&Study| {
                let (planted, before) = (plant(study)?, warnings(&written(study), &written(study)));
                let is_caught = warnings(&planted, &written(study)).iter().any(|warning| !before.contains(warning));
                if shows && !is_caught {
                    println!("    missed {:?} as {planted:?}", written(study));
                }
                Some(is_caught)
            };
            let outcomes: Vec<_> = studies.iter().filter_map(is_caught).collect();
            let caught = outcomes.iter().filter(|&&caught| caught).count();
            println!("  {kind}: {caught} of {} are caught", outcomes.len());
            assert!(caught * 10 >= outcomes.len() * 9 && caught > 10);
        }
    }
}
