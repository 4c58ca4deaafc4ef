use scoring::tokens;

#[test]
fn tokens_ignore_case_punctuation_and_list_numbers() {
    let cleaned = "leftsided effusion 15 cm . no edema .";
    assert_eq!(tokens("1. Left-sided effusion (1.5 cm).\n2. No edema").join(" "), cleaned);
    assert_eq!(tokens(cleaned).join(" "), cleaned);
}
