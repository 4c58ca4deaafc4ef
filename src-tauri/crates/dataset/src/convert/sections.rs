//! Finds the Findings and Impression in a hard-wrapped report with headings in capitals.

use std::sync::LazyLock;

use language::Report;
use regex::Regex;

/// `FINAL REPORT` has no colon, and ends the wet read or addendum above it.
static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^[ \t]*(?:([A-Z][A-Z ()/,-]*|Findings|Impression):|FINAL REPORT)").expect("the pattern is valid")
});

/// The last section of each kind, on one line. A joint "Findings and impression" counts as the impression.
pub(super) fn read(text: &str) -> Report {
    let mut report = Report::default();
    let headings: Vec<_> = HEADING.captures_iter(text).collect();
    for (index, heading) in headings.iter().enumerate() {
        let end = headings.get(index + 1).map_or(text.len(), |next| next.get_match().start());
        let body = text[heading.get_match().end()..end].split_whitespace().collect::<Vec<_>>().join(" ");
        let name = heading.get(1).map(|name| name.as_str().to_lowercase()).unwrap_or_default();
        if body.is_empty() || name.contains("provisional") {
            continue;
        }
        if name.contains("impression") || name.contains("conclusion") {
            report.impression = body;
        } else if name.contains("finding") || describes_the_chest(&name, &report) {
            report.findings = body;
        }
    }
    report
}

/// Some radiologists head their findings with the views taken: "PA AND LATERAL VIEWS OF THE CHEST:".
fn describes_the_chest(heading: &str, so_far: &Report) -> bool {
    *so_far == Report::default() && heading.contains("chest") && heading.contains("view")
}
