use super::*;

fn dated(uid: &str, date: &str) -> StudyDetails {
    StudyDetails { date: date.parse().ok(), ..study(uid) }
}

#[tokio::test]
async fn urgent_studies_come_first_then_unread_ones() {
    let archive = Scratch::new().await;
    let alma = person("7", "");
    let done = archive.add_study(&alma, StudyDetails { urgent: true, ..dated("done", "2024-06-01") }).await;
    let begun = archive.add_study(&alma, dated("begun", "2024-05-01")).await;
    let newer = archive.add_study(&alma, dated("newer", "2024-04-01")).await;
    archive.add_study(&alma, dated("older", "2024-03-01")).await;
    archive.add(&alma, "undated").await;
    let marked = archive.add_study(&alma, dated("marked", "2020-01-01")).await;
    archive.sign(done.id, "Clear.", Stage::Final).await;
    archive.save_report(begun.id, 0, &content("Cle")).await.unwrap();
    archive.set_urgent(marked.id, true).await.unwrap();

    assert_eq!(archive.search(words("")).await, ["marked", "newer", "older", "undated", "begun", "done"]);
    assert_eq!(archive.first_unread(None).await.unwrap(), Some(marked.id));
    assert_eq!(archive.first_unread(Some(marked.id)).await.unwrap(), Some(newer.id));
    assert_eq!(archive.count_studies().await.unwrap(), (6, 4));

    let statuses = vec![Status::Draft, Status::Final];
    assert_eq!(archive.search(WorklistQuery { statuses, ..words("") }).await, ["begun", "done"]);
    let (from, to) = ("2024-04-01".parse().ok(), "2024-05-01".parse().ok());
    assert_eq!(archive.search(WorklistQuery { from, to, ..words("") }).await, ["newer", "begun"]);
    for (offset, more) in [(3, true), (4, false)] {
        let page = archive.worklist(&WorklistQuery { offset, limit: Some(2), ..words("") }).await.unwrap();
        assert_eq!((page.rows.len(), page.more), (2, more));
    }
}

#[tokio::test]
async fn a_search_finds_names_ids_and_accessions_as_people_type_them() {
    let archive = Scratch::new().await;
    archive
        .add_study(&person("100200", "Müller^Jan"), StudyDetails { accession: Some("ACC-77".into()), ..study("a") })
        .await;
    archive.add(&person("50%_1", "O'Sample^Alma=見本^蛍"), "b").await;
    for search in ["muller", " MÜLLER, j ", "jan mu\u{308}ller", "0020", "acc-77", "１００２００"] {
        assert_eq!(archive.search(words(search)).await, ["a"], "{search}");
    }
    for search in ["o'sample", "%", "_", "見本"] {
        assert_eq!(archive.search(words(search)).await, ["b"], "{search}");
    }
    for search in ["muller alma", "') OR 1=1 --", &"x ".repeat(5000)] {
        assert!(archive.search(words(search)).await.is_empty(), "{search}");
    }
}

#[tokio::test]
async fn the_index_finds_what_reading_every_row_would_and_in_the_same_order() {
    use rand::prelude::*;
    let (archive, mut random) = (Scratch::new().await, StdRng::seed_from_u64(1));
    let word = |random: &mut StdRng, most| -> String {
        (0..random.random_range(1..=most)).map(|_| "abc01\"*王".chars().choose(random).unwrap()).collect()
    };
    let days = ["1849-01-01", "2024-01-01", "2024-01-02", "2024-06-30", "9999-12-31", ""];
    for number in 0..120 {
        let details = StudyDetails {
            time: ["00:00:00", "09:30:01", "09:30:02", "23:59:59", ""].choose(&mut random).unwrap().parse().ok(),
            accession: Some(word(&mut random, 5)).filter(|_| random.random()),
            urgent: random.random_bool(0.2),
            ..dated(&number.to_string(), days.choose(&mut random).unwrap())
        };
        let name = format!("{}^{}", word(&mut random, 6), word(&mut random, 2));
        let study = archive.add_study(&person(&number.to_string(), &name), details).await;
        match random.random_range(0..6) {
            0 => archive.sign(study.id, "Clear.", Stage::Final).await,
            1 => archive.sign(study.id, "Clear.", Stage::Preliminary).await,
            2 => archive.delete_patient(study.patient, &[], READER).await.unwrap(),
            _ => {}
        }
    }
    let all = archive.worklist(&WorklistQuery { limit: Some(1000), ..words("") }).await.unwrap().rows;
    let mut matches = 0;
    for _ in 0..400 {
        let search: Vec<_> = (0..random.random_range(0..3)).map(|_| word(&mut random, 3)).collect();
        let [from, to] =
            [(); 2].map(|()| days.choose(&mut random).unwrap().parse().ok().filter(|_| random.random_bool(0.3)));
        let statuses =
            [Status::Unread, Status::Preliminary, Status::Final].into_iter().filter(|_| random.random_bool(0.2));
        let query = WorklistQuery {
            search: search.join(" "),
            statuses: statuses.collect(),
            from,
            to,
            offset: 1,
            limit: Some(20),
        };
        let fitting = all.iter().filter(|WorklistRow { study, patient: Patient { identity, .. } }| {
            let texts = [&identity.name, &identity.identifier, &study.details.accession];
            search.iter().all(|word| texts.iter().any(|text| text.as_ref().is_some_and(|text| text.contains(word))))
                && (query.statuses.is_empty() || query.statuses.contains(&study.status))
                && from.is_none_or(|from| study.details.date.is_some_and(|date| date >= from))
                && to.is_none_or(|to| study.details.date.is_some_and(|date| date <= to))
        });
        let expected: Vec<_> = fitting.skip(1).take(20).map(|row| row.study.details.uid.clone()).collect();
        matches += expected.len();
        assert_eq!(archive.search(query.clone()).await, expected, "{query:?}");
    }
    assert!(matches > 1000, "{matches}");
}

#[tokio::test]
async fn a_deleted_patients_name_leaves_the_index() {
    let archive = Scratch::new().await;
    archive.add(&person("8", "Staying"), "b").await;
    let study = archive.add(&person("7", "見本蛍"), "a").await;
    archive.sign(study.id, "Clear.", Stage::Final).await;
    let is_held = || {
        let bytes = files_under(archive.folder()).into_iter().filter(|file| !file.ends_with("archive.sqlite3-shm"));
        bytes.map(|file| std::fs::read(file).unwrap()).any(|bytes| String::from_utf8_lossy(&bytes).contains("本蛍"))
    };
    archive.delete_patient(study.patient, &[], READER).await.unwrap();
    archive.close().await;
    assert!(!is_held());
}
