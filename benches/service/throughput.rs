//! Calls a second, and latency, under load.

use std::time::{Duration, Instant};

use lightroute::{
    policy::Checkpoint,
    service::api::{self, Signal},
};

use crate::{
    daemon::Daemon,
    h2load::{HEALTH, Load, Measured, ROUTE},
    memory,
    networks::{ROOMY, SIZES, dry, random_demand, rng, serve, short_to_long, typical_demand},
    postgres::Postgres,
    quantile, table,
};

const IN_FLIGHT: u32 = 64;

fn measure(daemon: &Daemon, method: &str, request: &impl prost::Message) -> Measured {
    Load::start(daemon, method, request, 1, IN_FLIGHT, 0.6).finish()
}

/// Three runs for each demand.
type Runs = [[Measured; 3]; 5];

/// The figures of an even mix of the demands, from each one's median run. h2load repeats one request,
/// and on a large network one demand can take many times as long as another.
fn mixed(runs: Runs) -> Measured {
    let medians = runs.map(|mut runs| {
        runs.sort_by(|x, y| x.per_second.total_cmp(&y.per_second));
        runs[1]
    });
    let mean = |figure: fn(&Measured) -> f64| medians.iter().map(figure).sum::<f64>() / medians.len() as f64;
    Measured {
        calls: runs.as_flattened().iter().map(|run| run.calls).sum(),
        per_second: 1.0 / mean(|run| 1.0 / run.per_second),
        p50_ms: mean(|run| run.p50_ms),
        p99_ms: medians.iter().map(|run| run.p99_ms).fold(0.0, f64::max),
    }
}

async fn row(name: &str, daemon: &Daemon, nodes: usize) {
    let requests = short_to_long(daemon, nodes).await;
    let reads = requests.each_ref().map(|request| {
        [0; 3].map(|_| [measure(daemon, HEALTH, &()), measure(daemon, ROUTE, &dry(request.clone()))])
    });
    let [health, dry_run] = [0, 1].map(|kind| mixed(reads.map(|runs| runs.map(|run| run[kind]))));
    let booking = mixed(requests.map(|request| [0; 3].map(|_| measure(daemon, ROUTE, &request))));
    // h2load does not see gRPC's status, so the daemon's own counts say that the calls succeeded.
    let counted = daemon.get_telemetry().await;
    assert!(counted.dry_runs as f64 >= dry_run.calls && counted.circuits as f64 >= booking.calls);

    let beside_health =
        |run: Measured| format!("{:.0} ({:.0}%)", run.per_second, 100.0 * run.per_second / health.per_second);
    let (dry_run, rate) = (beside_health(dry_run), beside_health(booking));
    println!(
        "| {name} | {:.0} | {dry_run} | {rate} | {:.1} ms | {:.1} ms |",
        health.per_second, booking.p50_ms, booking.p99_ms
    );
}

pub async fn by_size() {
    println!("Idle on NSFNET: {:.0} MiB\n", memory(&serve(14, 200, &[]), "VmRSS"));
    table(&["network", "health, calls/s", "dry run", "booking", "booking p50", "booking p99"]);
    for nodes in SIZES {
        row(&format!("{nodes} nodes"), &serve(nodes, ROOMY, &[]), nodes).await;
    }
    let database = Postgres::start();
    row("14 nodes, PostgreSQL", &serve(14, ROOMY, &["--database-url", &database.url()]), 14).await;
}

/// The p99 of dry runs, in milliseconds, while `disturb` is called again and again.
async fn p99_during(
    daemon: &Daemon,
    request: &api::RouteDemandRequest,
    mut disturb: impl AsyncFnMut(),
) -> f64 {
    let mut load = Load::start(daemon, ROUTE, request, 1, IN_FLIGHT, 4.0);
    while load.is_running() {
        disturb().await;
    }
    load.finish().p99_ms
}

