use std::fs;

use super::*;

#[tokio::test]
async fn a_restored_backup_is_the_same_archive() {
    let archive = Scratch::new().await;
    let study = archive.add(&person("7", "Sample^Alma"), "a").await;
    archive.sign(study.id, "Clear.", Stage::Final).await;
    fs::create_dir(archive.models_folder().unwrap().join("ward")).unwrap();
    fs::write(archive.models_folder().unwrap().join("ward/config.json"), "{}").unwrap();
    fs::write(archive.folder().join("terms.toml"), "").unwrap();
    let (backup, new) = (archive.root.path().join("back up?"), archive.root.path().join("new"));

    assert_eq!(
        archive.back_up(&backup, READER, |_, _| ()).await.unwrap(),
        Copied { files: 1, damaged: 0, unaudited: false }
    );
    let listing = files_under(&backup);
    restore(&backup, &new, |_, _| ()).await.unwrap();
    assert_eq!(files_under(&backup), listing);

    let restored = Archive::open(&new).await.unwrap();
    assert_eq!(restored.studies_of(study.patient).await.unwrap(), archive.studies_of(study.patient).await.unwrap());
    assert_eq!(restored.report(study.id).await.unwrap(), archive.report(study.id).await.unwrap());
    assert!(restored.check(|_, _| ()).await.unwrap().is_sound());
    assert!(new.join("models/ward/config.json").exists() && new.join("terms.toml").exists());

    assert!(matches!(restore(&backup, archive.folder(), |_, _| ()).await, Err(Error::Occupied(_))));
    assert!(matches!(restore(archive.root.path(), &new, |_, _| ()).await, Err(Error::NotABackup(_))));
}

#[tokio::test]
async fn the_doctor_finds_damaged_files_and_importing_again_mends_them() {
    let archive = Scratch::new().await;
    let alma = person("7", "");
    for uid in ["changed", "missing", "sound"] {
        archive.add(&alma, uid).await;
    }
    let path = |uid: &str| archive.store().path(&FileHash::of(format!("pixels of {uid}").as_bytes()));
    fs::write(path("changed"), "pixels of chAnged").unwrap();
    fs::remove_file(path("missing")).unwrap();

    let mut damaged: Vec<_> =
        archive.check(|_, _| ()).await.unwrap().damaged.into_iter().flat_map(|it| it.studies).collect();
    damaged.sort();
    assert_eq!(damaged, ["changed", "missing"]);
    let copied = archive.back_up(&archive.root.path().join("backup"), READER, |_, _| ()).await.unwrap();
    assert_eq!(copied, Copied { files: 1, damaged: 2, unaudited: false });

    for uid in damaged {
        assert!(matches!(archive.file(&alma, study(&uid), &format!("pixels of {uid}")).await, Filed::Redescribed(_)));
    }
    assert!(archive.check(|_, _| ()).await.unwrap().is_sound());
}

#[tokio::test]
async fn the_doctor_finds_a_row_without_its_parent() {
    let archive = Scratch::new().await;
    archive.add(&person("7", ""), "a").await;
    sqlx::query("PRAGMA foreign_keys = off; DELETE FROM patients").execute(&mut archive.raw().await).await.unwrap();
    assert!(archive.check(|_, _| ()).await.unwrap().database[0].contains("patients"));
}

#[tokio::test]
async fn a_damaged_cache_entry_is_a_miss() {
    let archive = Scratch::new().await;
    archive.add(&person("7", ""), "a").await;
    let file = FileHash::of(b"pixels of a");
    archive.store().cache(&file, "features", b"0123456789");
    assert_eq!(archive.store().cached(&file, "features").unwrap(), b"0123456789");
    assert_eq!(archive.store().cached(&file, "other features"), None);
    fs::write(&files_under(&archive.folder().join("cache"))[0], [0; 42]).unwrap();
    assert_eq!(archive.store().cached(&file, "features"), None);
}

