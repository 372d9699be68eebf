//! `lightroute-train`, run as a user runs it.
#![allow(clippy::unwrap_used, reason = "helpers of tests")]

use std::{
    fs,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use lightroute::policy::Checkpoint;
use serde_json::Value;

/// The trainer with the arguments of `line`, in `folder`.
fn trainer(folder: &Path, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lightroute-train"));
    command.current_dir(folder).args(line.split(' '));
    command
}

fn stdout(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn evaluate(folder: &Path, line: &str) -> Vec<Value> {
    serde_json::from_str(&stdout(&mut trainer(folder, &format!("evaluate --json {line}")))).unwrap()
}

fn only_checkpoint(folder: &Path) -> Checkpoint {
    let files: Vec<PathBuf> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(files.len(), 1, "{files:?}");
    Checkpoint::from_bytes(&fs::read(&files[0]).unwrap()).unwrap()
}

#[test]
fn evaluate_answers_in_the_order_asked_and_alike_on_any_number_of_threads() {
    let line = "evaluate --json --topology gbn --episodes 150 --policy Bound CSPF --policy bundled";
    let [one, three] =
        ["1", "3"].map(|threads| stdout(trainer(Path::new("."), line).env("RAYON_NUM_THREADS", threads)));
    assert_eq!(one, three);
    let rows: Vec<Value> = serde_json::from_str(&one).unwrap();
    assert_eq!(Vec::from_iter(rows.iter().map(|row| &row["policy"])), ["bound", "cspf", "bundled"]);
    let units = |row: usize| rows[row]["mean_units"].as_f64().unwrap();
    assert!(units(1) < units(2) && units(2) < units(0));
    let gap_closed = (units(2) - units(1)) / (units(0) - units(1));
    assert!((rows[2]["gap_closed"].as_f64().unwrap() - gap_closed).abs() < 1e-9);
    assert!(rows.iter().all(|row| row["standard_error"].as_f64().unwrap() > 0.0));
}

#[test]
fn signals_lightpaths_and_both_directions_are_as_asked() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("pair.txt"), "a b\n").unwrap();
    let line = "--topology pair.txt --lightpath odu4 --signals odu3 --bidirectional --episodes 9 --policy bundled bound";
    // An ODU4 holds two ODU3 of 31 slots, and each scores 32 units.
    assert!(evaluate(folder.path(), line).iter().all(|row| row["mean_units"] == 64.0));
}

#[test]
fn a_history_is_replayed_with_its_departures() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("pair.txt"), "a b\n").unwrap();
    let history = "time,source,destination,signal,duration\n0,a,b,odu4,10\n5,a,b,odu4,10\n10,a,b,odu4,\n99,a,b,odu0,1\n";
    fs::write(folder.path().join("history.csv"), history).unwrap();
    for row in evaluate(folder.path(), "--topology pair.txt --lightpath 64 --traffic history.csv") {
        assert_eq!((&row["mean_units"], &row["demands_refused"]), (&128.into(), &0.5.into()));
    }
}

#[test]
fn training_improves_a_model_and_gives_the_same_one_on_any_number_of_threads() {
    let folder = tempfile::tempdir().unwrap();
    let printed = ["1", "3"].map(|threads| {
        let line =
            format!("run --from-scratch --topology rings --traffic realistic --updates 2 --out {threads}");
        stdout(trainer(folder.path(), &line).env("RAYON_NUM_THREADS", threads))
    });
    let [one, three] = ["1", "3"].map(|threads| only_checkpoint(&folder.path().join(threads)));
    assert_eq!(one, three);
    // Only a model that beats the untrained one replaces it.
    assert!(one.metadata.settings["updates"].as_u64() > Some(0));
    assert_eq!(one.metadata.trained_on, ["rings realistic"]);
    let line = format!("--topology rings --traffic realistic --episodes 50 --policy {}", printed[0].trim());
    let units = evaluate(folder.path(), &line)[0]["mean_units"].as_f64().unwrap();
    assert!((units / one.metadata.score - 1.0).abs() < 0.06, "{units} against {}", one.metadata.score);
}

#[cfg(unix)]
#[test]
fn an_interrupted_run_leaves_its_best_model() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = trainer(folder.path(), "run --topology nsfnet --updates 80 --out models");
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.next().unwrap().ends_with("published"));
    stdout(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]));
    assert!(lines.all(|line| !line.starts_with("after 80 ")));
    assert!(child.wait().unwrap().success());
    let best = only_checkpoint(&folder.path().join("models")).metadata;
    assert!(best.score > best.cspf_score);
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("junk"), "junk").unwrap();
    for (line, cause) in [
        ("evaluate --policy cpsf", "\"cpsf\" is no policy and no file"),
        ("evaluate --policy junk", "junk: not a complete safetensors file"),
        ("evaluate --topology nowhere", "nowhere"),
        ("evaluate --lightpath 1000000000", "the limit of an episode is 1000000"),
        ("evaluate --lightpath odu2 --signals odu4", "can carry ODU4"),
        ("evaluate --signals odu2=-1", "a weight is a number above zero"),
        ("evaluate --load nan", "expected 0.001 to 200000 Erlang"),
        ("evaluate --load 40 --policy bound", "leave out --load"),
        ("run --lightpath 1000000000 --out models", "the limit for training is 20000"),
        ("run --out junk", "cannot make the folder junk"),
        ("run --from junk --out models", "--from junk: not a complete"),
    ] {
        let output = trainer(folder.path(), line).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            !output.status.success() && output.stdout.is_empty() && message.contains(cause),
            "{line}: {message}"
        );
    }
}
