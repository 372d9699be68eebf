//! Booking and moving circuits.

use serde_json::json;

use crate::*;

#[tokio::test]
async fn a_circuit_is_routed_shown_and_released() {
    let daemon = Daemon::on("a-b:odu4 b-c:odu4");
    let cli = Operator::of(&daemon);
    cli.says(0, "route a c odu2 --dry-run", "nothing was changed");
    cli.says(0, "route a c ODU2 --id x --hold 600", "a b a-b 1-8 1 b c b-c 1-8 1");
    cli.says(0, "route a c odu2 --id x --hold 600", "held until");
    assert_eq!(cli.ids("list"), ["x"]);
    assert_eq!(cli.ids("list --held"), ["x"]);
    cli.ok("commit x");
    assert!(cli.ids("list --held").is_empty());
    let circuit = &cli.json("show x")[0]["circuit"];
    assert_eq!([&circuit["signal"], &circuit["pinned"]], [&json!("SIGNAL_ODU2"), &json!(false)]);
    assert_eq!(circuit["path"]["hops"][0]["lightpath_id"], "a-b");

    cli.says(BLOCKED, "route a c odu4", "Blocked no capacity");
    cli.says(BLOCKED, "explain a c odu4", "blocked (no capacity)");
    cli.says(0, "explain a c odu0", "CSPF: a > b > c");
    cli.says(REFUSED, "route a b odu0 --id x", "x");
    cli.says(USAGE, "route a c odu9", "is not a signal");
    cli.says(NOT_FOUND, "route a nowhere odu0", "nowhere");
    cli.says(NOT_FOUND, "release y x", "no circuit y to release. Released x.");
    cli.says(NOT_FOUND, "show x", "no circuit has the id");
}

#[tokio::test]
async fn every_term_and_constraint_reaches_the_daemon() {
    let daemon = Daemon::on("a-b b-d a-c c-d a-d a-e");
    let cli = Operator::of(&daemon);
    cli.says(0, "route a d odu0 --id first --hops a-d", "pinned");
    let line = "route a d oduflex-gfp:3 --one-way --protect node --priority 7 --pin --via c --max-hops 2 \
                --exclude-node e --exclude-lightpath a-e --diverse-from first --diversity node";
    let circuit = &cli.json(line)[0]["circuit"];
    let expected = json!({
        "flex": { "gfp_slots": 3 }, "unidirectional": true, "priority": 7, "pinned": true,
        "protection": "PROTECTION_NODE_DIVERSE",
        "constraints": {
            "exclude_nodes": ["e"], "include_nodes": ["c"], "max_hops": 2, "exclude_lightpaths": ["a-e"],
            "exclude_srlgs": [], "diverse_from": [{ "circuit_id": "first", "diversity": "PROTECTION_NODE_DIVERSE" }],
        },
    });
    expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&circuit[key], value, "{key}"));
    cli.says(BLOCKED, "route a d odu0 --max-length-km 5", "Blocked");
    cli.says(BLOCKED, "route a d odu0 --max-latency-ms 5", "Blocked");
    cli.says(0, "route a d odu0 --protect link --path a b d --backup-path a c d", "Backup path: 2 hops");
}

#[tokio::test]
async fn circuits_move_and_wait_to_be_confirmed() {
    let daemon = Daemon::on_spec(daemon::spec("a-b a-c b-c"), &["--policy", "cspf"]);
    let cli = Operator::of(&daemon);
    cli.ok("route a b odu2 --id x");
    cli.says(0, "what-if --lightpath a-b", "1 circuit would be restored");
    cli.says(BLOCKED, "what-if --node b", "x 0 interrupted");
    cli.says(0, "lightpath fail a-b", "1 circuit affected");
    assert_eq!(cli.ids("list --impaired"), ["x"]);
    cli.says(0, "restore", "x a > c > b");
    cli.says(0, "moves", "x x ODU2 on a > b ODU2 on a > c > b");
    cli.says(0, "confirm x", "1 of 1");
    cli.says(NOT_FOUND, "confirm x", "0 of 1");
    assert!(cli.json("moves").is_empty());

    cli.ok("lightpath restore a-b");
    cli.says(0, "reroute x --exclude-node c", "not nodes c");
    cli.ok("confirm x");
    cli.says(BLOCKED, "reroute x --protect link", "Blocked");
    cli.says(0, "reroute x --protect link --unconstrain --dry-run", "Backup path");
    cli.says(0, "resize x odu3", "Signal ODU3");
    assert_eq!([cli.ids("list --lightpath a-b").len(), cli.ids("list --node c").len()], [1, 0]);
}

