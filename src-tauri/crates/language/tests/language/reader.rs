use clinical::Observation;
use language::{Statement, observations, summary};

/// `+effusion:left:New -edema`, of the headline findings.
fn read(text: &str) -> String {
    let written = |said: Statement| {
        let side = said.side.map(|side| format!(":{side}")).unwrap_or_default();
        let change = said.change.map(|change| format!(":{change:?}")).unwrap_or_default();
        format!("{}{}{side}{change}", if said.affirms() { '+' } else { '-' }, said.finding)
    };
    summary(text).into_iter().filter(|it| it.finding.row().is_headline).map(written).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_reads(examples: &[(&str, &str)]) {
    let wrong: Vec<_> = examples
        .iter()
        .map(|&(text, expected)| (text, expected, read(text)))
        .filter(|(_, want, got)| want != got)
        .collect();
    assert!(wrong.is_empty(), "text, expected, read: {wrong:#?}");
}

#[test]
fn a_denial_covers_its_list_and_no_more() {
    assert_reads(&[
        ("No consolidation, large effusion, or pneumothorax.", "-consolidation -effusion -pneumothorax"),
        ("No consolidation, large effusion/pneumothorax.", "-consolidation -effusion -pneumothorax"),
        ("Negative for edema and effusion.", "-edema -effusion"),
        ("Edema and effusion are not seen.", "-edema -effusion"),
        ("Pneumothorax is not detected.", "-pneumothorax"),
        ("An effusion is not observed.", "-effusion"),
        ("No pneumothorax, mild edema.", "+edema -pneumothorax"),
        ("Small effusion, no edema or pneumothorax.", "-edema +effusion -pneumothorax"),
        ("No pneumothorax, but an effusion is seen.", "+effusion -pneumothorax"),
        ("Left effusion without pneumothorax.", "+effusion:left -pneumothorax"),
        ("There is no edema and there is consolidation.", "+consolidation -edema"),
        ("Pneumothorax: none", "-pneumothorax"),
        ("No right effusion. Small left effusion.", "+effusion:left"),
    ]);
}

#[test]
fn a_checklist_reads_like_prose() {
    assert_reads(&[
        ("Pneumothorax: No.\nPleural effusion: No.\nCardiomegaly: Yes.", "+cardiomegaly -effusion -pneumothorax"),
        ("PNEUMOTHORAX: NO\nEDEMA: MILD", "+edema -pneumothorax"),
        ("Pneumothorax: no Effusion: small, left", "+effusion:left -pneumothorax"),
        ("Pneumothorax:No, Edema: yes; Effusion: negative", "+edema -effusion -pneumothorax"),
        ("- Pneumothorax - no\n- Edema – nil\n- Effusion = N", "-edema -effusion -pneumothorax"),
        ("Pneumothorax? No. Edema? Yes.", "+edema -pneumothorax"),
        ("Findings: Pneumothorax: None identified.", "-pneumothorax"),
        ("Pneumothorax:\nNo evidence.\nEdema:\nEffusion: [size]", "-pneumothorax"),
        ("Pleural effusion: There is no pleural effusion.", "-effusion"),
        ("Effusion/pneumothorax: Small left effusion.", "+effusion:left"),
        ("Effusion: none on the right, small on the left.", "+effusion:left"),
        ("Consolidation: The lungs are clear.", "-consolidation"),
        ("Right effusion: no loculation.", "+effusion:right"),
        ("Left effusion: unchanged, otherwise normal.", "+effusion:left:Unchanged"),
        ("Left pneumothorax: 2 cm, lungs clear.", "+pneumothorax:left"),
        ("Large left pneumothorax, tension: no.", "+pneumothorax:left"),
        ("Large effusion, edema: no.", "-edema +effusion"),
        ("Effusion, edema: no.", "-edema -effusion"),
        ("Indication: edema Findings: left effusion.", "+effusion:left"),
        ("Effusion: no change.", "+effusion:Unchanged"),
        ("Heart: Enlarged.", "+cardiomegaly"),
        ("[ ] Pneumothorax\n[x] Effusion\n☐ Edema", "+effusion"),
        ("Indication: pneumonia.\nLungs: no edema.", "-edema"),
    ]);
}

#[test]
fn a_report_reads_the_same_at_whatever_width_it_is_wrapped() {
    let report = "The heart is enlarged. The lungs are well expanded, with no convincing evidence of focal consolidation, \
                  edema or pneumothorax. A small left pleural effusion has increased since the study of last week. \
                  Atelectasis at the right base is no longer seen.";
    let expected =
        "-atelectasis:right:Resolved +cardiomegaly -consolidation -edema +effusion:left:Worsened -pneumothorax";
    for (text, widths) in
        [(report.to_owned(), 30..100), (report.to_uppercase(), 62..100), (report.to_lowercase(), 62..100)]
    {
        for width in widths {
            let mut lines = vec![String::new()];
            for word in text.split_whitespace() {
                lines.extend((lines[lines.len() - 1].len() + word.len() > width).then(String::new));
                *lines.last_mut().unwrap() += &format!("{word} ");
            }
            assert_reads(&[(&lines.join("\r\n"), expected)]);
        }
    }
}

#[test]
fn a_denial_does_not_reach_into_the_next_item_of_a_list() {
    assert_reads(&[
        ("No pneumothorax\nSmall effusion", "+effusion -pneumothorax"),
        ("No pneumothorax\nsmall effusion.", "+effusion -pneumothorax"),
        ("No focal consolidation\nsmall left effusion.", "-consolidation +effusion:left"),
        ("NO CONSOLIDATION OR EDEMA IS SEEN ANYWHERE ON THIS FILM\nLARGE EFFUSION.", "-consolidation -edema +effusion"),
        ("NO PNEUMOTHORAX\nSMALL EFFUSION", "+effusion -pneumothorax"),
        ("no pneumothorax\nsmall effusion", "+effusion -pneumothorax"),
        ("No pneumothorax and\n2. Edema", "+edema -pneumothorax"),
        ("Pneumothorax: No\nEdema is present.", "+edema -pneumothorax"),
    ]);
}

#[test]
fn hedges_count_and_conditions_do_not() {
    assert_reads(&[
        ("Pneumonia cannot be excluded.", "+pneumonia"),
        ("Cannot rule out pneumonia.", "+pneumonia"),
        ("Atelectasis with or without consolidation.", "+atelectasis +consolidation"),
        ("Likely pneumonia, follow up to resolution.", "+pneumonia"),
        ("If there is concern for pneumothorax, repeat in expiration.", ""),
        ("History of pneumonia.", ""),
        ("Pericardial effusion and soft tissue edema.", ""),
    ]);
}

#[test]
fn the_heart_is_read_from_its_description() {
    assert_reads(&[
        ("The cardiac silhouette is mildly enlarged.", "+cardiomegaly"),
        ("Enlargement of the heart.", "+cardiomegaly"),
        ("The heart is not enlarged.", "-cardiomegaly"),
        ("Heart size normal with enlarged pulmonary arteries.", "-cardiomegaly"),
    ]);
}

#[test]
fn each_finding_gets_its_own_side_and_change() {
    assert_reads(&[
        ("New left effusion and stable right pneumothorax.", "+effusion:left:New +pneumothorax:right:Unchanged"),
        ("Left and right effusions have increased.", "+effusion:both:Worsened"),
        ("Bibasilar atelectasis, slightly improved.", "+atelectasis:both:Improved"),
        ("No significant change in the effusion.", "+effusion:Unchanged"),
        ("The effusion has not increased.", "+effusion:Unchanged"),
        ("Effusion without interval change.", "+effusion:Unchanged"),
        ("The edema has nearly resolved.", "+edema:Improved"),
        ("The edema has not resolved.", "+edema"),
        ("The pneumothorax is no longer seen.", "-pneumothorax:Resolved"),
        ("Small effusion, edema has resolved.", "-edema:Resolved +effusion"),
        ("Resolved edema without effusion.", "-edema:Resolved -effusion"),
        ("Resolution of edema and bilateral effusions.", "-edema:Resolved -effusion:both:Resolved"),
        ("Resolution of edema and new effusion.", "-edema:Resolved +effusion:New"),
        ("An effusion, not seen on the prior study.", "+effusion"),
        ("No new consolidation.", "-consolidation"),
    ]);
}

#[test]
fn no_finding_stands_beside_devices_only() {
    let found = |text| Vec::from_iter(observations(text));
    assert_eq!(found("A PICC ends in the SVC. No fracture."), [Observation::SupportDevices, Observation::NoFinding]);
    assert_eq!(found("The chest tube has been removed. Apical nodule."), [Observation::LungLesion]);
    assert_eq!(
        found("The mediastinum is widened. Rib fracture with pleural thickening and an infiltrate."),
        [
            Observation::EnlargedCardiomediastinum,
            Observation::LungOpacity,
            Observation::PleuralOther,
            Observation::Fracture
        ]
    );
}

#[test]
fn long_text_without_sentences_is_read_whole() {
    assert_eq!(read(&("é edema, ü ".repeat(2000) + "; no effusion")), "+edema -effusion");
}
