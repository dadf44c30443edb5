//! What is saved loads as it was. What is damaged is refused, or gives sound answers.

use isel_rs::{
    ClassifierParams, Context, NeighborIndex, PrototypeClassifier, Result, Table, VoteWeights,
    Voting,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::data::{self, Bytes, Rows};
use crate::{query, settings};

pub fn classifier(bytes: &mut Bytes, context: &Context) -> Result<()> {
    let (n, width) = data::shape(bytes);
    let selector = (bytes.below(4) == 3).then(|| settings::selector(bytes));
    let params = ClassifierParams {
        selector: selector.transpose()?,
        options: settings::options(bytes, width),
        rules: settings::rules(bytes),
        voting: Voting {
            n_neighbors: bytes.count(),
            weights: bytes.pick(&[VoteWeights::Uniform, VoteWeights::Distance]),
        },
    };
    let Rows { table, labels, .. } = data::rows(bytes, n, width, params.options.distance.metric)?;
    let (model, _) = params.fit(table.clone(), &labels, context)?;
    let queries = queries(bytes, table)?;
    let answers = |model: &PrototypeClassifier| -> Result<_> {
        let winners = model.predict(&queries, context)?;
        let shares = model.predict_proba(&queries, context)?;
        for (winner, shares) in winners.iter().zip(shares.rows()) {
            assert!((shares.sum() - 1.0).abs() < 1e-9);
            let best = shares[model.classes().binary_search(winner).unwrap()];
            assert!(shares.iter().all(|&share| share <= best));
        }
        Ok((winners, shares))
    };
    check_saving(bytes, &model, answers);
    Ok(())
}

pub fn index(bytes: &mut Bytes, context: &Context) -> Result<()> {
    let (k, radius) = (bytes.count(), bytes.number());
    let (geometry, Rows { table, .. }) = query::fitted(bytes)?;
    let index = NeighborIndex::new(&geometry, table.clone(), context)?;
    let queries = queries(bytes, table)?;
    let answers = |index: &NeighborIndex| {
        [None, Some(&queries)].map(|queries| {
            let found = index.query(queries, k, context)?;
            assert!(found.indices.iter().all(|&row| row < index.n_rows()));
            assert!(found.distances.iter().all(|&distance| distance >= 0.0));
            Result::Ok((found, index.within(radius, queries, context)?))
        })
    };
    check_saving(bytes, &index, answers);
    Ok(())
}

fn queries(bytes: &mut Bytes, own: Table) -> Result<Table> {
    match bytes.below(2) {
        0 => Ok(own),
        _ => data::queries(bytes, own.n_columns()),
    }
}

fn check_saving<T: Serialize + DeserializeOwned, A: PartialEq + std::fmt::Debug>(
    bytes: &mut Bytes,
    original: &T,
    answers: impl Fn(&T) -> A,
) {
    let n_changes = bytes.below(4);
    let loaded: Option<T> = if bytes.below(2) == 0 {
        let mut saved = serde_json::to_value(original).unwrap();
        (0..n_changes).for_each(|_| damage(bytes, &mut saved));
        serde_json::from_value(saved).ok()
    } else {
        let mut saved = postcard::to_stdvec(original).unwrap();
        for _ in 0..n_changes {
            let at = usize::from(u16::from_le_bytes([bytes.byte(), bytes.byte()])) % saved.len();
            saved[at] = bytes.byte();
        }
        postcard::from_bytes(&saved).ok()
    };
    let found = loaded.as_ref().map(&answers);
    if n_changes == 0 {
        assert_eq!(found, Some(answers(original)));
    }
}

/// Replaces, removes or repeats a value somewhere inside.
fn damage(bytes: &mut Bytes, value: &mut Value) {
    match (bytes.below(12), value) {
        (0..11, Value::Object(fields)) if !fields.is_empty() => {
            let at = bytes.below(fields.len());
            damage(bytes, fields.values_mut().nth(at).unwrap());
        }
        (step @ 0..11, Value::Array(items)) if !items.is_empty() => {
            let at = bytes.below(items.len());
            match step {
                8 => items.truncate(at),
                9 => drop(items.remove(at)),
                10 => items.push(items[at].clone()),
                _ => damage(bytes, &mut items[at]),
            }
        }
        (_, value) => *value = settings::value(bytes),
    }
}
