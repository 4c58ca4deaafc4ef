use super::*;

#[test]
fn a_report_is_checked_signed_and_then_only_added_to() {
    let app = App::new();
    app.import_set("ward", 1);
    assert!(app.error(1, &["report", "sign", "ward-0", "--acknowledge"]).contains("empty"));

    let sides = ["--findings", "- Left effusion.", "--impression", "Right effusion."];
    let refusal = app.error(1, &[&["report", "sign", "ward-0"][..], &sides].concat());
    assert!(refusal.contains("on the left in the findings") && refusal.contains("--acknowledge"), "{refusal}");
    let saved = app.json(0, &["report", "show", "ward-0"]);
    assert_eq!(
        [&saved["status"], &saved["findings"], &saved["checks"][0]["kind"]],
        ["draft", sides[1], "side_conflict"]
    );
    assert_eq!(app.json(0, &["report", "sign", "ward-0", "--preliminary", "--acknowledge"])["status"], "preliminary");

    let corrected = ["report", "sign", "ward-0", "--impression", "Left effusion.", "--reader", "Reader Two"];
    assert!(app.error(1, &corrected).contains("The preliminary report said \"Right effusion\""));
    let signed = app.json(0, &[&corrected[..], &["--critical-told", "Ward 4"]].concat());
    assert_eq!(
        [&signed["status"], &signed["signed"][0]["author"], &signed["signed"][1]["author"]],
        ["final", "reader1", "Reader Two"]
    );
    for change in ["edit", "sign"] {
        assert!(app.error(1, &["report", change, "ward-0", "--findings", "Other."]).contains("addendum"));
    }
    assert_eq!(app.json(0, &["report", "addendum", "ward-0", "It is small."])["status"], "addended");
    let exported = app.text(&["report", "export", "ward-0"]);
    for part in ["IMPRESSION\nLeft effusion.", "ADDENDUM by reader1", "It is small.", "not a medical device"] {
        assert!(exported.contains(part), "{part} in {exported}");
    }
}

#[test]
fn a_contradiction_stops_a_signature_and_so_do_an_empty_impression_and_an_untold_addendum() {
    let app = App::new();
    app.import_set("ward", 1);
    let text = ["--findings", "No pneumothorax.", "--impression", "Large right tension pneumothorax."];
    let refusal = app.error(1, &[&["report", "sign", "ward-0"][..], &text].concat());
    assert!(refusal.contains("both affirmed and denied") && refusal.contains("who was told"), "{refusal}");

    let refusal = app.error(1, &["report", "sign", "ward-0", "--impression", ""]);
    assert!(refusal.contains("The impression is empty") && refusal.contains("--acknowledge"), "{refusal}");
    assert_eq!(app.json(0, &["report", "sign", "ward-0", "--acknowledge"])["status"], "final");

    let addendum = ["report", "addendum", "ward-0", "Right pneumothorax."];
    assert!(app.error(1, &addendum).contains("--critical-told"));
    assert_eq!(app.json(0, &["report", "show", "ward-0"])["status"], "final");
    assert_eq!(app.json(0, &[&addendum[..], &["--acknowledge"]].concat())["status"], "addended");
    let added = app.text(&[&addendum[..], &["--critical-told", "Ward 4"]].concat());
    assert!(added.contains("Critical result told to Ward 4"), "{added}");
}

#[test]
fn a_misspelt_critical_finding_stops_the_signature() {
    let app = App::new();
    app.import_set("ward", 1);
    let sign = ["report", "sign", "ward-0", "--findings", "Pnuemothorax on the right.", "--impression", "See above."];
    let refusal = app.error(1, &sign);
    assert!(refusal.contains("slip for \"Pneumothorax\"") && refusal.contains("is a critical finding"), "{refusal}");
}

#[test]
#[cfg(unix)]
fn key_images_are_chosen_by_their_numbers() {
    let app = App::new();
    let study = app.import_film("film.dcm", &[]);
    let printed = |choice: &[&str]| {
        app.run(0, &[&["report", "edit", &study, "--key-images"], choice].concat());
        app.export(&study, "pdf", "report.pdf");
        app.pdf_text("report.pdf").matches("KEY IMAGE").count()
    };
    let image = app.json(0, &["images", &study])[0]["image"].to_string();
    assert_eq!([printed(&[]), printed(&[&image])], [0, 1]);
    assert!(app.error(1, &["report", "edit", &study, "--key-images", "99"]).contains("Image 99"));
}

#[test]
fn signed_and_imported_reports_are_found_by_their_words() {
    let app = App::new();
    app.write_set("ward", 2);
    let table = "patient_id,study_id,image,study_date,findings\n\
                 7,first,0.png,2024-01-01,A chest drain ends at the apex.\n7,second,1.png,2024-02-01,\n";
    fs::write(app.path("ward/studies.csv"), table).unwrap();
    app.run(0, &["import", "ward"]);
    app.sign("second", "The drain has left the chest.", &[]);

    let found = app.json(0, &["report", "search", "chest", "drains"]);
    assert_eq!([0, 1].map(|row| &found["reports"][row]["study"]), ["second", "first"]);
    assert_eq!(app.json(0, &["report", "search", "drain", "--limit", "1"])["more"], true);
    let phrase = app.text(&["report", "search", "chest drain"]);
    assert!(phrase.contains("2024-01-01") && phrase.contains("A *chest drain* ends") && !phrase.contains("second"));
    assert_eq!(app.json(0, &["audit"])[0]["action"], "searched_reports");
    assert!(app.error(1, &["report", "search", &"drain ".repeat(99)]).contains("fewer words"));
}
