use clinical::{Change, Entry, Extent, Finding, Side};
use language::Report;
use plan::{Heart, Piece, pieces_of};

use crate::all_but;

#[test]
fn every_piece_admits_its_own_plain_wording_and_no_other_pieces() {
    for kind in plan::every_piece(&[]).into_iter().filter(|kind| !matches!(kind[0], Piece::Rest { .. })) {
        for piece in &kind {
            assert!(piece.admits(&piece.plain_wording(), &plan::findings(&[])), "{piece:?}: {}", piece.plain_wording());
            for other in kind.iter().filter(|other| other.entry() != piece.entry()) {
                assert!(
                    !piece.admits(&other.plain_wording(), &plan::findings(&[])),
                    "{piece:?}: {}",
                    other.plain_wording()
                );
            }
        }
    }
}

#[test]
fn the_plain_wording_of_any_rest_is_admitted_and_no_lung_is_clear_while_a_finding_is_open() {
    for piece in plan::every_piece(&[]).concat() {
        let Piece::Rest { undeniable } = &piece else { continue };
        let absent: Vec<_> = plan::findings(&[]).into_iter().filter(|it| !undeniable.contains(it)).collect();
        assert!(language::sentences(&piece.plain_wording()).iter().all(|it| piece.admits(it, &absent)), "{piece:?}");
        let is_clear = undeniable.iter().all(|it| [Finding::Effusion, Finding::Pneumothorax].contains(it));
        assert_eq!(piece.admits("The lungs are clear.", &absent), is_clear, "{piece:?}");
    }
}

#[test]
fn each_piece_has_a_prompt_of_its_own() {
    let pieces = plan::every_piece(&[]).concat();
    assert_eq!(pieces.iter().map(Piece::prompt).collect::<std::collections::HashSet<_>>().len(), pieces.len());
}

#[test]
fn a_sentence_can_neither_drop_add_nor_reverse() {
    let entry = Entry {
        side: Some(Side::Left),
        extent: Some(Extent::Small),
        change: Some(Change::New),
        ..Entry::of(Finding::Effusion)
    };
    let admits = |text| Piece::Finding(entry).admits(text, &all_but(Finding::Effusion));
    assert!(admits("There is a new small left-sided pleural effusion."));
    for wrong in [
        "",
        "The lungs are expanded.",
        "No new small left pleural effusion.",
        "New small right pleural effusion.",
        "New large left pleural effusion.",
        "Small left pleural effusion.",
        "Small left pleural effusion, unchanged.",
        "Possible new small left pleural effusion.",
        "New small left pleural effusion with atelectasis.",
        "New small left pleural effusion and a nodule.",
        "New small left pleural effusion of 2 cm.",
        "New small left pleural effusion. The bones are intact.",
    ] {
        assert!(!admits(wrong), "{wrong}");
    }
}

#[test]
fn the_rest_of_a_report_denies_only_what_is_absent() {
    let absent = all_but(Finding::Opacity);
    let admits = |text| Piece::rest(&[], &absent).admits(text, &absent);
    assert!(admits("No pleural effusion or pneumothorax."));
    for wrong in [
        "The lungs are clear.",
        "No focal consolidation.",
        "No acute fracture.",
        "Small effusion.",
        "Stable mediastinum.",
        "Heart size is normal.",
    ] {
        assert!(!admits(wrong), "{wrong}");
    }
}

#[test]
fn a_written_report_falls_into_the_pieces_that_would_prompt_it() {
    let report = Report {
        findings:
            "Right chest tube in place. There is a small left effusion. Normal heart size, CTR 0,45. No pneumothorax. \
                   The spine is intact."
                .into(),
        impression: "1. Left effusion.".into(),
    };
    let left = Entry { side: Some(Side::Left), ..Entry::of(Finding::Effusion) };
    let expected = [
        (Piece::Finding(Entry { extent: Some(Extent::Small), ..left }), "There is a small left effusion."),
        (Piece::Heart { heart: Heart::Normal, measured: true }, "Normal heart size, CTR RATIO."),
        (Piece::Rest { undeniable: vec![Finding::Effusion] }, "No pneumothorax."),
        (Piece::Summary { entry: left, pneumonia: false }, "Left effusion."),
    ];
    assert_eq!(pieces_of(&report, &[]), expected.map(|(piece, text)| (piece, text.to_owned())));
}

