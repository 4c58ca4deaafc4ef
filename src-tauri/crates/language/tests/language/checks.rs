use language::MistakeKind::{self, *};

use crate::{mistakes, standing_items, untold};

fn kinds(today: &str, prior: Option<&str>) -> Vec<MistakeKind> {
    mistakes([today, ""], prior.map(|prior| [prior, ""])).into_iter().map(|mistake| mistake.kind).collect()
}

const WARD: &str = "Tubes and lines: Tracheostomy in place, right chest drain and a new left IJ central line with its tip \
    in the right atrium. There is a 9 mm nodule in the left upper lobe. Stable sternotomy wires. No pneumothorax.";

#[test]
fn a_finding_may_not_be_both_affirmed_and_denied() {
    for text in [
        "No pneumothorax.\n\nLarge right tension pneumothorax.",
        "Pneumothorax: No.\nSmall left apical pneumothorax.",
        "No large pleural effusion or pneumothorax. Right pneumothorax.",
        "No left effusion. Moderate left effusion.",
        "The heart size is normal. Cardiomegaly.",
        "The lungs are clear. Right lower lobe consolidation.",
        "No focal consolidation. There is consolidation at the left base.",
        "No tubes or lines. The right chest drain is unchanged.",
        "Tubes and lines: None. Right PICC in the SVC.",
    ] {
        assert_eq!(kinds(text, None), [Contradiction], "{text}");
    }
    for text in [
        "Small right effusion. No left effusion.",
        "No large effusion. Trace right effusion.",
        "Right pneumothorax. No tension pneumothorax.",
        "Old left rib fractures. No acute fracture.",
        "Left nodule. No new mass or nodule.",
        "The left lung is clear. Right consolidation.",
        "Right consolidation. The lungs are otherwise clear.",
        "The left effusion has resolved. Small right effusion.",
        "The right PICC has been removed. New right PICC.",
        "Small pericardial effusion. No pleural effusion.",
    ] {
        assert_eq!(kinds(text, None), [], "{text}");
    }
}

#[test]
fn what_the_prior_report_has_is_mentioned_or_called_gone() {
    let rest = "The left upper lobe nodule and the sternotomy wires are unchanged.";
    for (devices, dropped) in [
        ("Tubes and lines: None.", 3),
        ("No tubes or lines.", 3),
        ("Tubes and lines: Tracheostomy, unchanged.", 2),
        ("Tracheostomy and left central line in place. New left chest drain.", 1),
        ("Tubes and lines are unchanged.", 0),
        ("Tubes and lines: unchanged.", 0),
        ("All tubes and lines have been removed.", 0),
        ("The chest tube has been removed. Other support devices are stable.", 0),
        ("Trach in place. No chest drain. The left catheter is unchanged.", 0),
    ] {
        assert_eq!(kinds(&format!("{devices} {rest}"), Some(WARD)), vec![Dropped; dropped], "{devices}");
    }
    for (prior, today, expected) in [
        ("Small left effusion.", "The lungs are clear.", &[Dropped][..]),
        ("Small left effusion.", "No effusion.", &[]),
        ("Small left effusion.", "No significant change since the prior radiograph.", &[]),
        ("Right basal consolidation.", "The lungs are clear.", &[]),
        ("Right basal consolidation.", "Less opacity at the right base.", &[]),
        ("Right apical nodule.", "The lungs are clear. No change.", &[Dropped]),
        ("Old left rib fracture.", "No acute fracture.", &[Dropped]),
        ("The chest drain has been removed. No pneumothorax.", "Clear lungs.", &[]),
        ("NG tube in place, ETT removed.", "Clear lungs.", &[Dropped]),
    ] {
        assert_eq!(kinds(today, Some(prior)), expected, "{prior} / {today}");
    }
}

