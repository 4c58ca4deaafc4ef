//! The archive and the models that the release of format 2 stored, and what it printed of them.
//! `tests/fixtures/make-format-2.ts` says how they were made.

use reading::*;

use super::*;

const FIXTURE: &str = "tests/fixtures/archive-format-2";

fn restored() -> App {
    let app = App::new();
    app.run(0, &["restore", &in_repository(FIXTURE)]);
    // The models name these as folders in the working one.
    for (name, folder) in [("backbone", "tests/fixtures/models-format-1"), ("llama", "tests/parity/references")] {
        durability::copy_folder(&Path::new(&in_repository(folder)).join(name), &app.path(name));
    }
    app
}

/// The path of something recorded that is not printed. Keys and listed objects may be added, and come in any order.
fn missing(recorded: &Value, printed: &Value) -> Option<String> {
    let is_kept = match (recorded, printed) {
        (Value::Object(recorded), Value::Object(printed)) => {
            return recorded.iter().find_map(|(key, value)| {
                let rest = printed.get(key).map_or(Some(String::new()), |printed| missing(value, printed))?;
                Some(format!("/{key}{rest}"))
            });
        }
        (Value::Array(recorded), Value::Array(printed)) if recorded.first().is_some_and(Value::is_object) => {
            let lost = recorded.iter().find(|entry| printed.iter().all(|other| missing(entry, other).is_some()));
            return lost.map(|entry| format!("/{entry}"));
        }
        (Value::Array(recorded), Value::Array(printed)) => {
            recorded.len() == printed.len() && recorded.iter().zip(printed).all(|(a, b)| missing(a, b).is_none())
        }
        _ => match recorded.as_f64().zip(printed.as_f64()) {
            Some((recorded, printed)) => (recorded - printed).abs() < 2e-3,
            None => recorded == "*" || recorded == printed,
        },
    };
    (!is_kept).then(|| format!(" = {recorded}"))
}

#[test]
fn the_commands_of_that_release_still_print_its_keys_and_its_values() {
    let app = restored();
    let recorded = fs::read(in_repository(&format!("{FIXTURE}/expected.json"))).unwrap();
    let recorded: Vec<(String, Value)> = serde_json::from_slice(&recorded).unwrap();
    assert_eq!(recorded.len(), 25);
    for (command, recorded) in recorded {
        let printed = app.json(0, &command.split(' ').collect::<Vec<_>>());
        if let Some(path) = missing(&recorded, &printed) {
            panic!("`{command}` no longer prints {path}\n{printed}");
        }
    }
}

#[tokio::test]
async fn what_only_its_window_stored_is_still_there() {
    let app = restored();
    let station =
        Workstation::open(Options { data_folder: Some(app.path("data")), ..Options::default() }).await.unwrap();
    assert_eq!(station.preferences.settings().await.unwrap().text_size, 110);
    let Habits { keys, macros, models, .. } = station.habits.get().await.unwrap();
    assert_eq!((&*keys["normal"][0], &*macros[0].text, models), ("F9", "A [side] drain.", ModelUse::OnRequest));
    assert!(station.reports.templates().await.unwrap().iter().any(|it| it.findings == "Portable [view]."));
    assert_eq!(station.reports.unsigned_addendum(StudyId(2)).await.unwrap().unwrap().text, "Not yet sig");
    let addenda = station.reports.report(StudyId(1)).await.unwrap().addenda;
    assert_eq!((addenda.len(), &*addenda[0].text), (2, "It is small."));

    let ReportContent { carried, quoted, .. } = station.reports.report(StudyId(3)).await.unwrap().content;
    assert_eq!((&*carried[0].words, carried[0].outcome), ("Left chest drain", CarriedOutcome::Gone));
    let drawn = station.viewer.measurements(quoted[0].image).await.unwrap();
    assert_eq!([&drawn[0].reading, &quoted[0].reading], ["50.0 mm at the detector"; 2]);
    assert_eq!(station.viewer.align(ImageId(1), ImageId(2)).await.unwrap().unwrap().points.len(), 2);

    let hanging = station.viewer.hanging(StudyId(3)).await.unwrap();
    assert_eq!(hanging.merged[0].identity.name.as_deref(), Some("Synthetic^Älma"));
    assert!(hanging.timeline[2].study.details.urgent);
    let confirmed = station.archive().confirmed_verdicts(hanging.patient.id).await.unwrap();
    assert_eq!((&*confirmed[0].finding, confirmed[0].verdict), ("effusion", Verdict::Improved));
}
