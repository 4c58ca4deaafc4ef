use std::collections::BTreeMap;

use dataset::{DataSet, Split};
use language::{is_known_word, misspellings};
use rand::{Rng, SeedableRng};

use crate::outside_data::outside_data;
use crate::{mistakes, untold};

fn corrections(text: &str) -> Vec<String> {
    misspellings(text).into_iter().map(|slip| slip.correction).collect()
}

#[test]
fn a_slip_is_given_the_word_that_was_meant_in_its_own_case() {
    assert_eq!(corrections("Pnuemothorax on the rihgt. Small efusion."), ["Pneumothorax", "right", "effusion"]);
    assert_eq!(corrections("LARGE PNUEMOTORAX. Left Pnemothorax"), ["PNEUMOTHORAX", "Pneumothorax"]);
    assert_eq!(corrections("There is nopneumothorax, é 王 leftt."), ["no pneumothorax", "left"]);
    let [ordinary] = &misspellings("Discussed by telephoen.")[..] else { panic!() };
    assert_eq!((&*ordinary.correction, ordinary.is_term, ordinary.span.clone()), ("telephone", false, 13..22));
}

#[test]
fn sound_words_names_shorthand_and_other_languages_are_left_alone() {
    for text in [
        "Retrocardiac and peribronchovascular opacities. Bibasilar subsegmental atelectasis. Hyperlucent hemithoraces.",
        "Oedema, haemorrhage and a tumour are visualised at the centre, of normal calibre, near a tunnelled line.",
        "Edema, hemorrhage and a goiter are visualized, centered and of normal caliber. The etiology is unclear.",
        "Told Dr. Rigt and Nurse Lefty Okonkwo. LVAD, ORIF, CTPA, T12, 4cm. The patient's pseudochylothorax isn't new.",
        "Kein Nachweis eines Pneumothorax. Herz normal gross, keine Stauung, keine Infiltrate, kein Erguss beidseits.",
    ] {
        assert_eq!(corrections(text), [""; 0], "{text}");
    }
    assert!(is_known_word("Costophrenic") && is_known_word("TABLE") && !is_known_word("Okonkwo"));
}

#[test]
fn the_checks_read_a_misspelt_term_as_what_was_meant() {
    let [critical] = &untold(["Pnuemothorax on the right.", ""], None)[..] else { panic!() };
    assert_eq!(critical.sentence, "Pnuemothorax on the right.");
    assert_eq!(untold(["No pnuemothorax.", "The pneumothorax has resovled."], None), []);
    assert_eq!(mistakes(["Small lfet effusion.", "Small right efusion."], None).len(), 1);
    assert_eq!(mistakes(["The heart is normal.", ""], Some(["Large left efusion.", ""])).len(), 1);
}

#[test]
fn a_critical_word_is_read_through_any_one_slip_of_a_key() {
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    for word in ["pneumothorax", "pneumomediastinum", "pneumoperitoneum"].into_iter().cycle().take(600) {
        let mut letters = word.as_bytes().to_vec();
        let (at, key) = (random.random_range(1..letters.len()), random.random_range(b'a'..=b'z'));
        match random.random_range(0..4) {
            0 => letters.swap(at - 1, at),
            1 => letters[at] = key,
            2 => letters.insert(at, key),
            _ => drop(letters.remove(at)),
        }
        let text = format!("There is a new {}.", String::from_utf8(letters).unwrap());
        assert_eq!(untold([&text, ""], None).len(), 1, "{text}");
    }
}

/// Prints the figures of docs/reports.md, and every word that is marked.
#[test]
#[ignore = "needs outside data"]
fn few_real_reports_are_questioned_for_their_spelling_in_outside_data() {
    let set = DataSet::open(&outside_data("data/iu-xray")).unwrap();
    for is_train in [true, false] {
        let (mut reports, mut marked, mut questioned, mut words) = (0, 0, 0, BTreeMap::<_, u32>::new());
        for study in set.studies.iter().filter(|study| (study.split == Split::Train) == is_train) {
            let slips = misspellings(&format!("{}\n\n{}", study.findings, study.impression));
            reports += 1;
            marked += u32::from(!slips.is_empty());
            questioned += u32::from(slips.iter().any(|slip| slip.is_term));
            slips.into_iter().for_each(|it| *words.entry((it.word, it.correction, it.is_term)).or_default() += 1);
        }
        println!("train: {is_train}. Of {reports} reports, {marked} are marked and {questioned} questioned: {words:?}");
        assert!(marked * 100 < reports);
    }
}
