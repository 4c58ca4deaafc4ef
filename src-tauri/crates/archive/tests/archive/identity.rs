use super::*;

#[tokio::test]
async fn a_patient_is_an_id_within_an_issuer() {
    let archive = Scratch::new().await;
    let north = Identity { issuer: "NORTH".into(), ..person("7", "Sample^Alma") };
    let first = archive.add(&north, "a").await;
    let respelled = archive.add(&Identity { name: Some("SAMPLE, ALMA^^".into()), ..north.clone() }, "b").await;
    let south = archive.add(&Identity { issuer: "SOUTH".into(), ..north }, "c").await;
    assert_eq!(first.patient, respelled.patient);
    assert_ne!(first.patient, south.patient);
    assert!(!archive.patient(south.patient).await.unwrap().conflicted);
}

#[tokio::test]
async fn files_with_no_id_are_never_pooled() {
    let archive = Scratch::new().await;
    let nobody = person("", "Sample^Alma");
    let (one, other) = (archive.add(&nobody, "a").await, archive.add(&nobody, "b").await);
    assert_ne!(one.patient, other.patient);
    assert!(matches!(archive.file(&nobody, study("a"), "pixels of a").await, Filed::Redescribed(_)));
}

#[tokio::test]
async fn another_name_or_birth_date_is_flagged_and_kept_apart() {
    let archive = Scratch::new().await;
    let alma = Identity { birth_date: "1959-03-12".parse().ok(), ..person("7", "Sample^Alma") };
    let first = archive.add(&alma, "a").await;
    let renamed = Identity { name: Some("Specimen^Boris".into()), ..alma.clone() };
    let reborn = Identity { birth_date: "1959-12-03".parse().ok(), ..alma.clone() };
    for (identity, uid) in [(renamed, "b"), (reborn, "c")] {
        assert!(matches!(archive.file(&identity, study(uid), uid).await, Filed::Added { conflict: true, .. }));
    }
    let patient = archive.patient(first.patient).await.unwrap();
    assert!(patient.conflicted);
    assert_eq!(archive.conflicting_patients(&patient).await.unwrap().len(), 2);
    assert_eq!(archive.add(&alma, "d").await.patient, first.patient);

    let could_be_any = archive.add(&person("7", ""), "e").await;
    assert_eq!(archive.uids_of(could_be_any.patient).await, ["e"]);
}

#[tokio::test]
async fn a_nameless_patient_takes_the_first_name_and_no_second() {
    let archive = Scratch::new().await;
    let nameless = archive.add(&person("7", ""), "a").await;
    assert_eq!(archive.add(&person("7", "Sample^Alma"), "b").await.patient, nameless.patient);
    assert_ne!(archive.add(&person("7", "Specimen^Boris"), "c").await.patient, nameless.patient);
    assert_eq!(archive.search(words("alma")).await, ["b", "a"]);
    assert!(matches!(archive.file(&person("7", ""), study("a"), "pixels of a").await, Filed::Redescribed(_)));
}

#[tokio::test]
async fn merges_chain_take_later_imports_and_can_be_undone() {
    let archive = Scratch::new().await;
    let [maiden, married, other_site] =
        [person("7", "Sample^Alma"), person("7", "Specimen^Alma"), person("9", "Dummy^A")];
    let a = archive.add(&maiden, "a").await.patient;
    let b = archive.add(&married, "b").await.patient;
    let c = archive.add(&other_site, "c").await.patient;

    archive.merge_patients(a, b, READER).await.unwrap();
    assert!(!archive.patient(b).await.unwrap().conflicted);
    archive.merge_patients(b, c, READER).await.unwrap();
    assert_eq!(archive.add(&maiden, "later").await.patient, c);
    assert_eq!(archive.search(words("dummy")).await.len(), 4);
    assert!(matches!(archive.merge_patients(c, a, READER).await, Err(Error::NotFound(_))), "a circle of merges");
    assert!(matches!(archive.merge_patients(c, c, READER).await, Err(Error::SamePatient)));

    archive.unmerge_patient(b, READER).await.unwrap();
    assert_eq!(archive.uids_of(b).await, ["a", "b", "later"]);
    archive.unmerge_patient(a, READER).await.unwrap();
    assert_eq!(archive.uids_of(a).await, ["a", "later"]);
    assert_eq!(archive.search(words("dummy")).await, ["c"]);
    assert!(archive.patient(b).await.unwrap().conflicted);
    assert!(matches!(archive.unmerge_patient(a, READER).await, Err(Error::NotMerged)));
}

#[tokio::test]
async fn a_described_study_keeps_its_first_picture() {
    let archive = Scratch::new().await;
    archive.add(&person("7", ""), "a").await;
    assert_eq!(archive.file(&person("7", ""), study("a"), "other pixels").await, Filed::StudyTaken);
    assert_eq!(files_under(&archive.folder().join("images")).len(), 1);
    assert!(files_under(&archive.folder().join("incoming")).is_empty());
}

#[tokio::test]
async fn a_patient_of_an_earlier_release_is_still_known_by_name() {
    let archive = Scratch::new().await;
    let first = archive.add(&person("7", "Sample^ÄLMA"), "a").await;
    sqlx::query("UPDATE patients SET name_key = NULL").execute(&mut archive.raw().await).await.unwrap();
    let archive = Scratch { archive: Archive::open(archive.folder()).await.unwrap(), root: archive.root };
    assert_ne!(archive.add(&person("7", "Sample^Berta"), "b").await.patient, first.patient);
    assert_eq!(archive.add(&person("7", "sample, älma"), "c").await.patient, first.patient);
}

#[tokio::test]
async fn a_sex_that_was_not_told_gives_way_to_one_that_is() {
    let archive = Scratch::new().await;
    let mut patients = Vec::new();
    for sex in ["O", "F", "M"] {
        patients.push(archive.add(&Identity { sex: Some(sex.into()), ..person("7", "Sample") }, sex).await.patient.0);
    }
    assert_eq!(patients, [1, 1, 2]);
}
