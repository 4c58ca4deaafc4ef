//! Names and places that only a report's text holds, and what taking them out costs.

use std::collections::BTreeMap;

use exchange::deidentify::{Identifiers, Scrubber};

use crate::outside_data::outside_data;

fn scrubbed(text: &str) -> String {
    Scrubber::new(&Identifiers::default()).scrub(text)
}

#[test]
fn a_name_or_place_goes_however_it_is_written() {
    for (text, expected) in [
        ("Discussed with Okonkwo at Mercy General.", "Discussed with _ at _ _."),
        ("Smith was told. No pneumothorax.", "_ was told. No pneumothorax."),
        ("TRANSFERRED FROM BOSTON. SEEN BY JOHN BAKER.", "TRANSFERRED FROM _. SEEN BY _ _."),
        ("discussed with mary green. effusion as in kowalczyk's film", "discussed with _ _. effusion as in _'s film"),
        ("Her daughter Jane Long fell at 12 Elm Street, Leeds LS1 4QZ.", "Her daughter _ _ fell at 12 _ _, _ _1 4_."),
        ("john smith has a cough", "_ _ has a cough"),
        ("Иванов and 山田 agree.", "_ and _ agree."),
        ("Old record K48213, see www.example.org/a. CABG 2011.", "Old record K_, see _. CABG [date]."),
    ] {
        assert_eq!(scrubbed(text).replace("[removed]", "_").replace("[redacted]", "_"), expected);
    }
}

#[test]
fn the_words_of_reports_stay_in_any_case_and_with_a_slip() {
    let text = "Lines and Tubes: Swan-Ganz catheter isn't moved. Kerley B lines. Bibasilar haziness, T12 wedging, 1500 ml. \
                No pnemothorax. Oedema has worsened. Recommend CT.";
    for text in [text.to_owned(), text.to_uppercase(), text.to_lowercase()] {
        assert_eq!(scrubbed(&text), text);
    }
}

/// Prints the figures of docs/archive.md.
#[test]
#[ignore = "needs outside data"]
fn few_words_go_and_the_findings_stay_in_outside_data() {
    let studies = dataset::DataSet::open(&outside_data("data/iu-xray")).unwrap().studies;
    // Its makers have put XXXX for what they took out.
    let iu_xray = |split| {
        let reports = studies.iter().filter(|study| study.split == split);
        Vec::from_iter(reports.map(|it| format!("{}\n\n{}", it.findings, it.impression).replace("XXXX", "")))
    };
    let cases = std::fs::read_to_string(outside_data("dictated").join("cases.jsonl")).unwrap();
    let dictated = cases.lines().map(|line| {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        ["findings", "impression"].map(|key| case[key].as_str().unwrap_or_default()).join("\n\n")
    });
    let (train, test) = (iu_xray(dataset::Split::Train), iu_xray(dataset::Split::Test));
    for (name, reports) in [("train", train), ("test", test), ("dictated", dictated.collect())] {
        let (mut lost, mut total, mut misread) = (BTreeMap::<String, usize>::new(), 0, 0);
        for report in &reports {
            let after = scrubbed(report);
            let (words, kept) = (Vec::from_iter(language::words(report)), Vec::from_iter(language::words(&after)));
            total += words.len();
            words.into_iter().filter(|word| !kept.contains(word)).for_each(|word| *lost.entry(word).or_default() += 1);
            misread += usize::from(language::observations(report) != language::observations(&after));
        }
        let count: usize = lost.values().sum();
        println!("{name}: {count} of {total} words go, and {misread} of {} reports read otherwise", reports.len());
        if std::env::var("SHOW").is_ok_and(|shown| shown == name) {
            println!("{lost:?}");
        }
        assert!(count * 50 < total && misread * 100 <= reports.len());
    }
}
