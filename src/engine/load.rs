//! Rebuilding the state from a store.

use std::sync::Arc;

use prost::Message;
use rustc_hash::FxHashMap;

use super::{
    codec::Codec,
    estimate::Estimate,
    handle::{DAEMON, Shared},
    history::History,
    models::Shelf,
    records::{Damage, FORMAT_VERSION, keys, stored},
    refused::Refused,
    state::{Journal, State},
};
use crate::{
    network::{Ledger, Topology, TopologySpec, quoted},
    store::{Store, StoreError, Table},
};

/// The single records of a store.
pub struct Meta(FxHashMap<String, Vec<u8>>);

impl Meta {
    pub fn read(store: &mut dyn Store) -> Result<Self, StoreError> {
        let mut meta = Self(FxHashMap::default());
        store.scan(Table::Meta, &mut |key, value| {
            meta.0.insert(key.to_owned(), value.to_owned());
            Ok(())
        })?;
        match meta.get::<stored::Head>(keys::HEAD)? {
            Some(head) if head.format_version > FORMAT_VERSION => Err(StoreError::Unusable(format!(
                "the records have format version {}, and this release reads up to {FORMAT_VERSION}; upgrade lightroute",
                head.format_version
            ))),
            _ => Ok(meta),
        }
    }

    pub fn get<M: Message + Default>(&self, key: &str) -> Result<Option<M>, StoreError> {
        let record = self.0.get(key).map(|bytes| M::decode(bytes.as_slice())).transpose();
        record.map_err(|error| damaged(Table::Meta, key, error))
    }

    pub fn given_topology(&self) -> Result<Option<TopologySpec>, StoreError> {
        let spec = self.get::<stored::Topology>(keys::GIVEN_TOPOLOGY)?.map(TryInto::try_into).transpose();
        spec.map_err(|damage| damaged(Table::Meta, keys::GIVEN_TOPOLOGY, damage))
    }
}

fn damaged(table: Table, key: &str, damage: impl std::fmt::Display) -> StoreError {
    StoreError::Unusable(format!("record {} of {} cannot be used: {damage}", quoted(key), table.name()))
}

fn each<M: Message + Default>(
    store: &mut dyn Store,
    table: Table,
    mut visit: impl FnMut(&str, M) -> Result<(), Damage>,
) -> Result<(), StoreError> {
    store.scan(table, &mut |key, value| {
        let visited =
            M::decode(value).map_err(|error| error.to_string()).and_then(|record| visit(key, record));
        visited.map_err(|damage| damaged(table, key, damage))
    })
}

fn all<M: Message + Default>(store: &mut dyn Store, table: Table) -> Result<Vec<M>, StoreError> {
    let mut records = Vec::new();
    each(store, table, |_, record| {
        records.push(record);
        Ok(())
    })?;
    Ok(records)
}

/// An empty store gives a network with no nodes, at revision 0.
pub fn load(store: &mut dyn Store, shared: &Arc<Shared>) -> Result<State, StoreError> {
    let meta = Meta::read(store)?;
    let (ledger, codec) = load_ledger(store)?;
    let topology = ledger.topology();

    let choice = meta.get(keys::MODELS)?.unwrap_or_default();
    let shelf = Shelf::from_records(choice, all(store, Table::Models)?)
        .map_err(|damage| damaged(Table::Meta, keys::MODELS, damage))?;
    let estimate = Estimate::from_record(&meta.get(keys::TRAFFIC)?.unwrap_or_default(), topology);
    let mut history = History::new(shared.history_rows);
    each(store, Table::History, |key, chunk| history.load(key, chunk))?;

    Ok(State {
        revision: meta.get::<stored::Head>(keys::HEAD)?.map_or(0, |head| head.revision),
        planner: shelf.serving.quick_planner(topology),
        holds: ledger
            .circuits()
            .filter_map(|circuit| Some((circuit.expires_at_ms?, circuit.id.clone())))
            .collect(),
        given_topology: meta.given_topology()?,
        ledger,
        codec,
        shelf,
        shadow: None,
        estimate,
        history,
        refused: Refused::default(),
        journal: Journal::default(),
        actor: DAEMON.clone(),
        shared: shared.clone(),
    })
}

/// The occupancy is not stored: booking each circuit again proves that they all fit.
fn load_ledger(store: &mut dyn Store) -> Result<(Ledger, Codec), StoreError> {
    let record =
        stored::Topology { nodes: all(store, Table::Nodes)?, lightpaths: all(store, Table::Lightpaths)? };
    let serials: FxHashMap<_, _> =
        record.lightpaths.iter().map(|lightpath| (lightpath.id.clone(), lightpath.serial)).collect();
    let topology = record.try_into().and_then(|spec| Topology::new(spec).map_err(|error| error.to_string()));
    let topology = topology
        .map_err(|damage| StoreError::Unusable(format!("the stored topology cannot be used: {damage}")))?;

    let mut ledger = Ledger::new(Arc::new(topology));
    let codec = Codec::new(ledger.topology().clone(), |id| serials.get(id).copied());
    let mut reader = codec.reader();
    each(store, Table::Circuits, |_, record| {
        ledger.insert(reader.circuit(record)?).map_err(|error| error.to_string())
    })?;
    each(store, Table::Moves, |owner, record| {
        ledger.hold(reader.group(owner, record)?).map_err(|error| error.to_string())
    })?;
    Ok((ledger, codec))
}
