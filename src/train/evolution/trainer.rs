//! A training run: updates, evaluations, and publishing the best model.

use std::{
    path::Path,
    sync::atomic::{AtomicBool, Ordering},
    time::{Duration, Instant},
};

use rayon::prelude::*;

use super::{
    lesson::{Course, MAX_FILL_DEMANDS, Prepared},
    strategy::{Strategy, UPDATE_COST},
    validation::{Marks, Validation},
};
use crate::policy::{
    CheckpointError, Metadata,
    link_price::{self, LinkPrice},
};

/// The parts of a run after which the model is evaluated, besides its start and its end.
const MILESTONES: [f64; 3] = [0.3, 0.6, 0.85];
/// The longest run that learns at the full rate.
const FULL_RATE_UPDATES: f64 = 1_500.0;
/// The share of a run that one evaluation takes.
const VALIDATION_SHARE: f64 = 0.012;
/// Training and validation draw from seeds of their own, far from those that people give `evaluate`.
const TRAINING_SEED: u64 = 0x7472_6169_6e00_0000;
const VALIDATION_SEED: u64 = 0x7661_6c69_6400_0000;

/// How long to train.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Budget {
    /// About so long.
    Time(Duration),
    /// So many updates, which gives the same model every time.
    Updates(u64),
}

impl Budget {
    /// The generated networks to train on. Preparing one takes a quarter of an update's time, which a
    /// short run cannot spend on hundreds.
    pub fn generated_networks(self) -> usize {
        let affordable = match self {
            Self::Time(time) => time.as_secs().saturating_mul(4),
            Self::Updates(updates) => updates,
        };
        affordable.clamp(16, 400) as usize
    }
}

/// The settings of a run.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The model to improve, or `None` to start anew.
    pub start: Option<LinkPrice>,
    /// How long to train.
    pub budget: Budget,
    /// The seed of everything random.
    pub seed: u64,
}

/// What a run tells whoever watches it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    /// This share of the run is done.
    Progress(f64),
    /// The model was evaluated.
    Evaluated {
        /// The updates so far.
        updates: u64,
        /// Its mean gain over CSPF, as a share.
        gain: f64,
        /// Whether it is the best so far, and so was written.
        published: bool,
    },
}

/// Why a run failed.
#[derive(Debug, thiserror::Error)]
pub enum TrainError {
    /// No course was given.
    #[error("there is no network to train on")]
    NoCourses,
    /// A network is too roomy to be filled thousands of times.
    #[error(
        "{name} takes about {demands:.0} demands to fill, and the limit for training is {MAX_FILL_DEMANDS}; \
         train with smaller lightpaths, as the model serves any capacity"
    )]
    NeverFills {
        /// The course.
        name: String,
        /// The demands that fill it.
        demands: f64,
    },
    /// The checkpoint cannot be written.
    #[error(transparent)]
    Checkpoint(#[from] CheckpointError),
}

/// Trains on `courses` until the budget is spent or `stop` is set, and returns what the best model's
/// checkpoint says. That is at `path` from the first evaluation on, and only a better one replaces it.
pub fn train(
    courses: Vec<Course>,
    settings: &Settings,
    path: &Path,
    stop: &AtomicBool,
    watch: &mut dyn FnMut(Event),
) -> Result<Metadata, TrainError> {
    let started = Instant::now();
    let seed = settings.seed.wrapping_mul(4);
    let courses = prepare(courses, seed ^ TRAINING_SEED)?;
    let (model, learning_rate) = match &settings.start {
        Some(model) => (model.clone(), 0.015),
        None => (LinkPrice::untrained(settings.seed), 0.04),
    };
    let mut strategy = Strategy::new(model, &courses, seed ^ TRAINING_SEED).ok_or(TrainError::NoCourses)?;
    let run_cost = match settings.budget {
        Budget::Time(time) => time.as_secs_f64() * 2e6,
        Budget::Updates(updates) => updates as f64 * UPDATE_COST,
    };
    // Noise moves the weights as far as the root of the updates, so a long run takes smaller steps.
    let learning_rate = learning_rate * (FULL_RATE_UPDATES * UPDATE_COST / run_cost).sqrt().min(1.0) as f32;
    // The upper limit keeps the wait after Ctrl-C to a few seconds.
    let validation =
        Validation::new(&courses, (VALIDATION_SHARE * run_cost).clamp(2e5, 8e6), seed ^ VALIDATION_SEED);
    let mut publisher = Publisher { validation, path, best: None, metadata: describe(&courses, settings) };
    watch(publisher.consider(&strategy)?);
    let (mut milestones, mut evaluated_at) = (MILESTONES.into_iter().peekable(), 0);
    loop {
        let done = match settings.budget {
            Budget::Time(time) => started.elapsed().as_secs_f64() / time.as_secs_f64().max(1e-9),
            Budget::Updates(updates) => strategy.updates as f64 / updates.max(1) as f64,
        };
        let over = done >= 1.0 || stop.load(Ordering::Relaxed);
        watch(Event::Progress(done.min(1.0)));
        if (over || milestones.next_if(|&milestone| done >= milestone).is_some())
            && strategy.updates > evaluated_at
        {
            evaluated_at = strategy.updates;
            watch(publisher.consider(&strategy)?);
        }
        if over {
            return Ok(publisher.metadata);
        }
        strategy.update(learning_rate * (1.0 - done) as f32, stop);
    }
}

fn prepare(courses: Vec<Course>, seed: u64) -> Result<Vec<Prepared>, TrainError> {
    let prepare = |course: Course| match course.scenario.demands_to_fill() {
        demands if demands > MAX_FILL_DEMANDS as f64 => {
            Err(TrainError::NeverFills { name: course.name, demands })
        }
        _ => Ok(Prepared::new(course, seed)),
    };
    courses.into_par_iter().with_max_len(1).map(prepare).collect()
}

fn describe(courses: &[Prepared], settings: &Settings) -> Metadata {
    let mut trained_on: Vec<_> = courses.iter().map(|prepared| prepared.course.name.clone()).collect();
    trained_on.dedup();
    Metadata {
        agent: link_price::AGENT.to_owned(),
        settings: serde_json::json!({ "from_scratch": settings.start.is_none() }),
        seed: settings.seed,
        trained_on,
        ..Metadata::default()
    }
}

/// Keeps the best model so far on disk.
struct Publisher<'a> {
    validation: Validation<'a>,
    path: &'a Path,
    best: Option<Marks>,
    metadata: Metadata,
}

impl Publisher<'_> {
    fn consider(&mut self, strategy: &Strategy) -> Result<Event, CheckpointError> {
        let marks = self.validation.mark(&strategy.model);
        let published = self.best.is_none_or(|best| marks.gain > best.gain);
        if published {
            self.best = Some(marks);
            (self.metadata.score, self.metadata.cspf_score) = (marks.units, marks.cspf_units);
            self.metadata.settings["updates"] = strategy.updates.into();
            strategy.model.to_checkpoint(self.metadata.clone()).write(self.path)?;
        }
        Ok(Event::Evaluated { updates: strategy.updates, gain: marks.gain, published })
    }
}
