//! Circuits as records. They name lightpaths by serial, which no change of the topology alters.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::records::{Damage, signal, stored};
use crate::network::{Circuit, Demand, LightpathId, Move, MoveGroup, NodeId, Path, Terms, Topology};

/// Writes and reads the circuits of one topology.
#[derive(Clone)]
pub struct Codec {
    topology: Arc<Topology>,
    serials: Arc<[u32]>,
}

impl Codec {
    /// Keeps the serial that `known` gives a lightpath's id, and gives the others unused ones.
    pub fn new(topology: Arc<Topology>, known: impl Fn(&str) -> Option<u32>) -> Self {
        let kept: Vec<_> = topology.spec().lightpaths.iter().map(|lightpath| known(&lightpath.id)).collect();
        let taken: FxHashSet<_> = kept.iter().flatten().collect();
        let mut unused = (0..).filter(|serial| !taken.contains(serial));
        let serials = kept.iter().filter_map(|serial| serial.or_else(|| unused.next())).collect();
        Self { topology, serials }
    }

    /// The codec for a topology that replaces this one.
    pub fn successor(&self, topology: Arc<Topology>) -> Self {
        Self::new(topology, |id| {
            self.topology.find_lightpath(id).map(|lightpath| self.serials[lightpath.index()])
        })
    }

    pub fn lightpath_record(&self, lightpath: LightpathId) -> stored::Lightpath {
        stored::Lightpath {
            serial: self.serials[lightpath.index()],
            ..self.topology.lightpath(lightpath).into()
        }
    }

    pub fn circuit_record(&self, circuit: &Circuit) -> stored::Circuit {
        let path = |path: &Path| stored::Path {
            serials: path.links.iter().map(|link| self.serials[link.lightpath().index()]).collect(),
            tributaries: path.tributaries.iter().map(Into::into).collect(),
        };
        stored::Circuit {
            id: circuit.id.as_str().to_owned(),
            source: self.topology.node(circuit.demand.source).name.clone(),
            signal: Some(circuit.demand.signal.into()),
            bidirectional: circuit.demand.bidirectional,
            terms: (*circuit.terms != Terms::default()).then(|| circuit.terms.as_ref().into()),
            path: Some(path(&circuit.path)),
            backup: circuit.backup.as_ref().map(path),
            decided_by: circuit.decided_by.as_ref().to_owned(),
            expires_at_ms: circuit.expires_at_ms,
            created: circuit.created,
            terms_revision: circuit.terms_revision,
            revision: circuit.revision,
        }
    }

    pub fn group_record(&self, group: &MoveGroup) -> stored::MoveGroup {
        let moves = group.moves.iter().map(|step| stored::Move {
            before: step.before.as_ref().map(|before| self.circuit_record(before)),
            after: Some(self.circuit_record(&step.after)),
        });
        stored::MoveGroup { moves: moves.collect() }
    }

    pub fn reader(&self) -> CircuitReader<'_> {
        let lightpaths = self.serials.iter().copied().zip(self.topology.lightpaths()).collect();
        CircuitReader { topology: &self.topology, lightpaths, policies: FxHashSet::default() }
    }
}

pub struct CircuitReader<'a> {
    topology: &'a Topology,
    lightpaths: FxHashMap<u32, LightpathId>,
    /// A million circuits share a few names.
    policies: FxHashSet<Arc<str>>,
}

impl CircuitReader<'_> {
    pub fn circuit(&mut self, record: stored::Circuit) -> Result<Arc<Circuit>, Damage> {
        let source = self.topology.find_node(&record.source).ok_or("its source is not a node")?;
        let path = self.path(source, record.path.unwrap_or_default())?;
        let destination = self.topology.head(*path.links.last().ok_or("it has no path")?);
        let decided_by = self.policies.get(record.decided_by.as_str()).cloned().unwrap_or_else(|| {
            let name: Arc<str> = record.decided_by.into();
            self.policies.insert(name.clone());
            name
        });
        Ok(Arc::new(Circuit {
            id: record.id.as_str().into(),
            demand: Demand {
                source,
                destination,
                signal: signal(record.signal)?,
                bidirectional: record.bidirectional,
            },
            terms: record.terms.map_or_else(Terms::none, |terms| Arc::new(terms.into())),
            path,
            backup: record.backup.map(|backup| self.path(source, backup)).transpose()?,
            decided_by,
            expires_at_ms: record.expires_at_ms,
            created: record.created,
            terms_revision: record.terms_revision,
            revision: record.revision,
        }))
    }

    pub fn group(&mut self, owner: &str, record: stored::MoveGroup) -> Result<MoveGroup, Damage> {
        let moves = record.moves.into_iter().map(|step| {
            let before = step.before.map(|before| self.circuit(before)).transpose()?;
            Ok(Move { before, after: self.circuit(step.after.unwrap_or_default())? })
        });
        Ok(MoveGroup { owner: owner.into(), moves: moves.collect::<Result<_, Damage>>()? })
    }

    fn path(&self, mut at: NodeId, record: stored::Path) -> Result<Path, Damage> {
        let mut links = Vec::with_capacity(record.serials.len());
        for serial in &record.serials {
            let link =
                self.lightpaths.get(serial).and_then(|&lightpath| self.topology.link_from(at, lightpath));
            let link = link.ok_or("its path does not follow the lightpaths")?;
            at = self.topology.head(link);
            links.push(link);
        }
        Ok(Path {
            links: links.into(),
            tributaries: record.tributaries.into_iter().map(Into::into).collect(),
        })
    }
}
