use language::{compares, reassures, sentences};

#[test]
fn sentences_end_at_their_marks_and_at_line_breaks() {
    let text = "1. A 1.5 cm nodule, e.g. a granuloma. . Told Dr. A at 3 p.m. today.No edema?\r\nLines: none\n\n2. Größe 12. End";
    let expected = [
        "1. A 1.5 cm nodule, e.g. a granuloma.",
        "Told Dr. A at 3 p.m. today.",
        "No edema?",
        "Lines: none",
        "2. Größe 12.",
        "End",
    ];
    assert_eq!(sentences(text), expected);
    assert!(sentences(" . \n").is_empty());
}

#[test]
fn comparison_is_told_by_whole_words() {
    assert!(compares("Effusion, UNCHANGED."));
    assert!(!compares("Degenerative changes. An unstable fracture, pushing against the lung."));
}

#[test]
fn absence_resolution_and_normality_reassure() {
    for sentence in ["No pneumothorax.", "The effusion has resolved.", "Heart size is normal.", "Edema is not seen."] {
        assert!(reassures(sentence), "{sentence}");
    }
    for sentence in ["There is a nodule.", "Pneumonia is not excluded.", "Partially resolved edema.", "Abnormal hilum."]
    {
        assert!(!reassures(sentence), "{sentence}");
    }
}
