//! The `run` command.

use std::{
    io::{self, Write},
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use anyhow::{Context, ensure};
use clap::value_parser;
use indicatif::{ProgressBar, ProgressStyle};
use lightroute::{
    policy::{
        Checkpoint,
        link_price::{self, LinkPrice},
    },
    sim::Scenario,
    train::evolution::{self, Budget, Course, Event, Settings},
};

use crate::{Run, network::NetworkOptions, note, paper};

const AGENTS: [&str; 4] = [link_price::AGENT, "afterstate", "links-paths", "links-weights"];

/// Options of `run`.
#[derive(Debug, clap::Args)]
pub struct Options {
    /// The kind of model
    #[arg(long, default_value = link_price::AGENT, value_parser = AGENTS)]
    agent: String,
    /// A network to train on: a file, nsfnet, gbn, geant2 or rings [default: a wide mix for link-price, else nsfnet]
    #[arg(long, value_name = "T", num_args = 1..)]
    topology: Vec<String>,
    #[command(flatten)]
    network: NetworkOptions,
    /// How long to train
    #[arg(long, default_value_t = 300, value_parser = value_parser!(u64).range(1..=1 << 30))]
    seconds: u64,
    /// The seed of everything random
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// The folder for checkpoints
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    link_price: LinkPriceOptions,
    #[command(flatten)]
    paper: paper::AgentOptions,
}

#[derive(Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "The link-price agent")]
struct LinkPriceOptions {
    /// Start from untrained weights, not from the bundled model
    #[arg(long)]
    from_scratch: bool,
    /// Start from this checkpoint, not from the bundled model
    #[arg(long, value_name = "FILE", conflicts_with = "from_scratch")]
    from: Option<PathBuf>,
    /// Train for so many updates in place of --seconds, which gives the same model every time
    #[arg(long, conflicts_with = "seconds", value_parser = value_parser!(u64).range(1..))]
    updates: Option<u64>,
}

/// Trains the agent that `options` names.
pub fn run(options: Options) -> anyhow::Result<()> {
    let Options { agent, topology: mut names, network, seconds, seed, out, link_price, paper } = options;
    let is_link_price = agent == link_price::AGENT;
    ensure!(
        is_link_price || link_price == LinkPriceOptions::default(),
        "--from-scratch, --from and --updates are for the link-price agent, not {agent}"
    );
    ensure!(
        !is_link_price || paper == paper::AgentOptions::default(),
        "--run-name, --steps and the settings of TRPO are for the paper's agents; choose one with --agent"
    );
    if names.is_empty() && !(is_link_price && network == NetworkOptions::default()) {
        names.push("nsfnet".to_owned());
    }
    let load = |name: &String| network.load(name).map(|it| (it.description, it.topology, it.source.traffic));
    let networks = names.iter().map(load).collect::<Result<_, _>>()?;
    std::fs::create_dir_all(&out).with_context(|| format!("cannot make the folder {}", out.display()))?;
    let run = Run { agent, networks, seconds, seed, out, stop: stop_on_signal()? };
    if is_link_price { train_link_price(run, &link_price) } else { paper::run(&run, &paper) }
}

/// A flag that the first Ctrl-C or SIGTERM sets. The second ends the process.
fn stop_on_signal() -> anyhow::Result<Arc<AtomicBool>> {
    let stop = Arc::new(AtomicBool::new(false));
    let flag = stop.clone();
    ctrlc::set_handler(move || {
        if flag.swap(true, Ordering::Relaxed) {
            std::process::exit(130);
        }
        note(format_args!("stopping after a last evaluation; interrupt again to stop now"));
    })?;
    Ok(stop)
}

fn train_link_price(run: Run, options: &LinkPriceOptions) -> anyhow::Result<()> {
    let start = match &options.from {
        Some(path) => {
            let bytes = Checkpoint::read_bytes(path)?;
            let model = Checkpoint::from_bytes(&bytes).and_then(|stored| LinkPrice::from_checkpoint(&stored));
            Some(model.with_context(|| format!("--from {}", path.display()))?)
        }
        None if options.from_scratch => None,
        None => Some(LinkPrice::bundled()?),
    };
    let budget = options.updates.map_or(Budget::Time(Duration::from_secs(run.seconds)), Budget::Updates);
    let course =
        |(name, topology, traffic)| Course { name, scenario: Scenario::new(topology, traffic), weight: 1.0 };
    let courses = match run.networks.is_empty() {
        true => evolution::wide_mix(run.seed, budget.generated_networks()),
        false => run.networks.into_iter().map(course).collect(),
    };
    // A name of its own keeps a run from replacing the better model of an earlier one.
    let time = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S-%3f");
    let path = run.out.join(format!("{}-{time}.safetensors", link_price::AGENT));
    let bar =
        ProgressBar::new(1_000).with_style(ProgressStyle::with_template("{wide_bar} {percent}% {elapsed}")?);
    let best = evolution::train(
        courses,
        &Settings { start, budget, seed: run.seed },
        &path,
        &run.stop,
        &mut |event| match event {
            Event::Progress(done) => bar.set_position((done * 1_000.0) as u64),
            Event::Evaluated { updates, gain, published } => bar.suspend(|| {
                let fate = if published { "published" } else { "no better" };
                note(format_args!("after {updates} updates: {:+.2}% against cspf, {fate}", 100.0 * gain));
            }),
        },
    );
    bar.finish_and_clear();
    let best = best?;
    note(format_args!(
        "the best carries {:.0} units an episode, and cspf {:.0}",
        best.score, best.cspf_score
    ));
    Ok(writeln!(io::stdout(), "{}", path.display())?)
}
