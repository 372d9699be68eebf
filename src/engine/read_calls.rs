//! The calls that read the state as a whole.

use std::sync::Arc;

use super::{Caller, Engine, Error, PastDemand, View, Watcher, turns::Access};
use crate::network::{Ledger, LightpathState, Occupancy};

/// The state in a few figures.
#[derive(Clone, Debug)]
pub struct Overview {
    /// The use of each link.
    pub occupancy: Occupancy,
    /// The number of circuits, holds included.
    pub circuits: usize,
    /// The number of holds.
    pub holds: usize,
    /// The number of circuits whose moves wait to be confirmed.
    pub unconfirmed_moves: usize,
    /// The serving model's name.
    pub model: Arc<str>,
    /// Whether it is pinned.
    pub pinned: bool,
    /// Why CSPF answers in its place, where it does.
    pub model_problem: Option<String>,
    /// The weight of the traffic estimate, in demands.
    pub demands_learned: u64,
}

impl Overview {
    /// The mean share of a link that is in use, and the largest.
    pub fn utilization(&self) -> (f64, f64) {
        let links = self.occupancy.topology().links();
        let shares = links
            .clone()
            .map(|link| f64::from(self.occupancy.used(link)) / f64::from(self.occupancy.capacity(link)));
        let (sum, most) = shares.fold((0.0, 0.0), |(sum, most), share| (sum + share, share.max(most)));
        (sum / links.len().max(1) as f64, most)
    }

    /// The lightpaths that are down, or that end at a node that is.
    pub fn lightpaths_down(&self) -> usize {
        let topology = self.occupancy.topology();
        topology.lightpaths().filter(|&lightpath| topology.state(lightpath) == LightpathState::Down).count()
    }
}

impl Engine {
    /// The circuits and their occupancy, at one revision.
    pub async fn snapshot(&self, caller: &Caller) -> Result<View<Ledger>, Error> {
        self.turn(caller, Access::Read, |state| Ok(state.ledger.clone())).await
    }

    /// Runs `read`, which may take long, on a snapshot and off the engine's turn.
    pub async fn scan<T: Send + 'static>(
        &self,
        caller: &Caller,
        read: impl FnOnce(&Ledger) -> Result<T, Error> + Send + 'static,
    ) -> Result<View<T>, Error> {
        let snapshot = self.snapshot(caller).await?;
        self.0.searches.run(move || Ok(snapshot.with(read(&snapshot.value)?))).await
    }

    /// The state in a few figures.
    pub async fn overview(&self, caller: &Caller) -> Result<View<Overview>, Error> {
        self.turn(caller, Access::Read, |state| {
            Ok(Overview {
                occupancy: state.ledger.occupancy().clone(),
                circuits: state.ledger.circuit_count(),
                holds: state.holds.len(),
                unconfirmed_moves: state.ledger.groups().len(),
                model: state.planner.name().clone(),
                pinned: state.shelf.pinned,
                model_problem: state.planner.problem().map(str::to_owned),
                demands_learned: state.estimate.weight() as u64,
            })
        })
        .await
    }

    /// The recent demands, oldest first.
    pub async fn history(&self, caller: &Caller) -> Result<Vec<PastDemand>, Error> {
        let history = self.turn(caller, Access::Read, |state| Ok(state.history.clone())).await?.value;
        self.0.searches.run(move || Ok(history.demands())).await
    }

    /// The changes after revision `seen`, or from now on.
    pub async fn watch(&self, caller: &Caller, seen: Option<u64>) -> Result<Watcher, Error> {
        let now = self.turn(caller, Access::Read, |_| Ok(())).await?.revision;
        Watcher::new(self.0.shared.events.clone(), seen.unwrap_or(now))
    }
}
