//! 5,000 nodes with a million circuits.

use std::time::Instant;

use lightroute::service::api::{self, Signal};
use rand_chacha::ChaCha8Rng;

use crate::{
    daemon::Daemon,
    memory,
    networks::{book_random, dry, random_demand, rng, serve},
    quantile, table,
};

const NODES: usize = 5_000;
const BATCH: u64 = 500;

/// Each daemon's median time for a dry run, in microseconds, on the same demands each time. The daemons
/// take turns, so a change in the machine's speed affects them alike.
async fn dry_run_times(daemons: [&Daemon; 2]) -> [f64; 2] {
    let (mut rng, mut times) = (rng(), [Vec::new(), Vec::new()]);
    for _ in 0..3_000 {
        let request = dry(random_demand(NODES, Signal::Odu0, &mut rng));
        for (daemon, times) in daemons.iter().zip(&mut times) {
            let (request, asked) = (request.clone(), Instant::now());
            daemon.ask(request).await;
            times.push(asked.elapsed().as_secs_f64() * 1e6);
        }
    }
    times.map(|mut times| quantile(&mut times, 0.5))
}

/// Books random demands until the daemon holds `circuits`.
async fn fill(daemon: &Daemon, circuits: u64, rng: &mut ChaCha8Rng) {
    let held = daemon.get_telemetry().await.circuits;
    for booked in (held..circuits).step_by(BATCH as usize) {
        book_random(daemon, NODES, Signal::Odu0, BATCH.min(circuits - booked), rng).await;
    }
    assert_eq!(daemon.get_telemetry().await.circuits, circuits);
}

pub async fn million_circuits() {
    // The second network is as full with a hundredth of the circuits, which tells their cost from the load's.
    let [mut daemon, small] = [100_000, 1_000].map(|units| serve(NODES, units, &["--log", "info,audit=off"]));
    let mut rng = rng();
    table(&[
        "circuits",
        "median dry run",
        "as full, with a hundredth of the circuits",
        "memory",
        "peak memory",
    ]);
    for circuits in [1_000, 10_000, 100_000, 1_000_000] {
        fill(&daemon, circuits, &mut rng).await;
        fill(&small, circuits / 100, &mut rng).await;
        let [time, small_time] = dry_run_times([&daemon, &small]).await;
        println!(
            "| {circuits} | {time:.0} µs | {small_time:.0} µs | {:.0} MiB | {:.0} MiB |",
            memory(&daemon, "VmRSS"),
            memory(&daemon, "VmHWM")
        );
    }
    drop(small);

    let killed = Instant::now();
    daemon.restart();
    daemon.route("after the restart", "0", "13", Signal::Odu0).await;
    println!(
        "\nFrom `kill -9` to the next booking: {:.1?}, with a peak of {:.0} MiB",
        killed.elapsed(),
        memory(&daemon, "VmHWM")
    );
    let lightpath = daemon.get_network().await.lightpaths[0].id.clone();
    let failed = Instant::now();
    let hit = daemon.set_state(&lightpath, api::LightpathState::Down).await.total;
    println!("Failing a lightpath, with its {hit} circuits reported: {:.0?}", failed.elapsed());
    let (add_nodes, added) = (vec![api::Node { name: "new".into(), ..Default::default() }], Instant::now());
    daemon
        .network()
        .update_topology(api::UpdateTopologyRequest { add_nodes, ..Default::default() })
        .await
        .unwrap();
    println!("Adding a node: {:.1?}, with a peak of {:.0} MiB", added.elapsed(), memory(&daemon, "VmHWM"));
}
