//! Single calls, one after another: constrained and protected demands, restoration, and the CLI.

use std::time::Instant;

use lightroute::service::api::{self, BlockedReason, Protection, Signal, route_demand_response::Outcome};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::{
    daemon::{Daemon, carried},
    networks::{SIZES, book_random, dry, random_demand, rng, serve},
    quantile, table,
};

const KINDS: [&str; 9] = [
    "plain",
    "exclude a node",
    "include a node",
    "include two",
    "hop limit",
    "length limit",
    "link-diverse",
    "node-diverse",
    "SRLG-diverse",
];

/// `request` with terms of `kind` that its `plain` path does not meet, or only just.
fn with_terms(
    kind: &str,
    mut request: api::RouteDemandRequest,
    plain: &api::Path,
    nodes: usize,
    rng: &mut ChaCha8Rng,
) -> api::RouteDemandRequest {
    let limits = request.constraints.insert(api::Constraints::default());
    match kind {
        "exclude a node" => limits.exclude_nodes.extend(plain.nodes.iter().skip(1).rev().nth(1).cloned()),
        "include a node" => limits.include_nodes.push(rng.random_range(0..nodes).to_string()),
        "include two" => limits.include_nodes.extend([0; 2].map(|_| rng.random_range(0..nodes).to_string())),
        "hop limit" => limits.max_hops = Some(plain.hops.len() as u32 - 1),
        "length limit" => limits.max_length_km = plain.length_km.map(|km| km * 0.97),
        "link-diverse" => request.protection = Protection::LinkDiverse.into(),
        "node-diverse" => request.protection = Protection::NodeDiverse.into(),
        "SRLG-diverse" => request.protection = Protection::SrlgDiverse.into(),
        _ => {}
    }
    request
}

async fn partly_filled(nodes: usize) -> Daemon {
    let (daemon, mut rng) = (serve(nodes, 200, &["--in-memory"]), rng());
    for _ in 0..40 {
        daemon.ask(random_demand(nodes, Signal::Odu2, &mut rng)).await;
    }
    tokio::time::sleep(std::time::Duration::from_millis(nodes as u64)).await;
    daemon
}

pub async fn constrained() {
    table(&[
        "nodes",
        "demand",
        "median call",
        "× plain",
        "median decision",
        "× plain",
        "p99 call",
        "work limit",
    ]);
    for nodes in [500, 5_000] {
        let (daemon, mut plain_medians) = (partly_filled(nodes).await, None);
        let deciding = async || {
            daemon.get_telemetry().await.decision.map(|time| time.mean_seconds * time.count as f64).unwrap()
        };
        for kind in KINDS {
            let (mut rng, mut calls, mut decisions, mut gave_up) = (rng(), Vec::new(), Vec::new(), 0);
            for _ in 0..if nodes > 500 { 100 } else { 400 } {
                let request = dry(random_demand(nodes, Signal::Odu2, &mut rng));
                let plain = carried(daemon.ask(request.clone()).await).path.unwrap();
                let (request, before) =
                    (with_terms(kind, request, &plain, nodes, &mut rng), deciding().await);
                let asked = Instant::now();
                let outcome = daemon.ask(request).await.outcome;
                calls.push(asked.elapsed().as_secs_f64() * 1e6);
                decisions.push((deciding().await - before) * 1e6);
                gave_up += u32::from(
                    matches!(outcome, Some(Outcome::Blocked(blocked)) if blocked.reason() == BlockedReason::WorkLimit),
                );
            }
            let (call, decision) = (quantile(&mut calls, 0.5), quantile(&mut decisions, 0.5));
            let (plain_call, plain_decision) = *plain_medians.get_or_insert((call, decision));
            let medians = format!(
                "{call:.0} µs | {:.1} | {decision:.0} µs | {:.1}",
                call / plain_call,
                decision / plain_decision
            );
            println!(
                "| {nodes} | {kind} | {medians} | {:.0} µs | {gave_up} of {} |",
                quantile(&mut calls, 0.99),
                calls.len()
            );
        }
    }
}

pub async fn restoration() {
    table(&["nodes", "circuits", "hit", "restored", "failing and restoring"]);
    for nodes in [500, 5_000] {
        let (daemon, mut rng) = (serve(nodes, 100_000, &[]), rng());
        let (mut crossing, mut circuits) = (std::collections::HashMap::<String, u32>::new(), 0);
        while crossing.values().all(|&count| count < 1_000) {
            let answers = book_random(&daemon, nodes, Signal::Odu1, 200, &mut rng).await;
            for hop in answers.into_iter().flat_map(|answer| carried(answer).path.unwrap().hops) {
                *crossing.entry(hop.lightpath_id).or_default() += 1;
            }
            circuits += 200;
        }
        let busiest = crossing.iter().max_by_key(|(_, count)| **count).unwrap().0;
        let failed = Instant::now();
        let hit = daemon.set_state(busiest, api::LightpathState::Down).await.total;
        let mut restored = 0;
        loop {
            let answer = daemon.restore().await;
            restored += answer.restored.len();
            if answer.remaining == 0 {
                break;
            }
            let circuit_ids = answer.restored.into_iter().map(|circuit| circuit.id).collect();
            daemon
                .routing()
                .confirm_moves(api::ConfirmMovesRequest { circuit_ids, ..Default::default() })
                .await
                .unwrap();
        }
        println!(
            "| {nodes} | {circuits} | {hit} | {restored} | {:.0} ms |",
            failed.elapsed().as_secs_f64() * 1e3
        );
    }
}

pub fn through_the_cli() {
    table(&["nodes", "`route`", "`status`", "`network`", "`inspect`"]);
    for nodes in SIZES {
        let daemon = serve(nodes, 200, &[]);
        let commands: [&[&str]; 4] =
            [&["route", "0", "13", "odu0"], &["status"], &["network"], &["inspect", "network.toml"]];
        let medians = commands.map(|arguments| {
            let mut times = [0; 7].map(|_| {
                let (started, mut command) =
                    (Instant::now(), daemon.home.command(env!("CARGO_BIN_EXE_lightroute")));
                assert!(
                    command
                        .env("LIGHTROUTE_CLIENT_ADDRESS", &daemon.address)
                        .args(arguments)
                        .output()
                        .unwrap()
                        .status
                        .success()
                );
                started.elapsed().as_secs_f64() * 1e3
            });
            format!("{:.0} ms", quantile(&mut times, 0.5))
        });
        println!("| {nodes} | {} |", medians.join(" | "));
    }
}
