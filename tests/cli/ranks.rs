//! Training under Open MPI's `mpirun`, on the CPU. `scripts/test mpi` runs these with the feature.

use super::*;

/// Trains a tiny model of `method` on the discs. Each rank leaves its process ID in the file `rank-N`.
fn mpirun(app: &App, ranks: usize, (method, out): (&str, &str), more: &[&str]) -> Command {
    let encoder = ["source=random", "sha256=", "layers=1", "feature_layers=[1]", "width=12", "image_size=56"];
    let settings = encoder.map(|setting| format!("model.encoder.{setting}")).into_iter().chain(discs::brief(method));
    let mut command = app.program("mpirun");
    command.args(["--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", &ranks.to_string()]);
    command.args(["--mca", "btl", "self,vader", "--mca", "mpi_yield_when_idle", "1"]).env("RAYON_NUM_THREADS", "1");
    command.args(["sh", "-c", r#"echo $$ >rank-$OMPI_COMM_WORLD_RANK; exec "$@""#, "sh", env!("CARGO_BIN_EXE_app")]);
    command.args(["train", method, "--data", "discs", "--out", out]);
    command.args(settings.map(|setting| format!("--set={setting}"))).args(more);
    command
}

#[cfg(not(feature = "mpi"))]
#[test]
fn a_build_without_mpi_refuses_to_be_one_of_several_ranks() {
    let app = App::with_discs();
    let refused = expect(1, &mut mpirun(&app, 2, ("protrans", "out"), &[]));
    assert!(String::from_utf8(refused.stderr).unwrap().contains("--features mpi") && !app.path("out").exists());
}

#[cfg(feature = "mpi")]
mod with_mpi {
    use std::io::{BufRead, BufReader};
    use std::process::Stdio;

    use super::*;

    fn distance(app: &App, folders: [&str; 2]) -> f32 {
        let [one, other] = folders.map(|it| nn::ModelFolder::open(&app.path(it)).unwrap().tensors().unwrap());
        let squares = one.iter().map(|(name, tensor)| (tensor - &other[name])?.sqr()?.sum_all()?.to_scalar::<f32>());
        squares.map(Result::unwrap).sum::<f32>().sqrt()
    }

    #[test]
    fn two_ranks_give_the_weights_of_one_that_accumulates() {
        let app = App::with_discs();
        for (method, own) in
            [("protrans", "--set=seed=1"), ("sight", "--set=data.practice={outlined=6, taught=6, strange=4}")]
        {
            let folders = [(2, 4), (1, 4), (1, 2)].map(|(ranks, batches)| {
                let (out, batches) =
                    (format!("{method}-{ranks}-{batches}"), format!("--set=optimizer.accumulation={batches}"));
                let printed = expect(0, &mut mpirun(&app, ranks, (method, &out), &[&batches, own, "--json"])).stdout;
                // One rank alone prints.
                assert_eq!(serde_json::from_slice::<Value>(&printed).unwrap()["model"], out);
                out
            });
            let [rounding, other_batches] = [0, 2].map(|other| distance(&app, [&folders[1], &folders[other]]));
            println!("{method}: {rounding} apart, and {other_batches} with half the batches");
            assert!(rounding < other_batches / 100.0, "{method}: {rounding} against {other_batches}");
            let logs = [0, 1].map(|run| app.json_lines(&format!("{}/metrics.jsonl", folders[run])));
            assert_eq!(logs[0].len(), logs[1].len());
            let [two, one] = logs.map(|log| log[1]["losses"]["loss"].as_f64().unwrap());
            assert!((two - one).abs() < 1e-6, "{two} {one}");
        }
    }

    #[test]
    fn a_rank_that_is_refused_ends_the_others() {
        let app = App::with_discs();
        let error = |more: &[&str]| {
            String::from_utf8(expect(1, &mut mpirun(&app, 2, ("protrans", "out"), more)).stderr).unwrap()
        };
        assert!(error(&["--set=optimizer.accumulation=3"]).contains("Add `--set optimizer.accumulation=4`"));
        // Only the leader asks for the lock.
        fs::create_dir_all(app.path("out")).unwrap();
        let lock = fs::File::create(app.path("out/training.lock")).unwrap();
        lock.lock().unwrap();
        assert!(error(&["--set=optimizer.accumulation=2"]).contains("Another run is writing"));
    }

    /// Resumes a run that never ends by itself, and kills `rank` once it has validated `step`. Returns what it said.
    fn run_until(app: &App, out: &str, step: u64, rank: usize) -> String {
        let endless =
            ["steps=1000000000", "patience=0", "validate_every=1"].map(|it| format!("--set=stages.pretraining.{it}"));
        let mut command = mpirun(app, 2, ("protrans", out), &["--resume", "--set=optimizer.accumulation=2"]);
        let mut run = command.args(endless).arg("--set=checkpoint_every=2").stderr(Stdio::piped()).spawn().unwrap();
        let mut said = String::new();
        for line in BufReader::new(run.stderr.take().unwrap()).lines().map(Result::unwrap) {
            if line.starts_with(&format!("pretraining step {step}:")) {
                expect(0, app.program("sh").args(["-c", &format!("kill -KILL $(cat rank-{rank})")]));
            }
            said += &(line + "\n");
        }
        assert!(!run.wait().unwrap().success() && said.contains(&format!("step {step}:")), "{said}");
        said
    }

    #[test]
    fn a_run_resumes_after_a_rank_is_killed() {
        let app = App::with_discs();
        run_until(&app, "broken", 3, 1);
        // Far enough to log the losses of a step that the killed run never took.
        let last = app.lines("broken/metrics.jsonl").len() as u64 + 11;
        assert!(!run_until(&app, "broken", last, 0).contains("step 1:"));
        run_until(&app, "unbroken", last, 1);
        let [broken, unbroken] = ["broken", "unbroken"].map(|run| app.lines(&format!("{run}/metrics.jsonl")));
        assert_eq!(broken[..last as usize + 2], unbroken[..last as usize + 2]);
    }
}
