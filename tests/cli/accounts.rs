use serde_json::json;

use super::*;

fn own_account(app: &App) -> String {
    app.json(0, &["readers"])["own"]["account"].as_str().unwrap().to_owned()
}

#[test]
fn a_trainee_becomes_no_attending_by_a_name_a_flag_or_a_variable() {
    let app = App::new();
    app.import_set("ward", 1);
    let account = own_account(&app);
    let attending = ["readers", "--account", "second", "--name", "Reader Two", "--role", "attending"];
    assert!(app.error(1, &attending).contains("Give it a role first"));
    app.run(0, &["readers", "--name", "Reader One", "--role", "trainee"]);
    app.run(0, &attending);

    for change in [["--role", "attending"], ["--name", "Reader Three"]] {
        assert!(app.error(1, &[&["readers"][..], &change].concat()).contains("Only an attending"));
    }
    let sign = ["report", "sign", "ward-0", "--findings", "Clear lungs.", "--acknowledge", "--reader", "Reader Two"];
    let refusal =
        expect(1, app.command(&sign).env("USER", "second").env("USERNAME", "second").env("LOGNAME", "second"));
    assert!(String::from_utf8_lossy(&refusal.stderr).contains("Sign as preliminary"));
    let signed = &app.json(0, &[&sign[..], &["--preliminary"]].concat())["signed"][0];
    assert_eq!([&signed["author"], &signed["account"]], [&json!("Reader Two"), &json!(account)]);

    fs::write(app.path("data/archive.sqlite3"), "").unwrap();
    app.run(0, &["rebuild"]);
    assert_eq!(app.json(0, &["readers"])["is_trainee"], true);
    let log = app.json(0, &["audit", "--by", &account]);
    let changes = log.as_array().unwrap().iter().filter(|entry| entry["action"] == "changed_account");
    assert_eq!(
        changes.map(|entry| entry["detail"].as_str().unwrap()).collect::<Vec<_>>(),
        [
            "second from second (no role) to Reader Two (attending)".to_owned(),
            format!("{account} from reader1 (no role) to Reader One (trainee)"),
        ]
    );
}

#[test]
fn the_audit_log_is_filtered_and_exported_as_text() {
    let app = App::new();
    app.import_set("north", 1);
    app.import_set("south", 1);
    app.sign("north-0", "Clear.", &["--reader", "=1+1, \"Reader\""]);
    app.sign("south-0", "Clear.", &["--reader", "Reader Two"]);
    let listed = |filter: &[&str]| app.json(0, &[&["audit"], filter].concat()).as_array().unwrap().len();
    let day = |days| (chrono::Local::now() + chrono::TimeDelta::days(days)).format("%F").to_string();
    assert_eq!([listed(&[]), listed(&["--patient", "NORTH"]), listed(&["--by", "two"])], [2, 1, 1]);
    assert_eq!([listed(&["--patient", "north", "--by", "two"]), listed(&["--patient", "%"])], [0, 0]);
    assert_eq!(listed(&["--from", &day(-1), "--to", &day(1)]), 2);
    assert_eq!([listed(&["--from", &day(2)]), listed(&["--to", &day(-2)])], [0, 0]);
    assert!(app.error(1, &["audit", "--from", &day(2), "--to", &day(1)]).contains("Swap"));

    assert_eq!(app.json(0, &["audit", "--patient", "north", "--out", "log.csv"])["entries"], 1);
    let table = fs::read_to_string(app.path("log.csv")).unwrap();
    let row = format!(",\" =1+1, \"\"Reader\"\"\",{},signed,north,north-0,\n", own_account(&app));
    assert!(table.starts_with("\u{FEFF}at,actor,account,action,") && table.ends_with(&row), "{table}");
    assert_eq!(app.json(0, &["audit"])[0]["action"], "exported_audit_log");
}

/// Only root can act as two other accounts.
#[cfg(target_os = "linux")]
#[test]
fn two_accounts_share_a_folder_of_their_group_and_each_signs_as_itself() {
    use std::os::unix::fs::{PermissionsExt, chown};
    use std::os::unix::process::CommandExt;
    const GROUP: u32 = 4242;
    let [trainee, attending] = [1, 2];

    let app = App::new();
    if own_account(&app) != "root" {
        return eprintln!("Skipped: this needs root.");
    }
    app.write_set("ward", 2);
    let program = app.path("app");
    fs::copy(env!("CARGO_BIN_EXE_app"), &program).unwrap();
    fs::create_dir(app.path("shared")).unwrap();
    chown(app.path("shared"), None, Some(GROUP)).unwrap();
    for (folder, mode) in [("", 0o755), ("shared", 0o2770)] {
        fs::set_permissions(app.path(folder), fs::Permissions::from_mode(mode)).unwrap();
    }
    let run = |user: u32, status: i32, arguments: &[&str]| -> Value {
        let mut command = app.program(program.to_str().unwrap());
        command.uid(user).gid(GROUP).args(["--data-dir", "shared"]).args(arguments).arg("--json");
        serde_json::from_slice(&expect(status, &mut command).stdout).unwrap()
    };

    run(trainee, 0, &["import", "ward"]);
    let second = run(attending, 0, &["readers", "--name", "Reader Two", "--role", "attending"])["own"].clone();
    let first = run(trainee, 0, &["readers"])["own"]["account"].clone();
    run(attending, 0, &["readers", "--account", first.as_str().unwrap(), "--name", "Reader One"]);
    let sign = ["report", "sign", "ward-0", "--findings", "Clear lungs.", "--acknowledge"];
    run(trainee, 1, &sign);
    run(trainee, 0, &[&sign[..], &["--preliminary"]].concat());
    let signed = run(attending, 0, &sign)["signed"].clone();
    assert_eq!([&signed[0]["author"], &signed[1]["author"]], ["Reader One", "Reader Two"]);
    assert_eq!([&signed[0]["account"], &signed[1]["account"]], [&first, &second["account"]]);
    assert_ne!(first, second["account"]);
    let open = expect(
        0,
        Command::new("find").arg(app.path("shared")).args(["(", "-perm", "/o=rwx", "-o", "!", "-perm", "-g=rw", ")"]),
    );
    assert_eq!(String::from_utf8_lossy(&open.stdout), "");
}
