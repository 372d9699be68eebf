//! The networks and demands that are measured.

use std::time::Duration;

use lightroute::{
    network::{LightpathKind, TopologySpec, builtin},
    service::api::{self, Signal},
};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{
    daemon::{Daemon, demand},
    mesh::gabriel_graph,
};

pub const SIZES: [usize; 4] = [14, 100, 500, 5_000];
/// So much that nothing is blocked.
pub const ROOMY: u32 = 1_000_000_000;

/// NSFNET, or a Gabriel graph in which neighbouring lightpaths share risks in pairs.
pub fn network(nodes: usize, units: u32) -> TopologySpec {
    let kind = LightpathKind::Units(units);
    let mut spec =
        if nodes == 14 { builtin::spec("nsfnet", kind).unwrap() } else { gabriel_graph(nodes, kind) };
    for (index, lightpath) in spec.lightpaths.iter_mut().enumerate() {
        lightpath.srlgs = vec![format!("duct {}", index / 2)];
    }
    spec
}

/// Starts a daemon, and gives it time to find its cuts.
pub fn serve(nodes: usize, units: u32, arguments: &[&str]) -> Daemon {
    let daemon = Daemon::on_spec(network(nodes, units), arguments);
    std::thread::sleep(Duration::from_millis(200 + nodes as u64));
    daemon
}

pub fn rng() -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(77)
}

pub fn random_demand(nodes: usize, signal: Signal, rng: &mut ChaCha8Rng) -> api::RouteDemandRequest {
    let source = rng.random_range(0..nodes);
    demand("", &source.to_string(), &((source + rng.random_range(1..nodes)) % nodes).to_string(), signal)
}

/// Books `count` random demands in one batch, and returns their answers.
pub async fn book_random(
    daemon: &Daemon,
    nodes: usize,
    signal: Signal,
    count: u64,
    rng: &mut ChaCha8Rng,
) -> Vec<api::RouteDemandResponse> {
    let demands = (0..count).map(|_| random_demand(nodes, signal, rng)).collect();
    let batch = api::RouteBatchRequest { demands, ..Default::default() };
    daemon.routing().route_batch(batch).await.unwrap().into_inner().results
}

pub fn dry(request: api::RouteDemandRequest) -> api::RouteDemandRequest {
    api::RouteDemandRequest { dry_run: true, ..request }
}

/// The demand whose path has the median number of hops.
pub async fn typical_demand(daemon: &Daemon, nodes: usize) -> api::RouteDemandRequest {
    let [_, _, median, ..] = short_to_long(daemon, nodes).await;
    median
}

/// Of 101 random demands in order of hops, the middle one of each fifth.
pub async fn short_to_long(daemon: &Daemon, nodes: usize) -> [api::RouteDemandRequest; 5] {
    let (mut rng, mut tried) = (rng(), Vec::new());
    for _ in 0..101 {
        let request = random_demand(nodes, Signal::Odu0, &mut rng);
        tried.push((
            crate::daemon::carried(daemon.ask(dry(request.clone())).await).path.unwrap().hops.len(),
            request,
        ));
    }
    tried.sort_by_key(|(hops, _)| *hops);
    [10, 30, 50, 70, 90].map(|rank| tried[rank].1.clone())
}
