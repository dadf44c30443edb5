//! Reads a list of cases as JSON, and prints the rows that each method keeps.

use std::error::Error;

use isel_rs::select::by_name;
use isel_rs::{Context, Options, Prepared, Rules, Scale, Table};
use ndarray::Array2;

/// Rows, labels, methods, and the recall if the search is approximate.
type Case = (Vec<Vec<f64>>, Vec<u32>, Vec<String>, Option<f64>);

fn main() -> Result<(), Box<dyn Error>> {
    let cases: Vec<Case> = serde_json::from_reader(std::io::stdin().lock())?;
    let mut options = Options::default();
    options.distance.scale = Scale::MinMax;
    let rules = Rules {
        seed: 7,
        ..Rules::default()
    };

    for (rows, labels, names, recall) in cases {
        let features = Array2::from_shape_vec((rows.len(), rows[0].len()), rows.concat())?;
        let context = match recall {
            Some(recall) => Context::default().approximate(recall)?,
            None => Context::default(),
        };
        let prepared = Prepared::new(Table::dense(features.view())?, &labels, &options, &context)?;
        for name in names {
            let selector = by_name(&name)?.build(&serde_json::json!({}))?;
            let selection = prepared.select(selector.as_ref(), &rules)?;
            println!("{name} {:?}", selection.indices);
        }
    }
    Ok(())
}
