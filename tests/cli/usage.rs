use super::*;

/// Each call of `app` in a line of shell, as words.
fn calls(line: &str) -> Vec<Vec<String>> {
    let words = shlex::split(line).unwrap_or_else(|| panic!("a quote is left open: {line}"));
    let commands = words.split(|word| ["&&", "|", "<", ">"].contains(&word.as_str()));
    commands.filter_map(|words| Some(words[words.iter().position(|word| word == "app")?..].to_vec())).collect()
}

/// The names that lead to the command which these words run.
fn command_run_by(words: &[String]) -> Vec<String> {
    let matches = interval::cli::definition().try_get_matches_from(words);
    let matches = matches.unwrap_or_else(|error| panic!("{}\n{error}", words.join(" ")));
    let levels = std::iter::successors(matches.subcommand(), |(_, matches)| matches.subcommand());
    levels.map(|(name, _)| name.to_owned()).collect()
}

#[test]
fn every_command_s_help_has_an_example_of_it_that_parses() {
    let definition = interval::cli::definition();
    let mut waiting = vec![(Vec::new(), &definition)];
    let mut seen = 0;
    while let Some((path, command)) = waiting.pop() {
        let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        let examples = help.lines().skip_while(|line| !line.starts_with("Example")).skip(1);
        let run: Vec<_> = examples.flat_map(calls).map(|words| command_run_by(&words)).collect();
        assert!(run.iter().any(|run| run.starts_with(&path)), "`app {}` has no example of itself", path.join(" "));
        let shown = command.get_subcommands().filter(|command| !command.is_hide_set());
        waiting.extend(shown.map(|command| ([&path[..], &[command.get_name().to_owned()]].concat(), command)));
        seen += 1;
    }
    assert!(seen > 30, "{seen}");

    let app = App::new();
    assert!(app.text(&["report", "show", "--help"]).contains("Example:\n  app report show"));
    assert!(!app.path("data").exists());
}

#[cfg(unix)]
#[test]
fn bash_completes_commands_and_flags() {
    let app = App::new();
    let script = r#"PATH=$(dirname "$1"):$PATH; source "$2"; shift 2
        COMP_WORDS=(app "$@") COMP_CWORD=$#; _app app "${COMP_WORDS[$#]}" "${COMP_WORDS[$# - 1]}"; echo "${COMPREPLY[@]}""#;
    let packaged = in_repository("src-tauri/completions/app.bash");
    for (typed, offered) in [(["report", "add"], "addendum\n"), (["draft", "--no-h"], "--no-history\n")] {
        let mut bash = app.program("bash");
        bash.args(["-c", script, "bash", env!("CARGO_BIN_EXE_app"), &packaged]).args(typed);
        assert_eq!(String::from_utf8(expect(0, &mut bash).stdout).unwrap(), offered);
    }
    assert!(!app.path("data").exists());
}

#[test]
fn wrong_usage_exits_with_2_and_a_failure_with_1() {
    let app = App::new();
    for wrong in [
        &["import"][..],
        &["--device", "tpu", "studies"],
        &["compare", "a", "b", "--finding", "gout"],
        &["import", "a.png", "--date", "2024-05-22"],
        &["import", "a.png", "--patient-id", "7", "--date", "03/04/05"],
    ] {
        app.run(2, wrong);
    }
    assert!(app.json(1, &["report", "show", "nothing"])["error"].as_str().unwrap().contains("app studies"));
    fs::write(app.path("file"), "").unwrap();
    assert!(app.error(1, &["--data-dir", "file", "studies"]).contains("\"file\""));
}

#[test]
fn text_from_files_reaches_the_terminal_as_text() {
    let app = App::new();
    app.write_set("set", 1);
    let name = "Sample\x1b[2J\nAlma";
    app.run(0, &["import", "set/0.png", "--patient-id", "7", "--patient-name", name, "--date", "20240522"]);
    let listing = app.text(&["studies"]);
    assert!(!listing.contains('\x1b') && listing.lines().count() == 2 && listing.contains("2024-05-22"), "{listing}");
    assert_eq!(app.studies()[0]["patient_name"], name);
}

#[test]
fn render_writes_the_default_display_and_opens_no_archive() {
    let app = App::new();
    app.run(0, &["render", &case("mono1_cr.dcm"), "--out", "out.png"]);
    let [rendered, expected] =
        [app.path("out.png"), case("mono1_cr.expected.png").into()].map(|path| image::open(path).unwrap());
    assert_eq!((rendered.color(), rendered.width()), (image::ColorType::L8, expected.width()));
    assert!(rendered.as_bytes().iter().zip(expected.to_luma8().iter()).all(|(got, wanted)| got.abs_diff(*wanted) <= 1));

    assert!(app.error(1, &["render", &case("truncated_native.dcm"), "--out", "cut.png"]).contains("cut short"));
    assert!(app.error(1, &["render", "out.png", "--out", "./out.png"]).contains("never overwritten"));
    assert!(!app.path("cut.png").exists() && !app.path("data").exists());
}