#[tokio::test]
async fn a_cache_entry_is_made_once_however_many_ask_and_a_failure_is_not_kept() {
    let archive = Scratch::new().await;
    archive.add(&person("7", ""), "a").await;
    let (store, file) = (archive.store(), FileHash::of(b"pixels of a"));
    assert_eq!(store.cached_or(&file, "alignment", || Err("failed")), Err("failed"));
    let (start, made) = (std::sync::Barrier::new(8), std::sync::Mutex::new(0));
    let ask = || {
        start.wait();
        let make = || {
            *made.lock().unwrap() += 1;
            Ok::<_, ()>(vec![7; 1 << 20])
        };
        assert_eq!(store.cached_or(&file, "alignment", make), Ok(vec![7; 1 << 20]));
    };
    std::thread::scope(|threads| (0..8).for_each(|_| drop(threads.spawn(ask))));
    assert_eq!(*made.lock().unwrap(), 1);
}

#[tokio::test]
async fn a_newer_format_is_refused_untouched() {
    let archive = Scratch::new().await;
    let mut raw = archive.raw().await;
    let future = "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time)
                  VALUES (9999, 'from the future', true, x'00', 0)";
    sqlx::query(future).execute(&mut raw).await.unwrap();
    raw.close().await.unwrap();
    archive.close().await;
    let database = archive.folder().join("archive.sqlite3");
    let before = fs::read(&database).unwrap();

    assert!(matches!(Archive::open(archive.folder()).await, Err(Error::NewerFormat(_))));
    let elsewhere = archive.root.path().join("new");
    assert!(matches!(restore(archive.folder(), &elsewhere, |_, _| ()).await, Err(Error::NewerFormat(_))));
    assert!(fs::read(&database).unwrap() == before);
}

#[tokio::test]
async fn a_damaged_database_is_called_so_and_left_as_it_is() {
    let archive = Scratch::new().await;
    // Connections that close at the same moment may each leave the log to the other, and it would mend the damage.
    sqlx::query("PRAGMA wal_checkpoint(TRUNCATE)").execute(&mut archive.raw().await).await.unwrap();
    archive.close().await;
    let database = archive.folder().join("archive.sqlite3");
    let sound = fs::read(&database).unwrap();
    for damaged in [b"not a database".repeat(1000), sound[..sound.len() / 2].to_vec()] {
        fs::write(&database, &damaged).unwrap();
        let refusal = Archive::open(archive.folder()).await.err();
        assert!(matches!(refusal, Some(Error::Damaged)), "{refusal:?}");
        assert!(fs::read(&database).unwrap() == damaged);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn several_can_create_one_archive_at_once() {
    let root = TempDir::new().unwrap();
    let openings = [(); 6].map(|()| {
        let folder = root.path().to_owned();
        tokio::spawn(async move { Archive::open(&folder).await })
    });
    for opening in openings {
        assert_eq!(opening.await.unwrap().unwrap().count_studies().await.unwrap(), (0, 0));
    }
}

#[cfg(unix)]
#[tokio::test]
async fn only_the_owner_can_read_the_data_folder() {
    use std::os::unix::fs::PermissionsExt;

    let archive = Scratch::new().await;
    archive.add(&person("7", ""), "a").await;
    archive.store().cache(&FileHash::of(b"pixels of a"), "features", b"0");
    let backup = archive.root.path().join("backup");
    fs::create_dir(&backup).unwrap();
    fs::set_permissions(&backup, PermissionsExt::from_mode(0o755)).unwrap();
    archive.back_up(&backup, READER, |_, _| ()).await.unwrap();

    for file in files_under(archive.root.path()) {
        for path in file.ancestors().take_while(|&path| path != archive.root.path()) {
            assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o077, 0, "{path:?}");
        }
    }
}

#[tokio::test]
async fn what_another_process_has_imported_is_not_taken_for_damage() {
    let archive = Scratch::new().await;
    let other = Archive::open(archive.folder()).await.unwrap();
    for number in 0..40 {
        other.worklist(&words("sample")).await.unwrap();
        archive.add(&person(&number.to_string(), "Sample"), &number.to_string()).await;
        assert_eq!(other.check(|_, _| ()).await.unwrap().database, [""; 0], "{number}");
    }
}
