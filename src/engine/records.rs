//! Between the network's types and the records of `records.proto`.

use prost::Message;

use crate::{
    network::{
        Constraints, DiverseFrom, Diversity, LightpathSpec, LightpathState, NodeSpec, Position, Reserved,
        Signal, Terms, TopologySpec, Tributary,
    },
    store::{Table, Write},
};

#[allow(clippy::enum_variant_names, reason = "generated")]
pub mod stored {
    include!(concat!(env!("OUT_DIR"), "/lightroute.records.rs"));
}

/// The keys of [`Table::Meta`].
pub mod keys {
    pub const HEAD: &str = "head";
    pub const GIVEN_TOPOLOGY: &str = "given-topology";
    pub const MODELS: &str = "models";
    pub const TRAFFIC: &str = "traffic";
    pub const PROBE: &str = "probe";
}

/// The newest encoding of records that this release reads, and the one that it writes.
pub const FORMAT_VERSION: u32 = 1;

/// What is wrong with a record.
pub type Damage = String;

pub fn write(table: Table, key: &str, record: &impl Message) -> Write {
    Write { table, key: key.to_owned(), value: Some(record.encode_to_vec()) }
}

pub fn head(revision: u64) -> Write {
    write(Table::Meta, keys::HEAD, &stored::Head { format_version: FORMAT_VERSION, revision })
}

fn narrow<C: FromIterator<u16>>(numbers: Vec<u32>) -> C {
    numbers.into_iter().map(|number| number as u16).collect()
}

fn widen(numbers: &[u16]) -> Vec<u32> {
    numbers.iter().map(|&number| number.into()).collect()
}

impl From<&Tributary> for stored::Tributary {
    fn from(tributary: &Tributary) -> Self {
        Self { slots: widen(&tributary.slots), port: tributary.port.into() }
    }
}

impl From<stored::Tributary> for Tributary {
    fn from(record: stored::Tributary) -> Self {
        Self { slots: narrow(record.slots), port: record.port as u16 }
    }
}

impl From<Signal> for stored::Signal {
    fn from(signal: Signal) -> Self {
        use stored::signal::Kind;
        let (kind, size) = match signal {
            Signal::Odu0 => (Kind::Odu0, 0),
            Signal::Odu1 => (Kind::Odu1, 0),
            Signal::Odu2 => (Kind::Odu2, 0),
            Signal::Odu3 => (Kind::Odu3, 0),
            Signal::Odu4 => (Kind::Odu4, 0),
            Signal::Odu2e => (Kind::Odu2e, 0),
            Signal::FlexCbr { kbps } => (Kind::FlexCbr, kbps),
            Signal::FlexGfp { slots } => (Kind::FlexGfp, slots.into()),
        };
        Self { kind: kind.into(), size }
    }
}

pub fn signal(record: Option<stored::Signal>) -> Result<Signal, Damage> {
    use stored::signal::Kind;
    let signal = record.and_then(|record| match Kind::try_from(record.kind).ok()? {
        Kind::Odu2e => Some(Signal::Odu2e),
        Kind::FlexCbr => Signal::flex_cbr(record.size),
        Kind::FlexGfp => Signal::flex_gfp(record.size),
        Kind::Odu0 | Kind::Odu1 | Kind::Odu2 | Kind::Odu3 | Kind::Odu4 => {
            Signal::PAPER.get(record.kind as usize).copied()
        }
    });
    signal.ok_or_else(|| "its signal is not known".to_owned())
}

const STATES: [(LightpathState, stored::State); 3] = [
    (LightpathState::Up, stored::State::Up),
    (LightpathState::Draining, stored::State::Draining),
    (LightpathState::Down, stored::State::Down),
];

const DIVERSITIES: [(Diversity, stored::Diversity); 3] = [
    (Diversity::Link, stored::Diversity::Link),
    (Diversity::Node, stored::Diversity::Node),
    (Diversity::Srlg, stored::Diversity::Srlg),
];

fn number_of<T: PartialEq, S: Copy + Into<i32>>(table: &[(T, S)], value: Option<T>) -> i32 {
    table.iter().find(|(ours, _)| Some(ours) == value.as_ref()).map_or(0, |&(_, stored)| stored.into())
}

fn value_of<T: Copy, S: Copy + Into<i32>>(table: &[(T, S)], number: i32) -> Option<T> {
    table.iter().find(|&&(_, stored)| stored.into() == number).map(|&(ours, _)| ours)
}

