use dataset::{Finding, Report, Side};
use plan::{Change, Entry, Extent, GRAVEST_FIRST, Heart, Piece, pieces_of};

use crate::all_but;

#[test]
fn every_piece_admits_its_own_plain_wording_and_no_other_pieces() {
    for kind in Piece::every_kind().into_iter().filter(|kind| !matches!(kind[0], Piece::Rest { .. })) {
        for piece in &kind {
            assert!(piece.admits(&piece.plain_wording(), &GRAVEST_FIRST), "{piece:?}: {}", piece.plain_wording());
            for other in kind.iter().filter(|other| other.entry() != piece.entry()) {
                assert!(!piece.admits(&other.plain_wording(), &GRAVEST_FIRST), "{piece:?}: {}", other.plain_wording());
            }
        }
    }
}

#[test]
fn each_piece_has_a_prompt_of_its_own() {
    let pieces = Piece::every_kind().concat();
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
    let admits = |text| Piece::rest(|finding| !absent.contains(&finding)).admits(text, &absent);
    assert!(admits("No pleural effusion or pneumothorax.") && admits("No acute fracture."));
    for wrong in [
        "The lungs are clear.",
        "No focal consolidation.",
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
                   Bones are intact."
                .into(),
        impression: "1. Left effusion.".into(),
    };
    let left = Entry { side: Some(Side::Left), ..Entry::of(Finding::Effusion) };
    let expected = [
        (Piece::Finding(Entry { extent: Some(Extent::Small), ..left }), "There is a small left effusion."),
        (Piece::Heart { heart: Heart::Normal, measured: true }, "Normal heart size, CTR RATIO."),
        (Piece::Rest { undeniable: vec![Finding::Effusion] }, "No pneumothorax. Bones are intact."),
        (Piece::Summary { entry: left, pneumonia: false }, "Left effusion."),
    ];
    assert_eq!(pieces_of(&report), expected.map(|(piece, text)| (piece, text.to_owned())));
}

#[test]
fn a_blacked_out_word_a_doubled_full_stop_and_a_second_heart_are_not_taught() {
    let findings = "Mild cardiomegaly. No XXXX of edema. No pneumothorax.. The ___ is intact. Cardio mediastinal silhouette is unremarkable.";
    let pieces = plan::pieces_of(&dataset::Report { findings: findings.into(), impression: String::new() });
    let rest = pieces.iter().find(|(piece, _)| matches!(piece, plan::Piece::Rest { .. }));
    assert_eq!(rest.unwrap().1, "No pneumothorax.");
}

#[test]
fn nothing_is_affirmed_that_no_model_has_looked_for() {
    let admits = |piece: &plan::Piece, text| piece.admits(text, &plan::GRAVEST_FIRST);
    let (rest, conclusion) = (plan::Piece::rest(|_| false), plan::Piece::Conclusion { settled: true });
    for invented in [
        "Emphysema.",
        "There are degenerative changes of the spine.",
        "Low lung volumes.",
        "The aorta is tortuous.",
        "No effusion, mild scoliosis.",
        "No pneumothorax, but a hiatal hernia.",
        "No acute disease and chronic scarring.",
        "Lungenemphysem.",
    ] {
        assert!(!admits(&rest, invented) && !admits(&conclusion, invented), "{invented}");
    }
    for reassuring in ["The bony thorax is intact.", "No focal airspace disease, suspicious nodule or fracture."] {
        assert!(admits(&rest, reassuring), "{reassuring}");
    }
    let heart = plan::Piece::Summary { entry: plan::Entry::of(dataset::Finding::Cardiomegaly), pneumonia: false };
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