#[tokio::test]
async fn making_room_lists_the_moves() {
    let daemon = Daemon::on_spec(daemon::spec("a-b:64 a-c:8 b-c:8"), &["--policy", "cspf"]);
    let cli = Operator::of(&daemon);
    cli.ok("route a b odu2 --id small");
    cli.run(BLOCKED, "route a b odu4 --id big");
    cli.says(0, "route a b odu4 --id big --make-room --max-moves 1", "small ODU2 up a > c > b");
    cli.says(0, "confirm big", "1 of 1");
}

#[tokio::test]
async fn a_batch_is_an_array_or_one_demand_to_a_line() {
    let daemon = Daemon::on("a-b:70");
    let cli = Operator::of(&daemon);
    let first = r#"{"circuitId": "x", "source": "a", "destination": "b", "signal": "SIGNAL_ODU4"}"#;
    let second = r#"{"source": "a", "destination": "b", "signal": "odu2"}"#;
    cli.write("array", format!("\u{feff}[{first},\r\n{second}]"));
    cli.write("lines", format!("{first}\n\n{second}\n"));
    cli.says(BLOCKED, "batch array --atomic", "0 booked, 2 blocked");
    cli.says(BLOCKED, "batch array --dry-run", "1 would be booked");
    for (bad, message) in [
        (second.replace("source", "from"), "entry 2: unrecognized field name 'from'"),
        (second.replace("\"a\"", "1"), "entry 2: source: invalid type"),
        (second.replace("odu2", "odu9"), "is not a signal"),
        (second.replace("\"b\"", "\"a\""), "entry 2: source and destination are both"),
        (second.replace(':', ""), "line 2"),
        (format!("// the second\n{second}"), "at \"// the second\""),
    ] {
        cli.write("bad", format!("{first}\n{bad}"));
        cli.says(ERROR, "batch bad", message);
    }
    assert!(cli.ids("list").is_empty());
    cli.says(BLOCKED, "batch lines", "1 booked, 1 blocked");
    assert_eq!(cli.ids("list"), ["x"]);
}

#[tokio::test]
async fn a_listing_of_several_pages_is_adopted_by_another_daemon() {
    let daemons = [(); 2].map(|()| Daemon::on("a-b:9000 c-d:odu4 d-e:odu4 c-e:odu4"));
    let [old, new] = daemons.each_ref().map(Operator::of);
    old.write("many", "{\"source\":\"a\",\"destination\":\"b\",\"signal\":\"odu0\"}\n".repeat(5_001));
    old.says(0, "batch many", "5001 booked, 0 blocked");
    old.says(REFUSED, "batch many --atomic", "1000");
    old.ok("route c e oduflex-gfp:5 --id z --protect link --priority 3");
    new.write("listing", old.ok("list --json"));
    new.says(0, "adopt listing", "5002 booked");
    let [before, after] = [&old, &new].map(|cli| {
        let mut circuits = cli.json("list");
        circuits.iter_mut().for_each(|it| (it["revision"], it["decided_by"]) = (Value::Null, Value::Null));
        circuits
    });
    assert!(before == after);

    let mut listing = old.command("list").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(listing.stdout.take());
    let closed = listing.wait_with_output().unwrap();
    assert_eq!((closed.status.code(), closed.stderr), (Some(0), Vec::new()));
}

#[tokio::test]
async fn adopted_circuits_stay_diverse_and_holds_stay_holds() {
    let daemons = [(); 2].map(|()| Daemon::on("a-b a-c b-c"));
    let [old, new] = daemons.each_ref().map(Operator::of);
    old.ok("route a b odu0 --id z --path a b");
    old.ok("route a b odu0 --id gone --path a b");
    old.ok("route a b odu0 --id x --diverse-from z gone --hold 600");
    old.ok("release gone");
    new.write("listing", old.ok("list --json"));
    new.says(0, "adopt listing", "x was diverse from gone, which is not there");
    new.says(0, "adopt listing", "2 booked");
    new.says(0, "show z", "link diverse from x");
    assert_eq!(new.ids("list --held"), ["x"]);
    new.ok("commit x");
    new.says(BLOCKED, "reroute x --exclude-node c", "Blocked");
}