impl From<&Terms> for stored::Terms {
    fn from(terms: &Terms) -> Self {
        let constraints = terms.constraints.clone();
        let diverse_from = constraints.diverse_from.iter().map(|other| stored::DiverseFrom {
            circuit: other.circuit.as_str().to_owned(),
            diversity: number_of(&DIVERSITIES, Some(other.diversity)),
        });
        Self {
            diverse_from: diverse_from.collect(),
            exclude_nodes: constraints.exclude_nodes,
            exclude_lightpaths: constraints.exclude_lightpaths,
            exclude_srlgs: constraints.exclude_srlgs,
            include_nodes: constraints.include_nodes,
            max_hops: constraints.max_hops,
            max_length_km: constraints.max_length_km,
            max_latency_ms: constraints.max_latency_ms,
            protection: number_of(&DIVERSITIES, terms.protection),
            priority: terms.priority,
            pinned: terms.pinned,
        }
    }
}

impl From<stored::Terms> for Terms {
    fn from(record: stored::Terms) -> Self {
        let diverse_from = record.diverse_from.iter().map(|other| DiverseFrom {
            circuit: other.circuit.as_str().into(),
            diversity: value_of(&DIVERSITIES, other.diversity).unwrap_or(Diversity::Link),
        });
        let constraints = Constraints {
            max_hops: record.max_hops,
            max_length_km: record.max_length_km,
            max_latency_ms: record.max_latency_ms,
            diverse_from: diverse_from.collect(),
            include_nodes: record.include_nodes,
            exclude_nodes: record.exclude_nodes,
            exclude_lightpaths: record.exclude_lightpaths,
            exclude_srlgs: record.exclude_srlgs,
        };
        Self {
            constraints,
            protection: value_of(&DIVERSITIES, record.protection),
            priority: record.priority,
            pinned: record.pinned,
        }
    }
}

impl From<&NodeSpec> for stored::Node {
    fn from(node: &NodeSpec) -> Self {
        let (x, y) = node.position.map(|at| (at.x, at.y)).unzip();
        Self { name: node.name.clone(), x, y, state: number_of(&STATES, Some(node.state)) }
    }
}

impl From<&LightpathSpec> for stored::Lightpath {
    fn from(lightpath: &LightpathSpec) -> Self {
        Self {
            id: lightpath.id.clone(),
            serial: 0,
            a: lightpath.a.clone(),
            b: lightpath.b.clone(),
            kind: lightpath.kind.to_string(),
            state: number_of(&STATES, Some(lightpath.state)),
            length_km: lightpath.length_km,
            latency_ms: lightpath.latency_ms,
            srlgs: lightpath.srlgs.clone(),
            reserved_a_to_b: lightpath.reserved.units[0],
            reserved_b_to_a: lightpath.reserved.units[1],
            reserved_slots: widen(&lightpath.reserved.slots),
            reserved_ports: widen(&lightpath.reserved.ports),
        }
    }
}

impl From<&TopologySpec> for stored::Topology {
    fn from(spec: &TopologySpec) -> Self {
        Self {
            nodes: spec.nodes.iter().map(Into::into).collect(),
            lightpaths: spec.lightpaths.iter().map(Into::into).collect(),
        }
    }
}

impl TryFrom<stored::Topology> for TopologySpec {
    type Error = Damage;

    fn try_from(record: stored::Topology) -> Result<Self, Damage> {
        let state = |number| value_of(&STATES, number).unwrap_or(LightpathState::Down);
        let nodes = record.nodes.into_iter().map(|node| NodeSpec {
            name: node.name,
            position: node.x.zip(node.y).map(|(x, y)| Position { x, y }),
            state: state(node.state),
        });
        let lightpaths = record.lightpaths.into_iter().map(|record| {
            Ok(LightpathSpec {
                kind: record.kind.parse().map_err(|error| format!("{error}"))?,
                state: state(record.state),
                id: record.id,
                a: record.a,
                b: record.b,
                length_km: record.length_km,
                latency_ms: record.latency_ms,
                srlgs: record.srlgs,
                reserved: Reserved {
                    units: [record.reserved_a_to_b, record.reserved_b_to_a],
                    slots: narrow(record.reserved_slots),
                    ports: narrow(record.reserved_ports),
                },
            })
        });
        Ok(Self { nodes: nodes.collect(), lightpaths: lightpaths.collect::<Result<_, Damage>>()? })
    }
}
