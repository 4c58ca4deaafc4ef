use dicom_dictionary_std::tags;
use reading::*;

use crate::desk::*;
use crate::report::write;

async fn as_reader(desk: &Desk, name: &str) -> Workstation {
    let options = Options { data_folder: Some(desk.path("data")), reader: Some(name.into()), device: None };
    Workstation::open(options).await.unwrap()
}

#[tokio::test]
async fn macros_are_one_readers_and_travel_in_a_file() {
    let desk = Desk::new().await;
    let macros = vec![Macro { name: "drän".into(), text: "A [side] drain.".into() }];
    desk.habits.save(&Habits { macros: macros.clone(), ..Habits::default() }).await.unwrap();
    desk.habits.export_macros(&desk.path("macros.json")).await.unwrap();
    let other = as_reader(&desk, "Reader Two").await;
    assert_eq!(other.habits.get().await.unwrap().macros, []);

    let text = std::fs::read_to_string(desk.path("macros.json")).unwrap();
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let wide: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [text.as_bytes(), marked.as_bytes(), &wide] {
        other.habits.import_macros(&desk.write("copy.json", saved)).await.unwrap();
        assert_eq!(other.habits.get().await.unwrap().macros, macros);
    }
    let latin: Vec<_> = text.chars().map(|letter| letter as u8).collect();
    for (saved, cause) in [
        (text.replace("drain", "tube").into_bytes(), "Two macros"),
        (latin, "UTF-8"),
        (b"{}".to_vec(), "no macros"),
        (vec![b' '; 3_000_000], "2 MB"),
    ] {
        let refusal = other.habits.import_macros(&desk.write("copy.json", saved)).await.unwrap_err().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
    assert_eq!(other.habits.get().await.unwrap().macros, macros);
}

#[tokio::test]
async fn a_patients_unread_films_are_listed_together_and_read_oldest_first() {
    let desk = Desk::new().await;
    let mut studies = Vec::new();
    for (number, patient) in (1..).zip(["a", "b", "a", "c", "b", "a", "c"]) {
        let film = Film::new(&format!("1.{number}"), &format!("2024050{number}")).with(tags::PATIENT_ID, patient);
        studies.push(desk.add(film.showing(&speck(number))).await);
    }
    let number = |study: StudyId| studies.iter().position(|&it| it == study).unwrap() + 1;
    let listed = async |station: &Workstation, offset, limit| {
        let query = WorklistQuery { offset, limit: Some(limit), ..WorklistQuery::default() };
        station.patients.worklist(&query).await.unwrap().rows.iter().map(|row| number(row.study.id)).collect::<Vec<_>>()
    };
    let next = async |after: Option<usize>| {
        desk.patients.next_unread(after.map(|it| studies[it - 1])).await.unwrap().map(number)
    };
    assert_eq!(listed(&desk, 0, 100).await, [4, 7, 1, 3, 6, 2, 5]);
    assert_eq!([listed(&desk, 0, 2).await, listed(&desk, 2, 9).await], [vec![4, 7, 1, 3, 6], vec![2, 5]]);
    assert_eq!([next(None).await, next(Some(1)).await], [Some(4), Some(3)]);

    write(&desk, studies[1], "Begun", "").await;
    desk.patients.set_urgent(studies[5], true).await.unwrap();
    assert_eq!(listed(&desk, 0, 100).await, [2, 6, 4, 7, 5, 1, 3]);
    assert_eq!(listed(&as_reader(&desk, "Reader Two").await, 0, 100).await, [6, 4, 7, 5, 1, 3, 2]);
    assert_eq!([next(Some(2)).await, next(Some(6)).await], [Some(6), Some(1)]);
}
