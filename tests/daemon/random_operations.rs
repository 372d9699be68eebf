//! Seeded operations of every kind, with restarts. After each, the daemon's state must pass the audit,
//! and equal a model that is built from its answers alone.

use std::collections::BTreeMap;

use api::route_demand_response::Outcome;
use rand::{RngExt, SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;

use crate::{
    audit::{Snapshot, audit},
    prelude::*,
};

const NETWORK: &str = "a-b:40 a-b:odu2 b-c:odu3 c-d:48 d-e:oduc1 e-f:odu3 f-a:odu4 a-d:32 b-e:odu3 c-f:24 g-a:odu2 g-d:40 g-e:odu1";

struct Run {
    daemon: Daemon,
    rng: ChaCha8Rng,
    state: Snapshot,
    /// Each circuit as the last answer about it gave it.
    model: BTreeMap<String, api::Circuit>,
    made: u32,
    /// How often each kind of operation took effect.
    effects: BTreeMap<&'static str, u32>,
}

/// A circuit without what the topology decides.
fn essence(mut circuit: api::Circuit) -> api::Circuit {
    for path in circuit.path.iter_mut().chain(&mut circuit.backup_path) {
        (path.state, path.length_km, path.latency_ms) = (0, None, None);
    }
    circuit
}

impl Run {
    fn one_in(&mut self, odds: u32) -> bool {
        self.rng.random_ratio(1, odds)
    }

    fn node(&mut self) -> String {
        self.state.network.nodes.choose(&mut self.rng).unwrap().name.clone()
    }

    fn lightpath(&mut self) -> String {
        self.state.network.lightpaths.choose(&mut self.rng).unwrap().id.clone()
    }

    fn circuit(&mut self) -> String {
        self.state.circuits.choose(&mut self.rng).map_or("none".to_owned(), |circuit| circuit.id.clone())
    }

    fn signal(&mut self) -> (i32, Option<api::OduFlex>) {
        let signals = [
            Signal::Odu0,
            Signal::Odu1,
            Signal::Odu1,
            Signal::Odu2,
            Signal::Odu2,
            Signal::Odu2e,
            Signal::Odu3,
            Signal::Oduflex,
        ];
        let signal = *signals.choose(&mut self.rng).unwrap();
        let size = Some(api::odu_flex::Size::GfpSlots(self.rng.random_range(1..7)));
        (
            signal.into(),
            (signal == Signal::Oduflex).then_some(api::OduFlex { size, transcoding_factor: None }),
        )
    }

    fn constraints(&mut self) -> api::Constraints {
        let mut limits = api::Constraints::default();
        match self.rng.random_range(0..16) {
            0 => limits.exclude_nodes.push(self.node()),
            1 => limits.exclude_lightpaths.push(self.lightpath()),
            2 => limits.exclude_srlgs.push("duct 1".into()),
            3 => limits.include_nodes.push(self.node()),
            4 => limits.max_hops = Some(2),
            5 => limits.max_length_km = Some(250.0),
            6 | 7 => limits.diverse_from.push(api::DiverseFrom {
                circuit_id: self.circuit(),
                diversity: self.rng.random_range(1..4),
            }),
            _ => {}
        }
        limits
    }

    fn demand(&mut self) -> api::RouteDemandRequest {
        self.made += 1;
        let (signal, flex) = self.signal();
        api::RouteDemandRequest {
            circuit_id: format!("c{}", self.made),
            source: self.node(),
            destination: self.node(),
            signal,
            flex,
            unidirectional: self.one_in(3),
            constraints: Some(self.constraints()),
            protection: if self.one_in(5) { self.rng.random_range(1..4) } else { 0 },
            priority: self.rng.random_range(0..3),
            pinned: self.one_in(12),
            hold_seconds: if self.one_in(5) { 3_600 } else { 0 },
            ..Default::default()
        }
    }

    fn learn(&mut self, kind: &'static str, circuits: impl IntoIterator<Item = api::Circuit>) {
        for circuit in circuits.into_iter().map(essence) {
            let before = self.model.insert(circuit.id.clone(), circuit.clone());
            let may_move_it =
                !before.as_ref().is_some_and(|before| before.pinned) || !["room", "restore"].contains(&kind);
            assert!(may_move_it || before.as_ref() == Some(&circuit), "{kind} moved pinned {circuit:?}");
            self.count(kind, before != Some(circuit));
        }
    }

    fn learn_results(
        &mut self,
        kind: &'static str,
        results: impl IntoIterator<Item = api::RouteDemandResponse>,
    ) {
        let circuits = results.into_iter().filter_map(|result| match result.outcome? {
            Outcome::Circuit(circuit) => Some(circuit),
            Outcome::Blocked(_) => None,
        });
        self.learn(kind, circuits);
    }

    fn count(&mut self, kind: &'static str, took_effect: bool) {
        *self.effects.entry(kind).or_default() += u32::from(took_effect);
    }

    async fn on_circuits(&mut self) -> Result<(), tonic::Status> {
        let (mut routing, circuit_id) = (self.daemon.routing(), self.circuit());
        match self.rng.random_range(0..22) {
            0..4 => {
                let request = self.demand();
                let answer = routing.route_demand(request.clone()).await?.into_inner();
                assert_eq!(
                    routing.route_demand(request).await?.into_inner().outcome,
                    answer.outcome,
                    "a retry differs"
                );
                self.learn_results("route", [answer]);
            }
            4 | 5 => {
                let request = api::RouteBatchRequest {
                    demands: vec![self.demand(), self.demand()],
                    atomic: self.one_in(2),
                    dry_run: false,
                };
                self.learn_results("batch", routing.route_batch(request).await?.into_inner().results);
            }
            6..12 => {
                let request = api::MakeRoomRequest { demand: Some(self.demand()), max_moves: 0 };
                let answer = routing.make_room(request.clone()).await?.into_inner();
                // Prices refresh in the background, so a search that found no plan may find one next time.
                if let Some(Outcome::Circuit(_)) = &answer.result.as_ref().unwrap().outcome {
                    let again = routing.make_room(request).await?.into_inner();
                    assert_eq!(again.moves, answer.moves, "a retry differs");
                    assert_eq!(again.result.unwrap().outcome, answer.result.clone().unwrap().outcome);
                }
                self.learn("room", answer.moves);
                self.learn_results("route", answer.result);
            }
            12..15 => {
                let released = self.daemon.release(&circuit_id).await;
                let old = self.model.remove(&circuit_id);
                assert_eq!(released, old.is_some());
                self.count("release", released);
                if let Some(old) = old.filter(|_| self.one_in(3)) {
                    self.adopt(old).await?;
                }
            }
            15 => self.learn(
                "commit",
                routing.commit_circuit(api::CommitCircuitRequest { circuit_id }).await?.into_inner().circuit,
            ),
            16 | 17 => {
                let protection = self.one_in(4).then(|| self.rng.random_range(0..4));
                let request = api::RerouteCircuitRequest {
                    circuit_id,
                    constraints: Some(self.constraints()),
                    protection,
                    ..Default::default()
                };
                self.learn_results("reroute", routing.reroute_circuit(request).await?.into_inner().result);
            }
            18 => {
                let (signal, flex) = self.signal();
                let request = api::ResizeCircuitRequest { circuit_id, signal, flex, ..Default::default() };
                self.learn_results("resize", routing.resize_circuit(request).await?.into_inner().result);
            }
            _ => {
                if let Some(owner) =
                    self.state.pending.choose(&mut self.rng).map(|pending| pending.circuit_id.clone())
                {
                    assert!(self.daemon.confirm(&owner).await);
                    self.count("confirm", true);
                }
            }
        }
        Ok(())
    }

    async fn adopt(&mut self, old: api::Circuit) -> Result<(), tonic::Status> {
        let ends = old.path.clone().unwrap().nodes;
        let api::Circuit { signal, flex, unidirectional, protection, path, backup_path, .. } = old;
        let base = demand(&format!("{} again", old.id), &ends[0], ends.last().unwrap(), Signal::Unspecified);
        let circuits = vec![api::RouteDemandRequest {
            signal,
            flex,
            unidirectional,
            protection,
            path,
            backup_path,
            ..base
        }];
        let answer = self
            .daemon
            .routing()
            .adopt_circuits(api::AdoptCircuitsRequest { circuits, ..Default::default() })
            .await?;
        self.learn_results("adopt", answer.into_inner().results);
        Ok(())
    }

    async fn on_the_network(&mut self) -> Result<(), tonic::Status> {
        let (mut network, lightpath_id) = (self.daemon.network(), self.lightpath());
        let mut update = api::UpdateTopologyRequest::default();
        match self.rng.random_range(0..14) {
            0..3 => {
                let state = *[LightpathState::Down, LightpathState::Down, LightpathState::Draining]
                    .choose(&mut self.rng)
                    .unwrap();
                self.daemon.set_state(&lightpath_id, state).await;
            }
            3 => drop(
                network
                    .set_node_state(api::SetNodeStateRequest {
                        node: self.node(),
                        state: LightpathState::Down.into(),
                    })
                    .await?,
            ),
            4..6 => {
                for node in self.state.network.nodes.iter().map(|node| node.name.clone()) {
                    network
                        .set_node_state(api::SetNodeStateRequest { node, state: LightpathState::Up.into() })
                        .await?;
                }
                for lightpath in &self.state.network.lightpaths {
                    self.daemon.set_state(&lightpath.id, LightpathState::Up).await;
                }
            }
            6..9 => {
                let request =
                    api::RestoreCircuitsRequest { include_draining: self.one_in(2), ..Default::default() };
                let answer = self.daemon.routing().restore_circuits(request).await?.into_inner();
                assert!(
                    answer
                        .restored
                        .iter()
                        .all(|circuit| circuit.path.as_ref().unwrap().state() != LightpathState::Down)
                );
                self.learn("restore", answer.restored);
            }
            9 => {
                // A name that sorts first renumbers every node and lightpath.
                let name = format!("0{}", self.made);
                let lightpath = |b| api::Lightpath {
                    a: name.clone(),
                    b,
                    capacity: 16,
                    length_km: Some(80.0),
                    ..Default::default()
                };
                update.add_lightpaths = vec![lightpath(self.node()), lightpath(self.node())];
                update.add_nodes = vec![api::Node { name, ..Default::default() }];
            }
            10 => update.remove_lightpaths.push(lightpath_id),
            11 => update.resize_lightpaths.push(api::Resize {
                lightpath_id,
                capacity: self.rng.random_range(8..60),
                server: String::new(),
            }),
            12 => {
                let api::GetNetworkResponse { nodes, mut lightpaths, .. } = self.state.network.clone();
                let changed = self.rng.random_range(0..lightpaths.len());
                (lightpaths[changed].length_km, lightpaths[changed].srlgs) =
                    (Some(self.rng.random_range(50.0..150.0)), vec!["duct 1".into()]);
                network
                    .apply_topology(api::ApplyTopologyRequest { nodes, lightpaths, dry_run: false })
                    .await?;
                self.count("apply", true);
            }
            _ => {
                self.daemon.restart();
                assert_eq!(audit(&self.daemon).await, self.state, "a restart changed the state");
                self.count("restart", true);
            }
        }
        if update != api::UpdateTopologyRequest::default() {
            network.update_topology(update).await?;
            self.count("update", true);
        }
        Ok(())
    }

    async fn step(&mut self) {
        let result = if self.one_in(5) { self.on_the_network().await } else { self.on_circuits().await };
        if let Err(status) = result {
            let refusals =
                [Code::InvalidArgument, Code::NotFound, Code::FailedPrecondition, Code::AlreadyExists];
            assert!(refusals.contains(&status.code()), "{status:?}");
        }
        self.state = audit(&self.daemon).await;
        let listed: BTreeMap<_, _> = self
            .state
            .circuits
            .iter()
            .map(|circuit| (circuit.id.clone(), essence(circuit.clone())))
            .collect();
        assert_eq!(listed, self.model, "the circuits are not those that the answers gave");
    }
}

/// `RANDOM_SEEDS=100` makes a longer run.
#[tokio::test]
async fn nothing_is_held_twice_and_every_circuit_keeps_its_terms() {
    let seeds = std::env::var("RANDOM_SEEDS").map_or(4, |seeds| seeds.parse().unwrap());
    let mut effects = BTreeMap::new();
    for seed in 0..seeds {
        let mut network = spec(NETWORK);
        for (index, lightpath) in network.lightpaths.iter_mut().enumerate() {
            (lightpath.length_km, lightpath.srlgs) =
                (Some(60.0 + 7.0 * index as f64), vec![format!("duct {}", index % 6)]);
        }
        let daemon =
            Daemon::on_spec(network, &["--policy", ["bundled", "cspf", "bundled", "sap"][seed as usize % 4]]);
        let state = audit(&daemon).await;
        let mut run = Run {
            daemon,
            rng: ChaCha8Rng::seed_from_u64(seed),
            state,
            model: BTreeMap::new(),
            made: 0,
            effects,
        };
        for _ in 0..500 {
            run.step().await;
        }
        effects = run.effects;
    }
    let kinds = [
        "adopt", "apply", "batch", "commit", "confirm", "release", "reroute", "resize", "restart", "restore",
        "room", "route", "update",
    ];
    assert!(
        kinds.iter().all(|kind| effects.get(kind) > Some(&0)),
        "some kind of operation never took effect: {effects:?}"
    );
}
