//! Topology and traffic files, one file a format. `docs/files.md` is the reference.
//!
//! A reader of someone else's format only fills a draft with what its file says. Naming, pairing
//! one-way links and settling capacity happen once, in the draft.

mod attributes;
mod draft;
mod edge_list;
mod error;
mod format;
mod gml;
mod gnpy;
mod graphml;
mod json;
mod layers;
mod link_table;
mod node_link;
mod number;
mod own_toml;
mod rfc8345;
mod sndlib;
mod table;
mod tapi;
mod text;
mod traffic;

pub use error::FormatError;
pub use format::Format;
pub use json::json_fault;
pub use own_toml::to_toml;
pub use traffic::{HistoryRow, TimedDemand, TrafficSource, load_traffic, parse_traffic, write_history};

use crate::network::{LightpathKind, Topology, builtin};
use error::Problem;

/// The largest file that is read.
pub const MAX_FILE_BYTES: usize = 128 << 20;
/// The deepest nesting of lists, objects or elements.
pub const MAX_DEPTH: usize = 64;
/// The most values in a JSON file, or elements and texts in an XML file, which bounds memory.
pub const MAX_VALUES: usize = 10_000_000;

/// What a file may leave open.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ImportOptions {
    /// What a lightpath is where the file does not say.
    pub default_kind: LightpathKind,
    /// The network or topology to read, from a file that holds several.
    pub layer: Option<String>,
}

/// A topology, and how it was come by.
#[derive(Clone, Debug)]
pub struct Imported {
    /// The network.
    pub topology: Topology,
    /// The format that the content turned out to have.
    pub format: Format,
    /// What was read, assumed and skipped, one sentence each.
    pub notes: Vec<String>,
    /// The links from a node to itself, which are left out.
    pub self_loops: usize,
}

/// Reads the built-in network or the file that `source` names. A built-in name comes first, so a
/// file called `nsfnet` is `./nsfnet`.
pub fn load_topology(source: &str, options: &ImportOptions) -> Result<Imported, FormatError> {
    let Some(spec) = builtin::spec(source, options.default_kind) else {
        return parse_topology(source, &text::read_file(source, &builtin::NAMES)?, options);
    };
    let refuse = |problem: Problem| problem.in_file(source, "");
    Format::BuiltIn.check_layer(options).map_err(refuse)?;
    let topology = Topology::new(spec).map_err(|error| refuse(Problem::new(error)))?;
    Ok(Imported { topology, format: Format::BuiltIn, notes: Vec::new(), self_loops: 0 })
}

/// Reads a topology in any format. The content decides which; `file_name` is for error messages.
pub fn parse_topology(
    file_name: &str,
    bytes: &[u8],
    options: &ImportOptions,
) -> Result<Imported, FormatError> {
    let text = text::decode(file_name, bytes)?;
    format::read(file_name, &text, options).map_err(|problem| problem.in_file(file_name, &text))
}
