//! The reader on real reports, against the MeSH terms that the National Library of Medicine's coders gave them.

use clinical::Observation;
use dataset::{DataSet, Split};
use language::observations;

use crate::outside_data::outside_data;

/// The observations that MeSH has headings for.
const HEADINGS: [(Observation, &[&str]); 11] = [
    (Observation::Atelectasis, &["Pulmonary Atelectasis"]),
    (Observation::Cardiomegaly, &["Cardiomegaly", "Cardiac Shadow"]),
    (Observation::Consolidation, &["Consolidation"]),
    (Observation::Edema, &["Pulmonary Edema"]),
    (Observation::PleuralEffusion, &["Pleural Effusion"]),
    (Observation::Pneumonia, &["Pneumonia"]),
    (Observation::Pneumothorax, &["Pneumothorax", "Hydropneumothorax", "Hemopneumothorax"]),
    (Observation::Fracture, &["Fractures, Bone"]),
    (Observation::LungLesion, &["Nodule", "Mass"]),
    (Observation::LungOpacity, &["Opacity", "Infiltrate", "Airspace Disease", "Density"]),
    (
        Observation::SupportDevices,
        &["Catheters, Indwelling", "Tube, Inserted", "Implanted Medical Device", "Medical Device", "Stents"],
    ),
];

/// Prints the table of docs/metrics.md.
#[test]
#[ignore = "needs outside data"]
fn the_reader_agrees_with_mesh_terms_in_outside_data() {
    let folder = outside_data("data/iu-xray");
    let set = DataSet::open(&folder).unwrap();
    for split in [Split::Train, Split::Test] {
        let coded = set.studies.iter().filter(|study| study.split == split && study.labels != ["No Indexing"]);
        let read: Vec<_> =
            coded.map(|it| (&it.labels, observations(&format!("{}\n{}", it.findings, it.impression)))).collect();
        println!("{split}, {} reports: both, coders only, reader only, F1", read.len());
        let mut total = [0; 3];
        for (observation, headings) in HEADINGS {
            let count = |coded: bool, said: bool| {
                let has_heading = |labels: &[String]| labels.iter().any(|label| headings.contains(&label.as_str()));
                read.iter()
                    .filter(|(labels, found)| (has_heading(labels), found.contains(&observation)) == (coded, said))
                    .count()
            };
            let counts = [count(true, true), count(true, false), count(false, true)];
            println!("  {observation:?} {counts:?} {:.2}", f1(counts));
            total = [0, 1, 2].map(|index| total[index] + counts[index]);
        }
        println!("  All {total:?} {:.2}", f1(total));
        assert!(f1(total) > 0.85);
    }
}

fn f1([both, missed, extra]: [usize; 3]) -> f64 {
    (2 * both) as f64 / (2 * both + missed + extra) as f64
}
