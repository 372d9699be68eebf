//! The one owner of live state.
//!
//! A call waits in a bounded queue for its turn with the [`state`], and its answer waits for the commit
//! that covers what it shows. Deciding is split from booking: [`plan`] reads a ledger and proposes
//! steps, in a turn or on a snapshot, and [`booking`] checks them again and makes them so.

mod background;
mod backup;
mod booking;
mod circuit_calls;
mod clock;
mod codec;
mod counters;
mod error;
mod estimate;
mod events;
mod explain;
mod given;
mod handle;
mod history;
mod keeper;
mod load;
mod models;
mod network_calls;
mod plan;
mod planner;
mod read_calls;
mod records;
mod refused;
mod remap;
mod request;
mod reroute;
mod restoration;
mod shadow;
mod state;
mod topology_change;
mod topology_edit;
mod turns;

pub use backup::Image;
pub use counters::{Counters, DecisionOutcome, Histogram, Refusal};
pub use error::Error;
pub use events::{Change, Event, Watcher};
pub use explain::Comparison;
pub use handle::{Caller, Engine, Settings, Status, View};
pub use history::PastDemand;
pub use models::{GateScore, ModelInfo, ModelOrigin, PolicyChoice};
pub use network_calls::{Failure, Impact};
pub use read_calls::Overview;
pub use request::{Answer, GivenPath, GivenRoute, Outcome, Reroute, RouteRequest};
pub use restoration::Restoration;
pub use shadow::{ShadowReport, Tally};
pub use topology_edit::{Differences, TopologyDifference, TopologyEdit};
