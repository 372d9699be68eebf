//! Starting the engine, and the handle through which everything else reaches it.

use std::{
    path::PathBuf,
    sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use tokio::{
    sync::{Notify, mpsc, oneshot, watch},
    task::JoinHandle,
};
use tokio_util::sync::CancellationToken;

use super::{
    Counters, Error, PolicyChoice,
    background::{Priority, Workers},
    events::EventLog,
    keeper::Keeper,
    models::{self, Folder},
    state::State,
    turns::{Access, Call, Turn, Turns},
};
use crate::{network::Topology, store::Store};

/// The actor of changes that no caller asked for.
pub static DAEMON: LazyLock<Arc<str>> = LazyLock::new(|| "lightrouted".into());

/// How the engine starts.
pub struct Settings {
    /// The topology that the operator named. It is applied as its difference from the last one named.
    pub topology: Option<Topology>,
    /// What an empty store starts with, if no topology is named.
    pub default_topology: Topology,
    /// The model to serve and pin, if it differs from the last one named.
    pub policy: Option<PolicyChoice>,
    /// The folder to watch for checkpoints.
    pub models: Option<PathBuf>,
    /// How many calls may wait for their turn.
    pub queue: usize,
    /// How many demands and releases the history keeps.
    pub history_rows: usize,
}

/// What the engine can do at present.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Status {
    /// It has not yet heard from its store.
    #[default]
    Starting,
    /// It answers every call.
    Serving,
    /// It answers reads, while its store refuses writes for this reason.
    ReadOnly(String),
    /// Another daemon leads, at this address where it is known.
    Standby(Option<String>),
    /// Its store cannot be reached, for this reason.
    Unavailable(String),
}

impl Status {
    pub(super) fn refusal(&self) -> Error {
        match self {
            Self::Standby(leader) => Error::NotLeader(leader.clone()),
            Self::ReadOnly(why) => {
                Error::Unavailable(format!("changes are refused until the store recovers: {why}"))
            }
            Self::Unavailable(why) => Error::Unavailable(format!("the store is unavailable: {why}")),
            Self::Starting | Self::Serving => Error::Unavailable("the daemon is starting".to_owned()),
        }
    }
}

/// Who makes a call.
#[derive(Clone, Debug)]
pub struct Caller {
    /// The name that events and the audit log give.
    pub actor: Arc<str>,
    /// When the caller stops waiting.
    pub deadline: Option<Instant>,
}

impl Caller {
    /// The daemon itself.
    pub fn daemon() -> Self {
        Self { actor: DAEMON.clone(), deadline: None }
    }

    pub(super) fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| deadline <= Instant::now())
    }
}

/// An answer, with the durable state that it was given in.
#[derive(Clone, Debug)]
pub struct View<T> {
    /// The topology that the answer's ids refer to.
    pub topology: Arc<Topology>,
    /// The revision of the state.
    pub revision: u64,
    /// The answer.
    pub value: T,
}

impl<T> View<T> {
    pub(super) fn with<U>(&self, value: U) -> View<U> {
        View { topology: self.topology.clone(), revision: self.revision, value }
    }
}

/// What the engine's task, its keeper and its handles all reach.
pub struct Shared {
    counters: Mutex<Counters>,
    pub status: watch::Sender<Status>,
    pub events: Arc<EventLog>,
    /// Signalled when the topology or the traffic has changed since the routers were prepared.
    pub routers_stale: Notify,
    pub history_rows: usize,
}

impl Shared {
    pub fn counters(&self) -> MutexGuard<'_, Counters> {
        self.counters.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A handle to the engine. It needs tokio's multi-threaded runtime.
#[derive(Clone)]
pub struct Engine(pub(super) Arc<Inner>);

pub struct Inner {
    calls: mpsc::Sender<Box<dyn Turn>>,
    started: Instant,
    pub shared: Arc<Shared>,
    pub folder: Option<Folder>,
    /// For callers' searches and scans.
    pub searches: Workers,
    /// For testing and preparing models, so that no caller waits behind that.
    pub upkeep: Workers,
    /// Traffic is down while these are planned, so they wait for no other search and yield to none.
    pub restorations: Workers,
}

impl Engine {
    /// Starts the engine on `store`. The task ends, with the store closed, after `stop` or on an error
    /// that waiting cannot mend.
    pub fn start(
        store: Box<dyn Store>,
        settings: Settings,
        stop: CancellationToken,
    ) -> Result<(Self, JoinHandle<Result<(), Error>>), Error> {
        let shared = Arc::new(Shared {
            counters: Mutex::default(),
            status: watch::Sender::default(),
            events: Arc::default(),
            routers_stale: Notify::new(),
            history_rows: settings.history_rows,
        });
        let (calls, queue) = mpsc::channel(settings.queue.max(1));
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let engine = Self(Arc::new(Inner {
            calls,
            started: Instant::now(),
            shared: shared.clone(),
            folder: settings.models.clone().map(Folder::new),
            searches: Workers::new("search", cores.clamp(2, 8), 256, Priority::Yielding)?,
            upkeep: Workers::new("upkeep", 2, 16, Priority::Yielding)?,
            restorations: Workers::new("restore", 1, 64, Priority::Full)?,
        }));

        let (news, heard) = mpsc::unbounded_channel();
        let turns = Turns::new(shared.clone(), store.is_shared());
        let keeper = Keeper { store, settings, shared, news, under_way: false };
        let keeper = std::thread::Builder::new().name("store".to_owned()).spawn(|| keeper.run());
        let keeper =
            keeper.map_err(|error| Error::Internal(format!("cannot start the store's thread: {error}")))?;
        let upkeep = tokio::spawn(models::keep_up(engine.clone()));
        let task = tokio::spawn(async move {
            let outcome = turns.run(queue, heard, stop).await;
            upkeep.abort();
            // A panic of the keeper has already ended the turns with an error.
            let _ = tokio::task::spawn_blocking(|| keeper.join()).await;
            outcome
        });
        Ok((engine, task))
    }

    /// What the engine can do, as that changes.
    pub fn status(&self) -> watch::Receiver<Status> {
        self.0.shared.status.subscribe()
    }

    /// What it has done. This needs no turn, so it answers on a standby and under overload.
    pub fn counters(&self) -> Counters {
        self.0.shared.counters().clone()
    }

    /// How long it has run.
    pub fn uptime(&self) -> Duration {
        self.0.started.elapsed()
    }

    /// Gives `work` a turn with the state, and waits until what it saw and did is durable. A caller is
    /// refused at once when the queue is full; the daemon's own calls wait.
    pub(super) async fn turn<T: Send + 'static>(
        &self,
        caller: &Caller,
        access: Access,
        work: impl FnOnce(&mut State) -> Result<T, Error> + Send + 'static,
    ) -> Result<View<T>, Error> {
        let place = match self.0.calls.try_reserve() {
            Ok(place) => place,
            Err(mpsc::error::TrySendError::Full(())) if !Arc::ptr_eq(&caller.actor, &DAEMON) => {
                self.0.shared.counters().overloaded += 1;
                return Err(Error::Overloaded("the queue of calls is full"));
            }
            Err(_) => self.0.calls.reserve().await.map_err(|_| Error::stopping())?,
        };
        let (reply, answer) = oneshot::channel();
        place.send(Box::new(Call {
            caller: caller.clone(),
            access,
            work: Some(work),
            answer: Err(Error::DeadlineExceeded),
            reply,
        }));
        answer.await.unwrap_or_else(|_| Err(Error::stopping()))
    }
}