pub async fn under_disturbance() {
    table(&["nodes", "quiet p99", "models swap", "cuts refresh", "`MakeRoom` searches"]);
    let pause = async |ms| tokio::time::sleep(Duration::from_millis(ms)).await;
    for nodes in [14, 100, 500] {
        let daemon = serve(nodes, 200, &["--models", "."]);
        let request = dry(typical_demand(&daemon, nodes).await);
        let (mut rng, mut refused) = (rng(), Vec::new());
        while refused.len() < 10 {
            let next = random_demand(nodes, Signal::Odu3, &mut rng);
            if let Some(api::route_demand_response::Outcome::Blocked(_)) =
                daemon.ask(next.clone()).await.outcome
            {
                refused.push(api::MakeRoomRequest { demand: Some(dry(next)), max_moves: 0 });
            }
        }
        pause(2_000).await;
        let quiet = p99_during(&daemon, &request, async || pause(100).await).await;

        let mut checkpoint =
            Checkpoint::from_bytes(include_bytes!("../../models/bundled.safetensors")).unwrap();
        let swapping = p99_during(&daemon, &request, async || {
            checkpoint.metadata.seed += 1;
            checkpoint.write(&daemon.home.path("next.safetensors")).unwrap();
            let name = ["bundled", "next"][checkpoint.metadata.seed as usize % 2].into();
            daemon.models().activate_model(api::ActivateModelRequest { name }).await.unwrap();
            pause(100).await;
        });
        let swapping = swapping.await;
        std::fs::remove_file(daemon.home.path("next.safetensors")).unwrap();

        let lightpath = daemon.get_network().await.lightpaths[0].id.clone();
        let mut states = [api::LightpathState::Draining, api::LightpathState::Up].into_iter().cycle();
        let refreshing = p99_during(&daemon, &request, async || {
            daemon.set_state(&lightpath, states.next().unwrap()).await;
            pause(100).await;
        });
        let refreshing = refreshing.await;

        let mut searches = refused.into_iter().cycle();
        let searching = p99_during(&daemon, &request, async || {
            daemon.routing().make_room(searches.next().unwrap()).await.unwrap();
            pause(5).await;
        });
        let ratios = [swapping, refreshing, searching.await].map(|p99| format!("{:.2}×", p99 / quiet));
        println!("| {nodes} | {quiet:.2} ms | {} |", ratios.join(" | "));
    }
}

/// A network on which decisions are slow lets one h2load offer many times what can be served.
pub async fn overloaded() {
    let daemon = serve(5_000, ROOMY, &[]);
    let typical = typical_demand(&daemon, 5_000).await;
    let request = dry(api::RouteDemandRequest { protection: api::Protection::LinkDiverse.into(), ..typical });
    let capacity = measure(&daemon, ROUTE, &request).per_second;

    let (before, seconds) = (daemon.get_telemetry().await, 12.0);
    let mut load = Load::start(&daemon, ROUTE, &request, 4, 600, seconds);
    let (mut health, mut resident) = (Vec::new(), Vec::new());
    while load.is_running() {
        let asked = Instant::now();
        assert!(daemon.is_healthy("").await);
        health.push(asked.elapsed().as_secs_f64() * 1e3);
        resident.push(memory(&daemon, "VmRSS"));
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    let (offered, after) = (load.finish(), daemon.get_telemetry().await);
    table(&[
        "can serve, calls/s",
        "offered",
        "served",
        "refused",
        "median answer",
        "health p99",
        "memory at 2 s",
        "at 12 s",
    ]);
    let (served, refused) = (after.dry_runs - before.dry_runs, after.overloaded - before.overloaded);
    println!(
        "| {capacity:.0} | {:.0} | {:.0} | {:.0} | {:.1} ms | {:.0} ms | {:.0} MiB | {:.0} MiB |",
        offered.per_second,
        served as f64 / seconds,
        refused as f64 / seconds,
        offered.p50_ms,
        quantile(&mut health, 0.99),
        resident[resident.len() / 6],
        resident[resident.len() - 2],
    );
}
