//! The `evaluate` command.

use std::convert::Infallible;

use anyhow::{Context, ensure};
use clap::value_parser;
use lightroute::{
    formats::TimedDemand,
    policy::{BUILTIN_NAMES, Effort, Model, Router, Source},
    sim::{self, Arrival, Blocking, Bound, Churn, MAX_EPISODE_DEMANDS, Scenario},
};

use crate::{network::OneNetwork, note, results::Results};

const BOUND: &str = "bound";
const DEFAULT_EPISODES: f64 = 4_000.0;
/// The demands times the links that the default number of episodes comes to at most: about a minute a policy.
const DEFAULT_WORK: f64 = 3e9;

/// Options of `evaluate`.
#[derive(Debug, clap::Args)]
pub struct Options {
    #[command(flatten)]
    network: OneNetwork,
    /// bundled, cspf, sp, sap, betweenness, weighted-betweenness, bound, or a checkpoint
    #[arg(long, value_name = "P", num_args = 1.., default_values = ["bundled", "cspf"], value_parser = policy_name)]
    policy: Vec<String>,
    /// The times to fill the network until the first refusal [default: 4000, or fewer where they are long]
    #[arg(long, value_parser = value_parser!(u64).range(1..=10_000_000))]
    episodes: Option<u64>,
    /// Move up to so many circuits to let in a demand that has no room
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = value_parser!(u8).range(..=64))]
    moves: u8,
    /// Let circuits come and go at this load, and measure the bandwidth refused
    #[arg(long, value_name = "ERLANG", conflicts_with_all = ["episodes", "moves"], value_parser = load)]
    load: Option<f64>,
    /// The arrivals to count under --load
    #[arg(long, requires = "load", default_value_t = 1_000_000, value_parser = value_parser!(u64).range(1..=1 << 32))]
    arrivals: u64,
    /// The seed of the demands
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// A built-in name in the one spelling that results are compared by, or a checkpoint's path as it is.
pub fn policy_name(text: &str) -> Result<String, Infallible> {
    let known = BUILTIN_NAMES.into_iter().chain([BOUND]).find(|name| name.eq_ignore_ascii_case(text));
    Ok(known.unwrap_or(text).to_owned())
}

fn load(text: &str) -> anyhow::Result<f64> {
    let load = text.parse().ok().filter(|load| (0.001..=Blocking::MAX_LOAD).contains(load));
    load.with_context(|| format!("expected 0.001 to {} Erlang", Blocking::MAX_LOAD))
}

/// A policy by name, ready for the network. The bound has no router.
type Player<'a> = (&'a str, Option<Box<dyn Router>>);

/// Plays each policy, and prints the results.
pub fn evaluate(options: &Options) -> anyhow::Result<()> {
    let network = options.network.load()?;
    let scenario = Scenario::new(network.topology, network.source.traffic);
    let players = options.policy.iter().map(|name| Ok((name.as_str(), prepare(name, &scenario)?)));
    let players = players.collect::<anyhow::Result<Vec<Player>>>()?;
    let history = network.source.history.filter(|_| options.episodes.is_none() && options.moves == 0);
    let results = match (options.load, history) {
        (Some(load), _) => {
            let routers = without_bound(players, "leave out --load")?.into_iter();
            let play = |router: &dyn Router| {
                sim::evaluate_churn(router, &scenario, load, options.arrivals, options.seed)
            };
            Results::of_churn(
                load,
                &routers.map(|(name, router)| (name, play(router.as_ref()))).collect::<Vec<_>>(),
            )
        }
        (None, Some(history)) => {
            let routers =
                without_bound(players, "give --episodes to draw demands like the history's")?.into_iter();
            let play = |router: &mut dyn Router| {
                Churn::new(scenario.empty().clone()).play(router, arrivals(&history))
            };
            Results::of_replay(
                &routers.map(|(name, mut router)| (name, play(router.as_mut()))).collect::<Vec<_>>(),
            )
        }
        (None, None) => fill(options, &scenario, &players)?,
    };
    Ok(results.print(options.json)?)
}

/// The built-in policy or the checkpoint called `name`.
pub fn load_model(name: &str) -> anyhow::Result<Model> {
    match Source::find(name)? {
        Source::BuiltIn(model) => Ok(model),
        Source::File(bytes) => Model::from_bytes(name, &bytes).with_context(|| name.to_owned()),
    }
}

/// The router of the policy or checkpoint called `name`, or `None` for the bound.
pub fn prepare(name: &str, scenario: &Scenario) -> anyhow::Result<Option<Box<dyn Router>>> {
    if name == BOUND {
        return Ok(None);
    }
    let model = load_model(name)?;
    let router = model.policy.prepare(scenario.topology(), scenario.traffic(), Effort::Thorough);
    Ok(Some(router.with_context(|| name.to_owned())?))
}

fn without_bound<'a>(
    players: Vec<Player<'a>>,
    advice: &str,
) -> anyhow::Result<Vec<(&'a str, Box<dyn Router>)>> {
    let routers = players.into_iter().map(|(name, router)| Some((name, router?))).collect::<Option<_>>();
    routers.with_context(|| format!("the bound is for episodes that end at the first refusal; {advice}"))
}

fn arrivals(history: &[TimedDemand]) -> impl Iterator<Item = Arrival> {
    let start = history.first().map_or(0.0, |first| first.at_seconds);
    history.iter().map(move |past| Arrival {
        time: past.at_seconds - start,
        duration: past.duration_seconds.unwrap_or(f64::INFINITY),
        demand: past.demand,
    })
}

fn fill(options: &Options, scenario: &Scenario, players: &[Player]) -> anyhow::Result<Results> {
    let demands = scenario.demands_to_fill();
    ensure!(
        demands <= MAX_EPISODE_DEMANDS as f64,
        "this network takes about {demands:.0} demands to fill, and the limit of an episode is \
         {MAX_EPISODE_DEMANDS}; give smaller lightpaths or larger --signals"
    );
    let affordable = DEFAULT_WORK / (demands * scenario.topology().link_count() as f64);
    let episodes = options.episodes.unwrap_or(affordable.clamp(4.0, DEFAULT_EPISODES) as u64);
    let mut scores = Vec::new();
    for (name, router) in players {
        let score = match (router.as_deref(), options.moves) {
            (None, _) => Bound::new(scenario).evaluate(episodes, options.seed),
            (Some(router), 0) => sim::evaluate(router, scenario, episodes, options.seed),
            (Some(router), moves) => {
                sim::evaluate_with_moves(router, scenario, episodes, options.seed, moves.into())
            }
        };
        if score.cut_short() > 0 {
            note(format_args!(
                "{name}: {} episodes stopped at the limit of {MAX_EPISODE_DEMANDS} demands",
                score.cut_short()
            ));
        }
        scores.push((*name, score));
    }
    Ok(Results::of_episodes(&scores))
}