#[test]
fn nothing_is_unchanged_on_a_side_where_it_was_not() {
    for (prior, today, expected) in [
        ("Small left effusion.", "The right effusion is unchanged.", &[ChangedSides][..]),
        ("Left chest tube.", "Stable right chest drain.", &[ChangedSides]),
        ("A nodule in the right apex.", "Again seen is a left apical nodule.", &[ChangedSides]),
        ("Bilateral effusions.", "The right effusion is unchanged, the left smaller.", &[]),
        ("Bilateral effusions.", "The right effusion is unchanged.", &[Dropped]),
        ("Small left effusion.", "New right effusion. The left effusion is unchanged.", &[]),
        ("Left pacemaker.", "Unchanged pacemaker with a lead in the right ventricle.", &[]),
    ] {
        assert_eq!(kinds(today, Some(prior)), expected, "{prior} / {today}");
    }
}

#[test]
fn a_critical_finding_is_news_unless_it_was_known_and_is_no_worse() {
    let known = Some("Small right pneumothorax.");
    for (today, prior, critical) in [
        ("Large right tension pneumothorax.", None, 1),
        ("Right pneumothorax.\n\nRight pneumothorax, as described.", None, 1),
        ("Free air under the right hemidiaphragm.", None, 1),
        ("The endotracheal tube ends in the right main bronchus.", None, 1),
        ("A mucus plug in the left main bronchus.", None, 0),
        ("No pneumothorax or free air.", None, 0),
        ("The right pneumothorax is unchanged.", known, 0),
        ("The right pneumothorax is larger.", known, 1),
        ("Unchanged left pneumothorax.", known, 1),
    ] {
        assert_eq!(untold([today, ""], prior.map(|prior| [prior, ""])).len(), critical, "{today}");
    }
}

#[test]
fn standing_items_keep_the_priors_words_but_not_its_news() {
    let items = standing_items([WARD, "Left upper lobe nodule."], "The tracheostomy is well placed.");
    let said: Vec<_> =
        items.iter().map(|it| (&*it.unchanged, &*it.gone, it.finding.is_device(), it.mentioned)).collect();
    let line = "Left IJ central line with its tip in the right atrium, unchanged.";
    assert_eq!(
        said,
        [
            ("Tracheostomy in place, unchanged.", "The tracheostomy has been removed.", true, true),
            ("Right chest drain, unchanged.", "The right chest drain has been removed.", true, false),
            (line, "The left central line has been removed.", true, false),
            ("Nodule in the left upper lobe, unchanged.", "The left nodule is no longer seen.", false, false),
            ("Sternotomy wires, unchanged.", "The sternotomy is no longer seen.", false, false),
        ]
    );
    let all = |sentence: fn(&language::StandingItem) -> &str| items.iter().map(sentence).collect::<Vec<_>>().join("\n");
    let (unchanged, gone) = (all(|it| &it.unchanged), all(|it| &it.gone));
    assert_eq!([kinds(&unchanged, Some(WARD)), kinds(&gone, Some(WARD))], [[], []]);
    let words = |report| standing_items([report, ""], "").into_iter().map(|it| it.restated).collect::<Vec<_>>();
    assert_eq!(words(&unchanged), words(WARD));
    assert!(words(&gone).is_empty());
    assert_eq!(words("The ET tube has been advanced by 2 cm."), ["Endotracheal tube."]);
}

fn carried(prior: [&str; 2]) -> Vec<String> {
    standing_items(prior, "").into_iter().map(|it| it.unchanged.replace(", unchanged.", "")).collect()
}

