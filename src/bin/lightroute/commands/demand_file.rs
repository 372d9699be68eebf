//! Demands from a file of proto JSON.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use anyhow::{Context, anyhow, bail, ensure};
use lightroute::{
    formats::{MAX_FILE_BYTES, json_fault},
    network::Signal,
    service::{api, wire},
};
use serde_json::Value;

use crate::json;

/// Reads arrays and objects, one after another, and has `parse` make a demand of each entry. `-` is
/// standard input.
pub fn read<T>(file: &Path, parse: fn(Value) -> anyhow::Result<T>) -> anyhow::Result<Vec<T>> {
    let read = || {
        let input: Box<dyn Read> =
            if file == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(file)?) };
        let mut bytes = Vec::new();
        input.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() <= MAX_FILE_BYTES, "larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        ensure!(!malformed, "not UTF-8 text");
        let mut demands = Vec::new();
        for value in serde_json::Deserializer::from_str(&text).into_iter() {
            let value = value.map_err(|error| {
                anyhow!("line {}, column {}: {}", error.line(), error.column(), json_fault(&text, &error))
            });
            let entries = match value? {
                Value::Array(entries) => entries,
                entry => vec![entry],
            };
            for entry in entries {
                demands.push(parse(entry).with_context(|| format!("entry {}", demands.len() + 1))?);
            }
        }
        ensure!(!demands.is_empty(), "holds no demands");
        Ok(demands)
    };
    read().with_context(|| file.display().to_string())
}

/// A `RouteDemandRequest`, whose signal may also be written as on the command line.
pub fn demand(mut entry: Value) -> anyhow::Result<api::RouteDemandRequest> {
    let Value::Object(fields) = &mut entry else { bail!("expected an object") };
    let typed = fields.get("signal").and_then(Value::as_str).filter(|text| !text.starts_with("SIGNAL_"));
    let Some(signal) = typed.map(str::parse::<Signal>).transpose()? else { return json::parse(entry) };
    fields.remove("signal");
    let (demand, (signal, flex)) = (json::parse::<api::RouteDemandRequest>(entry)?, wire::signal(signal));
    ensure!(demand.flex.is_none(), "flex is only for SIGNAL_ODUFLEX");
    Ok(api::RouteDemandRequest { signal: signal.into(), flex, ..demand })
}
