//! Sides that differ between the findings and the impression.

use dataset::{Finding, Side};

use super::statements;

pub fn side_conflicts(findings: &str, impression: &str) -> Vec<String> {
    let sided = |section: &str| -> Vec<(Finding, Side)> {
        let present = statements(section).into_iter().filter(|statement| statement.present);
        present.filter_map(|it| Some((it.finding, it.side.filter(|&side| side != Side::Both)?))).collect()
    };
    let (in_findings, in_impression) = (sided(findings), sided(impression));
    let mut conflicts = Vec::new();
    for (finding, side) in in_findings {
        if let Some((_, other)) = in_impression.iter().find(|&&(same, other)| same == finding && other != side) {
            conflicts
                .push(format!("The {finding} is on the {side} in the findings and on the {other} in the impression."));
        }
    }
    // For all that the vocabulary lacks, such as a nodule or a fracture.
    for (side, other) in [(Side::Left, Side::Right), (Side::Right, Side::Left)] {
        let one_sided = names(findings, side) && !names(findings, other);
        if conflicts.is_empty() && one_sided && names(impression, other) {
            conflicts.push(format!("The impression names the {other} side, and the findings only the {side}."));
        }
    }
    conflicts
}

fn names(text: &str, side: Side) -> bool {
    text.split(|letter: char| !letter.is_alphabetic()).any(|word| word.eq_ignore_ascii_case(side.name()))
}
