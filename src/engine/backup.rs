//! Copying the whole state out, and replacing it, while serving.

use std::io;

use tokio::task::block_in_place;

use super::{
    Caller, Change, Engine, Error, View,
    codec::Codec,
    history::History,
    load::load,
    models::Shelf,
    records::{self, keys, stored},
    state::State,
    turns::Access,
};
use crate::{
    network::Ledger,
    store::{MemoryStore, Store, Table, Write, backup},
};

/// A state's records at one revision. It is cheap to take, and slow to write out.
pub struct Image {
    ledger: Ledger,
    codec: Codec,
    shelf: Shelf,
    history: History,
    meta: Vec<Write>,
}

impl Image {
    fn of(state: &State) -> Self {
        let traffic =
            records::write(Table::Meta, keys::TRAFFIC, &state.estimate.record(state.ledger.topology()));
        let given = state
            .given_topology
            .iter()
            .map(|spec| records::write(Table::Meta, keys::GIVEN_TOPOLOGY, &stored::Topology::from(spec)));
        Self {
            ledger: state.ledger.clone(),
            codec: state.codec.clone(),
            shelf: state.shelf.clone(),
            history: state.history.clone(),
            meta: given.chain([traffic, records::head(state.revision)]).collect(),
        }
    }

    fn records(&self) -> impl Iterator<Item = Write> {
        let (topology, codec) = (self.ledger.topology(), &self.codec);
        let nodes = topology
            .spec()
            .nodes
            .iter()
            .map(|node| records::write(Table::Nodes, &node.name, &stored::Node::from(node)));
        let lightpaths = topology.lightpaths().map(|id| {
            records::write(Table::Lightpaths, &topology.lightpath(id).id, &codec.lightpath_record(id))
        });
        let circuits = self.ledger.circuits().map(|circuit| {
            records::write(Table::Circuits, circuit.id.as_str(), &codec.circuit_record(circuit))
        });
        let groups = self
            .ledger
            .groups()
            .map(|group| records::write(Table::Moves, group.owner.as_str(), &codec.group_record(group)));
        let network = nodes.chain(lightpaths).chain(circuits).chain(groups);
        self.meta.iter().cloned().chain(network).chain(self.shelf.records()).chain(self.history.records())
    }

    /// Writes a backup file.
    pub fn write_to(&self, out: impl io::Write) -> io::Result<()> {
        let mut file = backup::Writer::new(out)?;
        self.records().try_for_each(|record| file.write(&record))?;
        file.finish()?.flush()
    }
}

impl Engine {
    /// The whole state, to write a backup file from.
    pub async fn image(&self, caller: &Caller) -> Result<Image, Error> {
        let image = self.turn(caller, Access::Read, |state| {
            state.history.seal(&mut state.journal.writes);
            tracing::info!(target: "audit", revision = state.revision, actor = &*state.actor, change = "backup taken");
            Ok(Image::of(state))
        });
        Ok(image.await?.value)
    }

    /// Replaces the state with that of a backup file, and returns its number of circuits. Unless
    /// `replace` is set, it refuses to discard any circuit.
    pub async fn restore_backup(
        &self,
        caller: &Caller,
        file: impl io::Read + Send + 'static,
        replace: bool,
    ) -> Result<View<usize>, Error> {
        let shared = self.0.shared.clone();
        let read = self.0.searches.run(move || {
            let unusable =
                |error: &dyn std::fmt::Display| Error::Invalid(format!("the backup cannot be used: {error}"));
            let mut store = MemoryStore::default();
            store.lead()?;
            backup::restore(&mut store, file).map_err(|error| unusable(&error))?;
            let mut restored = load(&mut store, &shared).map_err(|error| unusable(&error))?;
            restored.prepare_if_small();
            Ok((Image::of(&restored).records().collect::<Vec<_>>(), Box::new(restored)))
        });
        let (records, mut restored) = read.await?;
        let swap = move |state: &mut State| {
            let circuits = state.ledger.circuit_count();
            if circuits > 0 && !replace {
                return Err(Error::Precondition(format!(
                    "restoring would discard the {circuits} circuits that are booked; ask to replace them"
                )));
            }
            restored.journal = std::mem::take(&mut state.journal);
            restored.journal.writes.extend(
                Image::of(state).records().map(|record| Write { value: None, ..record }).chain(records),
            );
            // The gap in the revisions tells every watcher to list again.
            restored.revision = restored.revision.max(state.revision) + 1;
            restored.actor = state.actor.clone();
            *state = *restored;
            tracing::info!(target: "audit", revision = state.revision, actor = &*state.actor, change = "backup restored");
            state.record(Change::Model { name: state.planner.name().clone(), pinned: state.shelf.pinned });
            state.shared.routers_stale.notify_one();
            Ok(state.ledger.circuit_count())
        };
        self.turn(caller, Access::Write, move |state| block_in_place(|| swap(state))).await
    }
}
