//! The networks and traffic that a general model is trained on.

use std::sync::Arc;

use super::{generate, lesson::Course};
use crate::{
    network::{Signal, Traffic, builtin},
    sim::{Scenario, episode_rng},
};

/// The weight of all the generated courses, where each of the paper's six has one.
const GENERATED_WEIGHT: f64 = 10.0;
/// Generated courses that fill sooner are mostly luck, and those that take longer are slow.
const FILL_DEMANDS: std::ops::Range<f64> = 25.0..5_000.0;

/// The paper's three networks under its two kinds of traffic and under bidirectional demands, and
/// `count` generated ones. No other real network is among them, so any is a fair test.
pub fn wide_mix(seed: u64, count: usize) -> Vec<Course> {
    let mut courses: Vec<_> =
        ["nsfnet", "gbn", "rings"].into_iter().filter_map(paper_courses).flatten().collect();
    let generated = (0..).filter_map(|number| {
        let mut rng = episode_rng(seed, number);
        let topology = generate::topology(&mut rng)?;
        let traffic = generate::traffic(&topology, &mut rng)?;
        Some(Scenario::new(Arc::new(topology), traffic))
            .filter(|scenario| FILL_DEMANDS.contains(&scenario.demands_to_fill()))
    });
    courses.extend(generated.take(count).map(|scenario| Course {
        name: format!("{count} generated networks"),
        scenario,
        weight: GENERATED_WEIGHT / count as f64,
    }));
    courses
}

fn paper_courses(name: &str) -> Option<[Course; 3]> {
    let topology = Arc::new(builtin::topology(name)?);
    let uniform = Traffic::uniform(&topology).ok()?;
    let large = [Signal::Odu2, Signal::Odu3, Signal::Odu4].map(|signal| (signal, 1.0));
    let bidirectional =
        uniform.clone().with_signals(&topology, large.to_vec()).ok()?.with_bidirectional_share(1.0);
    let realistic = builtin::realistic_traffic(&topology).ok()?;
    let kinds =
        [("uniform", uniform, 1.0), ("realistic", realistic, 1.0), ("bidirectional", bidirectional, 0.3)];
    Some(kinds.map(|(kind, traffic, weight)| Course {
        name: format!("{name} {kind}"),
        scenario: Scenario::new(topology.clone(), traffic),
        weight,
    }))
}
