//! The live state, and the journal of what has changed in it since the last commit began.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use prost::Message;

use super::{
    Change, DecisionOutcome, Event, Outcome,
    codec::Codec,
    estimate::Estimate,
    given::CONTROLLER,
    handle::Shared,
    history::History,
    models::Shelf,
    plan::Step,
    planner::Planner,
    records::{self, keys},
    refused::Refused,
    shadow::Shadow,
};
use crate::{
    network::{Circuit, CircuitId, Ledger, TopologySpec},
    store::{Table, Write},
};

/// What the next commit writes and announces.
#[derive(Default)]
pub struct Journal {
    pub writes: Vec<Write>,
    pub events: Vec<Event>,
    /// Whether answers must wait for it. They need not for the history and the traffic estimate.
    pub binding: bool,
}

impl Journal {
    pub fn save(&mut self, table: Table, key: &str, record: Option<impl Message>) {
        self.writes.push(Write {
            table,
            key: key.to_owned(),
            value: record.map(|record| record.encode_to_vec()),
        });
        self.binding = true;
    }
}

/// Everything that the engine owns. Only the engine's task touches it.
pub struct State {
    pub ledger: Ledger,
    pub revision: u64,
    /// For the ledger's topology.
    pub codec: Codec,
    pub planner: Planner,
    /// The holds, by the time at which they expire.
    pub holds: BTreeSet<(u64, CircuitId)>,
    pub shelf: Shelf,
    pub shadow: Option<Shadow>,
    pub estimate: Estimate,
    pub history: History,
    pub refused: Refused,
    /// The last topology that a daemon was started with.
    pub given_topology: Option<TopologySpec>,
    pub journal: Journal,
    /// Whose turn it is.
    pub actor: Arc<str>,
    pub shared: Arc<Shared>,
}

impl State {
    /// What a search needs to go on off the engine's turn.
    pub fn for_search(&self) -> (Ledger, Planner) {
        (self.ledger.clone(), self.planner.fork())
    }

    /// Gives `change` the next revision.
    pub fn record(&mut self, change: Change) {
        self.revision += 1;
        let topology = self.ledger.topology().clone();
        self.journal.events.push(Event {
            revision: self.revision,
            actor: self.actor.clone(),
            topology,
            change,
        });
        self.journal.binding = true;
    }

    pub fn save_circuit(&mut self, id: &CircuitId, circuit: Option<&Circuit>) {
        self.journal.save(
            Table::Circuits,
            id.as_str(),
            circuit.map(|circuit| self.codec.circuit_record(circuit)),
        );
    }

    pub fn save_moves(&mut self, owner: &CircuitId) {
        let record = self.ledger.group(owner.as_str()).map(|group| self.codec.group_record(group));
        self.journal.save(Table::Moves, owner.as_str(), record);
    }

    /// Adds the history and the traffic estimate to the journal, where they have changed.
    pub fn save_observations(&mut self) {
        self.history.seal(&mut self.journal.writes);
        if self.estimate.take_unsaved() {
            self.journal.writes.push(records::write(
                Table::Meta,
                keys::TRAFFIC,
                &self.estimate.record(self.ledger.topology()),
            ));
        }
    }

    /// Hands over the journal, closed with the revision that it reaches.
    pub fn take_journal(&mut self) -> Journal {
        if self.journal.binding {
            self.journal.writes.push(records::head(self.revision));
        }
        std::mem::take(&mut self.journal)
    }

    /// Counts and learns from steps that answer new demands, which took `spent` to decide.
    pub fn observe(&mut self, steps: &[Step], dry_run: bool, spent: Duration) {
        let mut counters = self.shared.counters();
        let each = spent / steps.len().max(1) as u32;
        for step in steps {
            let (circuit, serving) = (step.circuit(), self.planner.name());
            let (outcome, policy) = match step {
                Step::Refuse { .. } if dry_run => (DecisionOutcome::DryRun, serving),
                _ if dry_run => (DecisionOutcome::DryRun, &circuit.decided_by),
                Step::Keep(_) => (DecisionOutcome::Repeated, &circuit.decided_by),
                Step::Refuse { .. } => (DecisionOutcome::Blocked, serving),
                Step::Book(_) | Step::Move { .. } => (DecisionOutcome::Booked, &circuit.decided_by),
            };
            let stood_in =
                outcome != DecisionOutcome::Repeated && policy != serving && *policy != *CONTROLLER;
            counters.decided(outcome, policy, circuit.demand.signal.units(), stood_in, each);
            if !matches!(outcome, DecisionOutcome::Booked | DecisionOutcome::Blocked) {
                continue;
            }
            if let Step::Refuse { outcome: Outcome::Blocked(blocked), .. } = step {
                counters.refused(self.ledger.topology(), &circuit.demand, blocked);
            }
            let booked = outcome == DecisionOutcome::Booked;
            self.refused.count(
                &mut self.ledger,
                circuit,
                if booked { Ok(()) } else { Err(step.blocked_reason()) },
            );
            self.history.asked(self.ledger.topology(), &circuit.demand, booked.then_some(&circuit.id));
            if self.estimate.learn(&circuit.demand) {
                self.shared.routers_stale.notify_one();
            }
            if let Some(shadow) = &mut self.shadow {
                shadow.offer(circuit, booked);
            }
        }
    }

    /// Lets the shadow follow steps that no policy is to be judged on: adoptions and moves.
    pub fn mirror(&mut self, steps: &[Step]) {
        let Some(shadow) = &mut self.shadow else { return };
        for step in steps.iter().filter(|step| matches!(step, Step::Book(_) | Step::Move { .. })) {
            // A circuit that the shadow has no room for is no refusal of its own making.
            let _ = shadow.mirror(step.circuit());
        }
    }
}
