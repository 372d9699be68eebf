//! The `report` command.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use clap::value_parser;
use lightroute::{
    report::{Contender, Findings, Settings},
    sim::Scenario,
};

use crate::{
    evaluate::{policy_name, prepare},
    network::OneNetwork,
    note,
};

/// Options of `report`.
#[derive(Debug, clap::Args)]
pub struct Options {
    #[command(flatten)]
    network: OneNetwork,
    /// What to set against CSPF: bundled, sp, sap, betweenness, weighted-betweenness, or a checkpoint
    #[arg(long, value_name = "P", num_args = 1.., default_values = ["bundled"], value_parser = policy_name)]
    policy: Vec<String>,
    /// The page to write, whose name ends in .html
    #[arg(long, value_name = "FILE", default_value = "report.html")]
    out: PathBuf,
    /// Play this many times the demands: four times halves the intervals
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..=100))]
    effort: u32,
    /// The seed of the demands
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

/// Measures the network, writes the page, and prints each policy's load at 1% blocking.
pub fn report(options: &Options) -> anyhow::Result<()> {
    let out = &options.out;
    check_destination(out).with_context(|| format!("--out {}", out.display()))?;
    let network = options.network.load()?;
    let scenario = Scenario::new(network.topology, network.source.traffic);
    let mut contenders: Vec<Contender> = Vec::new();
    for name in &options.policy {
        // CSPF and the bound are in every report.
        if name != "cspf" && contenders.iter().all(|(known, _)| known != name) {
            contenders.extend(prepare(name, &scenario)?.map(|router| (name.clone(), router)));
        }
    }
    let settings = Settings { seed: options.seed, effort: options.effort };
    let findings = Findings::measure(&scenario, &contenders, settings, |step| note(format_args!("{step}")))?;
    std::fs::write(out, findings.to_html(&network.description))
        .with_context(|| format!("cannot write {}", out.display()))?;
    note(format_args!("wrote {}", out.display()));
    Ok(io::stdout().write_all(findings.summary().as_bytes())?)
}

/// A slip of the hand should cost neither a topology file nor minutes of simulation.
fn check_destination(out: &Path) -> anyhow::Result<()> {
    ensure!(out.extension().is_some_and(|ending| ending == "html"), "expected a name that ends in .html");
    ensure!(out.with_file_name(".").is_dir(), "its folder does not exist");
    Ok(())
}
