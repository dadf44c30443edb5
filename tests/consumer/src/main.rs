//! Reads `[rows, labels]` as JSON, and prints the rows that each method keeps.

use std::error::Error;

use isel_rs::select::catalogue;
use isel_rs::{Context, Options, Prepared, Rules, Scale, Table};
use ndarray::Array2;

fn main() -> Result<(), Box<dyn Error>> {
    let (rows, labels): (Vec<Vec<f64>>, Vec<u32>) = serde_json::from_reader(std::io::stdin())?;
    let features = Array2::from_shape_vec((rows.len(), rows[0].len()), rows.concat())?;

    let mut options = Options::default();
    options.distance.scale = Scale::MinMax;
    let table = Table::dense(features.view())?;
    let prepared = Prepared::new(table, &labels, &options, &Context::default())?;
    let rules = Rules {
        seed: 7,
        ..Rules::default()
    };

    for entry in catalogue() {
        let selector = entry.build(&serde_json::json!({}))?;
        let selection = prepared.select(selector.as_ref(), &rules)?;
        println!("{} {:?}", entry.name, selection.indices);
    }
    Ok(())
}
