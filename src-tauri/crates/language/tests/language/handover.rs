//! What a report leaves to be done: recommendations, and reversals of its preliminary version.

use language::{Delay, Sections, recommendations, reversals};

fn reversed(preliminary: &str, now: &str) -> Vec<String> {
    reversals(&Sections::read([preliminary, ""]), &Sections::read([now, ""]))
}

#[test]
fn a_reversed_finding_is_one_discrepancy() {
    for (preliminary, now) in [
        ("No pneumothorax.", "Small right apical pneumothorax."),
        ("Right pneumothorax.", "No pneumothorax. That line is a skin fold."),
        ("Right pneumothorax.", "Left pneumothorax."),
        ("The lungs are clear.", "Right lower lobe consolidation."),
        ("No acute abnormality.", "There is a 12 mm nodule in the left upper lobe."),
        ("Left effusion, smaller.", "Left effusion, larger."),
        ("No pleural effusion.", "Moderate left pleural effusion."),
        ("Left basal atelectasis.", "Left lower lobe pneumonia."),
        ("Possible free air under the diaphragm.", "The heart is normal."),
        ("ET tube in good position.", "ET tube in the right main bronchus."),
    ] {
        assert_eq!(reversed(preliminary, now).len(), 1, "{preliminary} / {now}: {:?}", reversed(preliminary, now));
    }
    assert_eq!(
        reversed("No pneumothorax.", "Right pneumothorax."),
        ["The preliminary report said \"No pneumothorax\", and this says \"Right pneumothorax\"."]
    );
}

#[test]
fn a_rewording_or_a_small_addition_is_none() {
    for (preliminary, now) in [
        ("Right lower lobe opacity.", "Right lower lobe consolidation, likely pneumonia."),
        ("Bilateral opacities.", "Bilateral opacities, which may represent edema."),
        ("Small L eff.", "There is a small left pleural effusion."),
        ("The lungs are clear.", "The lungs are clear apart from a calcified granuloma."),
        ("No effusion.", "No effusion. Mild cardiomegaly. Right central line."),
        ("Possible right pneumothorax.", "Right pneumothorax."),
        ("No acute abnormality.", "Old right rib fracture. No acute abnormality."),
        ("Left effusion, smaller. Right effusion, larger.", "Left effusion, smaller. Right effusion, larger."),
    ] {
        assert_eq!(reversed(preliminary, now), [""; 0], "{preliminary} / {now}");
    }
}

#[test]
fn a_recommendation_is_read_with_its_time() {
    for (text, within) in [
        ("CT within 2 weeks.", Some(Delay::Days(14))),
        ("Repeat in six weeks.", Some(Delay::Days(42))),
        ("Recommend follow-up radiograph in 6-8 weeks to confirm clearing.", Some(Delay::Days(56))),
        ("F/u CXR in 6/52.", Some(Delay::Days(42))),
        ("A 3-month follow-up CT is advised.", Some(Delay::Months(3))),
        ("Nodule seen 2 years ago; suggest CT in a year.", Some(Delay::Months(12))),
        ("Repeat film within 48 hrs.", Some(Delay::Days(2))),
        ("No pneumothorax, repeat in 4wks.", Some(Delay::Days(28))),
        ("CT of the chest is recommended.", None),
        ("CT is advised.\n\nNodule. CT within 2 weeks.", Some(Delay::Days(14))),
    ] {
        assert_eq!(recommendations(text).iter().map(|it| it.within).collect::<Vec<_>>(), [within], "{text}");
    }
    assert_eq!(recommendations("CT within 2 weeks. Repeat the radiograph in 6 weeks.").len(), 2);
}

#[test]
fn what_asks_for_nothing_is_no_recommendation() {
    for text in [
        "No follow-up is required.",
        "Follow-up imaging is not recommended.",
        "Unchanged from the CT 3 months ago.",
        "This follow-up film shows clearing.",
        "The nodule is stable at 2 year follow-up.",
        "An opacity suggesting pneumonia, as on the CT.",
        "Clinical correlation is recommended.",
        "Comparison with prior films would be helpful.",
        "Cough for 3 weeks.",
        "",
    ] {
        assert_eq!(recommendations(text), [], "{text}");
    }
}