#[test]
fn the_lungs_and_the_pleura_are_carried_over_once_each_with_their_side_and_their_doubt() {
    let prior = [
        "Bilateral airspace opacification, worse. Possible small left pleural effusion. No pneumothorax.",
        "Worsening pneumonia.",
    ];
    assert_eq!(carried(prior), ["Bilateral airspace opacification", "Possible small left pleural effusion"]);
    assert_eq!(standing_items(prior, "")[1].gone, "The left pleural effusion has resolved.");
    assert_eq!(carried(["The right pneumothorax has increased in size.", ""]), ["Right pneumothorax"]);
    assert_eq!(carried(["The heart is enlarged.", ""]), ["Cardiomegaly"]);
    assert_eq!(carried(["Left effusion cannot be excluded.", ""]).len(), 1);
    assert_eq!(carried(["The lungs are clear. The effusion has resolved.", "No acute disease."]), [""; 0]);

    let open = |today| {
        let items = standing_items(["Left basal atelectasis. Left upper lobe consolidation.", ""], today);
        items.into_iter().map(|it| !it.mentioned).collect::<Vec<_>>()
    };
    assert_eq!(open("Left basal atelectasis, unchanged."), [false, true]);
    assert_eq!(open("The lungs are clear."), [false, false]);
}

#[test]
fn what_is_carried_over_never_has_the_priors_size_or_distance() {
    for (prior, today) in [
        ("Endotracheal tube with its tip 4.5 cm above the carina.", "Endotracheal tube"),
        ("ET tube terminates approximately four centimetres from the carina.", "ET tube"),
        ("ETT 3-4cm above carina.", "ETT"),
        ("Right upper zone nodule, 14 mm, previously 9 mm on 3 March.", "Nodule in the right upper zone"),
        ("A 3 x 2.5 cm mass in the left lower lobe.", "Mass in the left lower lobe"),
        ("Nodule measuring 9 mm in the right upper lobe.", "Nodule in the right upper zone"),
        ("Left apical 2 cm pneumothorax.", "Left pneumothorax"),
        ("20% right pneumothorax.", "Right pneumothorax"),
        ("Cardiomegaly with a CTR of 0.61.", "Cardiomegaly"),
        ("Fracture of the left 5th rib.", "Fracture of the left 5th rib"),
    ] {
        assert_eq!(carried([prior, ""]), [today], "{prior}");
    }
    let [tube] = &standing_items(["ET tube 4 cm above the carina.", ""], "")[..] else { panic!() };
    assert_eq!([&tube.words, &tube.restated], ["ET tube 4 cm above the carina", "ET tube."]);
}

#[test]
fn any_text_can_be_proofread() {
    let long = "İ left ßtube, é no effusion and İ drain 王 with ".repeat(2000);
    assert!(kinds(&long, Some(&long)).len() < 10);
    assert!(standing_items([&long, ""], &long).len() < 10);
}

#[test]
fn long_runs_of_marks_and_lines_are_read() {
    for unit in [".", "?", " .", "no\n", "a, ", ":", "(", "effusion or\n", "left ", "1. "] {
        let text = format!("Pneumothorax. Clear{}", unit.repeat(99_000 / unit.len()));
        assert_eq!(untold([&text, ""], None).len(), 1, "{unit:?}");
        assert!(kinds(&text, Some(&text)).len() < 3, "{unit:?}");
    }
}

#[test]
fn any_run_of_the_terms_own_words_is_read_into_spans_of_its_text() {
    use rand::{SeedableRng, seq::IndexedRandom};
    let words: Vec<_> = include_str!("../../terms.toml").split(|it: char| !it.is_alphanumeric()).collect();
    let common =
        "no , : . ? and or with the of tip left is not ( ) / - \n é 3 cm effusion tube clear lungs rt".split(' ');
    let (common, mut random) = (Vec::from_iter(common), rand_chacha::ChaCha8Rng::seed_from_u64(1));
    for length in (1..20).cycle().take(20_000) {
        let mut word = |_| *[&words, &common].choose(&mut random).unwrap().choose(&mut random).unwrap();
        let text = (0..length).map(&mut word).collect::<Vec<_>>().join(" ");
        for said in language::read(&text) {
            assert!(text[said.sentence].contains(&text[said.span]), "{text}");
        }
        let _ = (kinds(&text, Some(&text)), untold([&text, ""], None), standing_items([&text, ""], ""));
    }
}
