use super::*;

#[tokio::test]
async fn deleting_a_patient_leaves_no_trace_but_the_audit_entry() {
    let archive = Scratch::new().await;
    let doomed = archive.add(&person("7", "Vanishing^Alma"), "a").await;
    let merged = archive.add(&person("8", "Vanishing^Alias"), "b").await;
    let kept = archive.add(&person("9", "Specimen^Boris"), "c").await;
    archive.file(&person("7", ""), study("shares a picture"), "pixels of c").await;
    archive.merge_patients(merged.patient, doomed.patient, READER).await.unwrap();
    for study in [doomed.id, merged.id] {
        archive.sign(study, "Vanishing findings.", Stage::Final).await;
        archive.add_addendum(study, "Vanishing addendum.", READER).await.unwrap();
    }
    let [a, b, c] = ["a", "b", "c"].map(|uid| FileHash::of(format!("pixels of {uid}").as_bytes()));
    archive.store().cache(&a, "features", b"Vanishing features");
    let add_results = async |text: &str| {
        for key in [OF_ONE.of([&a], "m"), OF_TWO.of([&a, &b], "m"), OF_TWO.of([&c, &b], "m")] {
            archive.add_result(key, &text.to_owned()).await.unwrap();
        }
    };
    add_results("Vanishing verdict").await;

    let (in_use, folder) = (archive.store().scratch_folder().unwrap(), archive.folder());
    std::fs::create_dir(folder.join("incoming/killed")).unwrap();
    for left in ["incoming/killed/1.dcm", "incoming/killed.lock", "incoming/.tmpOld", "damaged-20240101.sqlite3-wal"] {
        std::fs::write(folder.join(left), "Vanishing").unwrap();
    }

    archive.delete_patient(doomed.patient, &[], READER).await.unwrap();
    assert!(in_use.path().exists());
    drop(in_use);
    archive.store().cache(&b, "features", b"Vanishing features that came late");
    add_results("Vanishing and late").await;

    assert_eq!(archive.search(words("")).await, [kept.details.uid]);
    assert_eq!(files_under(&archive.folder().join("images")), [archive.store().path(&c)]);
    let entry = archive.audit_log(&Default::default(), 0, 1).await.unwrap().remove(0);
    assert_eq!(
        (entry.action, entry.patient_identifier.as_deref(), &*entry.actor),
        (Action::Deleted, Some("7"), READER)
    );
    for path in files_under(archive.folder()) {
        let text = String::from_utf8_lossy(&std::fs::read(&path).unwrap()).to_lowercase();
        assert!(!text.contains("vanish"), "{path:?}");
    }
}

#[tokio::test]
async fn a_deletion_cut_short_is_finished_at_the_next_start() {
    let archive = Scratch::new().await;
    archive.add(&person("7", ""), "a").await;
    sqlx::query("DELETE FROM patients").execute(&mut archive.raw().await).await.unwrap();
    assert_eq!(files_under(&archive.folder().join("images")).len(), 1);
    Archive::open(archive.folder()).await.unwrap();
    assert!(files_under(&archive.folder().join("images")).is_empty());
}
