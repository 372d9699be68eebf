//! Looks for networks and loads on which the bundled model does worse than CSPF.
//!
//! `sweep [SEED]` plays generated networks, and prints a table. The model was trained on those of seed 1.

use lightroute::{
    policy::{Cspf, Effort, Policy, Router, link_price::LinkPrice},
    sim::{self, Estimate, Scenario},
    train::evolution::wide_mix,
};

const NETWORKS: usize = 100;
/// Erlangs, for each demand that CSPF fits into the empty network.
const LOADS: [f64; 6] = [0.4, 0.6, 0.8, 1.1, 1.6, 3.0];
const ARRIVALS: u64 = 48_000;
/// The standard errors beyond which a difference is taken to be no chance.
const CLEAR: f64 = 3.0;

/// What CSPF scored, and by how much the model did better.
type Lead = (f64, Estimate);

/// The leads in units before the first refusal, and then in bandwidth refused at each load.
fn leads(routers: [&dyn Router; 2], scenario: &Scenario, seed: u64) -> Vec<Lead> {
    let episodes = (30_000.0 / scenario.demands_to_fill()).clamp(16.0, 400.0) as u64;
    let [own, cspf] = routers.map(|router| sim::evaluate(router, scenario, episodes, seed));
    let demands = cspf.units().mean / scenario.traffic().mean_units();
    let churn = LOADS.map(|load| {
        let [own, cspf] =
            routers.map(|router| sim::evaluate_churn(router, scenario, load * demands, ARRIVALS, seed));
        let saved =
            own.runs.iter().zip(&cspf.runs).map(|(own, cspf)| cspf.refused_share() - own.refused_share());
        (cspf.bandwidth().mean, Estimate::of(saved))
    });
    [(cspf.units().mean, own.lead_over(&cspf))].into_iter().chain(churn).collect()
}

fn main() -> anyhow::Result<()> {
    let seed = std::env::args().nth(1).map_or(Ok(7), |text| text.parse())?;
    let (model, mut results) = (LinkPrice::bundled()?, Vec::new());
    for course in wide_mix(seed, NETWORKS).iter().rev().take(NETWORKS) {
        let scenario = &course.scenario;
        let router = model.prepare(scenario.topology(), scenario.traffic(), Effort::Thorough)?;
        results.push(leads([router.as_ref(), &Cspf::default()], scenario, seed));
    }
    println!(
        "| played | CSPF, mean | bundled, mean | networks clearly better | clearly worse | the worst of those |"
    );
    println!("{}|", "|---".repeat(6));
    let names = ["fill".to_owned()].into_iter().chain(LOADS.map(|load| format!("churn at {load}")));
    for (column, name) in names.enumerate() {
        let show = |cspf: f64, lead: f64| match column {
            0 => [cspf, cspf + lead].map(|units| format!("{units:.0}")),
            _ => [cspf, cspf - lead].map(|share| format!("{:.2}%", 100.0 * share)),
        };
        let leads = || results.iter().map(|leads| leads[column]);
        let clearly =
            |sign: f64| leads().filter(move |(_, lead)| sign * lead.mean > CLEAR * lead.standard_error);
        let mean = |value: fn(Lead) -> f64| leads().map(value).sum::<f64>() / results.len() as f64;
        let [cspf, own] = show(mean(|(cspf, _)| cspf), mean(|(_, lead)| lead.mean));
        let worst = clearly(-1.0).min_by(|x, y| (x.1.mean / x.0).total_cmp(&(y.1.mean / y.0)));
        let worst = worst
            .map(|(cspf, lead)| show(cspf, lead.mean))
            .map(|[cspf, own]| format!("{own} against {cspf}"));
        let (better, worse) = (clearly(1.0).count(), clearly(-1.0).count());
        println!("| {name} | {cspf} | {own} | {better} | {worse} | {} |", worst.unwrap_or_default());
    }
    Ok(())
}
