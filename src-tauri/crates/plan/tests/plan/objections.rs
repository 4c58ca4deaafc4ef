use clinical::{Finding, Progression, Side};

use crate::Film;

fn wet() -> Film {
    Film::normal().with(Finding::Effusion, 0.8, Side::Left, None).with(Finding::Atelectasis, 0.25, Side::Left, None)
}

#[test]
fn free_text_is_disputed_where_it_adds_denies_or_moves_a_finding() {
    let plan = wet().alone();
    let otherwise = "The image models say otherwise: Small left pleural effusion.";
    for (sentence, objections) in [
        ("Left pleural effusion.", &[][..]),
        ("There is a pleural effusion.", &[]),
        ("No pneumothorax.", &[]),
        // The plan is unsure of this, and knows nothing of tubes.
        ("Left basilar atelectasis.", &[]),
        ("The endotracheal tube is in place.", &[]),
        ("No atelectasis.", &["The image models cannot rule out atelectasis."]),
        ("No rib fractures.", &["The image models cannot rule out fracture."]),
        ("No acute cardiopulmonary abnormality.", &["The image models cannot call this film normal."]),
        ("Mild pulmonary edema.", &["The image models see no edema."]),
        ("Right pleural effusion.", &[otherwise]),
        ("No pleural effusion or pneumothorax.", &[otherwise]),
        ("The left effusion has resolved.", &[otherwise]),
    ] {
        assert_eq!(plan.objections(sentence), objections, "{sentence}");
    }
}

#[test]
fn a_change_the_other_way_is_disputed_and_a_finding_that_is_passed_over_is_named() {
    let plan = wet().after(&wet(), None, Some(Progression::Worsened));
    assert!(plan.objections("The left effusion is larger.").is_empty());
    assert!(plan.objections("The left effusion is smaller.")[0].ends_with("effusion, larger."));
    assert!(
        plan.omissions("Heart size is normal.")[0]
            .starts_with("The draft leaves out what the image models see: Small left")
    );
    assert!(plan.omissions("Left effusion.").is_empty() && plan.omissions("No effusion.").is_empty());
}

#[test]
fn a_caption_is_disputed_sentence_by_sentence_and_may_state_only_a_change_that_the_plan_can_tell() {
    let larger = wet().after(&wet(), None, Some(Progression::Worsened));
    assert!(larger.disputes_of_caption("The left effusion has worsened.").is_empty());
    assert_eq!(
        larger.disputes_of_caption("The effusion has worsened. The edema has improved."),
        ["The caption says \"The edema has improved.\" The image models see no edema."]
    );
    assert_eq!(
        larger.disputes_of_caption("Nothing has changed."),
        ["The caption leaves out the effusion, which the image models call worsened."]
    );
    let untold = wet().after(&wet(), None, None);
    for sentence in ["The effusion is unchanged.", "The effusion has improved."] {
        assert_eq!(untold.disputes(sentence), ["The image models cannot tell how the effusion has changed."]);
    }
    assert!(untold.disputes("Left effusion.").is_empty());
}