#[test]
fn a_blacked_out_word_a_doubled_full_stop_and_a_second_heart_are_not_taught() {
    let findings = "Mild cardiomegaly. No XXXX of edema. No pneumothorax.. The ___ is intact. Cardio mediastinal silhouette is unremarkable.";
    let pieces = plan::pieces_of(&language::Report { findings: findings.into(), impression: String::new() }, &[]);
    let rest = pieces.iter().find(|(piece, _)| matches!(piece, plan::Piece::Rest { .. }));
    assert_eq!(rest.unwrap().1, "No pneumothorax.");
}

#[test]
fn nothing_is_affirmed_that_no_model_has_looked_for() {
    let admits = |piece: &plan::Piece, text| piece.admits(text, &plan::findings(&[]));
    let (rest, conclusion) = (plan::Piece::Rest { undeniable: Vec::new() }, plan::Piece::Conclusion);
    for invented in [
        "Emphysema.",
        "There are degenerative changes of the spine.",
        "Low lung volumes.",
        "The aorta is tortuous.",
        "No effusion, mild scoliosis.",
        "No pneumothorax, but a hiatal hernia.",
        "No acute disease and chronic scarring.",
        "Lungenemphysem.",
        "No focal airspace disease, suspicious nodule or fracture.",
        "The bony thorax is intact.",
        "No rib fractures.",
        "No scoliosis or effusion.",
        "The mediastinum is unremarkable.",
    ] {
        assert!(!admits(&rest, invented) && !admits(&conclusion, invented), "{invented}");
    }
    for reassuring in ["The lungs are clear.", "No focal airspace disease, large effusion or pneumothorax."] {
        assert!(admits(&rest, reassuring), "{reassuring}");
    }
    assert!(admits(&conclusion, "No acute disease.") && !admits(&rest, "No acute disease."));
    let heart = plan::Piece::Summary { entry: clinical::Entry::of(clinical::Finding::Cardiomegaly), pneumonia: false };
    assert!(admits(&heart, "Mild cardiomegaly."));
    for more in ["Cardiomegaly with a tortuous aorta.", "Mild cardiomegaly, no acute pulmonary findings."] {
        assert!(!admits(&heart, more), "{more}");
    }
}

#[test]
fn a_denial_in_other_words_is_a_repeat() {
    let earlier = ["The lungs are clear.", "No pleural effusion or pneumothorax."].map(str::to_owned);
    for again in ["The lungs are clear.", "There is no pneumothorax or pleural effusion.", "No pneumothorax."] {
        assert!(plan::repeats(again, &earlier), "{again}");
    }
    for more in ["No edema or pneumothorax.", "The bony thorax is intact."] {
        assert!(!plan::repeats(more, &earlier), "{more}");
    }
}

#[test]
fn a_further_finding_is_worded_and_keeps_the_lungs_from_being_called_clear() {
    let knows = Finding::ALL.into_iter().filter(|finding| finding.is_disease() && *finding != Finding::Malposition);
    for finding in knows.map(Finding::on_film).filter(|finding| !plan::findings(&[]).contains(finding)) {
        let pieces = plan::every_piece(&[finding]).concat();
        for piece in pieces.iter().filter(|piece| piece.entry().is_some_and(|entry| entry.finding == finding)) {
            assert!(piece.admits(&piece.plain_wording(), &[]), "{piece:?}: {}", piece.plain_wording());
        }
    }
    let (planned, absent) = (plan::findings(&[Finding::Cavity]), plan::findings(&[]));
    let rest = Piece::rest(&planned, &absent);
    assert_eq!(rest.plain_wording(), "No consolidation, pulmonary edema, pleural effusion or pneumothorax.");
    assert!(
        !rest.admits("The lungs are clear.", &absent)
            && Piece::rest(&planned, &planned).admits("The lungs are clear.", &planned)
    );
}
