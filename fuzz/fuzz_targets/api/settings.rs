//! Methods, options and stored geometries from the fuzzer's bytes.

use isel_rs::select::{Entry, catalogue};
use isel_rs::{
    DistanceOptions, FeatureWeights, Geometry, Metric, Options, Result, RowOrder, Rules,
    SamplingStrategy, Scale, Selector,
};
use serde_json::{Map, Value, json};

use crate::data::Bytes;

const METRICS: [Metric; 5] = [
    Metric::Euclidean,
    Metric::Manhattan,
    Metric::Cosine,
    Metric::Hvdm,
    Metric::Precomputed,
];

const WORDS: &str = "auto lukasiewicz min minimum product max owa first all closest balanced \
    accuracy flagged doubtful euclidean manhattan cosine hvdm precomputed minmax f64 f32 f16 u8 i8";

pub fn selector(bytes: &mut Bytes) -> Result<Box<dyn Selector>> {
    let (entry, settings) = method(bytes, true);
    entry.build(&settings)
}

fn method(bytes: &mut Bytes, may_nest: bool) -> (&'static Entry, Value) {
    let entry = bytes.pick(&catalogue().collect::<Vec<_>>());
    let mut settings = entry.defaults();
    let names: Vec<String> = settings
        .as_object()
        .into_iter()
        .flat_map(Map::keys)
        .cloned()
        .collect();
    for _ in 0..bytes.below(4).min(names.len()) {
        let name = &names[bytes.below(names.len())];
        settings[name] = value(bytes);
    }
    // Time in proportion to a huge budget would be no hang.
    if settings.get("n_evaluations").is_some() {
        settings["n_evaluations"] = json!(bytes.byte());
    }
    if may_nest && settings.get("selectors").is_some() {
        let stages = (0..bytes.below(4)).map(|_| method(bytes, false));
        settings["selectors"] = stages
            .map(|(entry, settings)| json!({"method": entry.name, "settings": settings}))
            .collect();
    }
    (entry, settings)
}

pub fn value(bytes: &mut Bytes) -> Value {
    match bytes.below(9) {
        8 => Value::Null,
        0..3 => json!(bytes.count()),
        3..5 => json!(bytes.number()),
        5 => json!(bytes.pick(&WORDS.split_whitespace().collect::<Vec<_>>())),
        6 => json!(bytes.below(2) == 0),
        _ => json!({bytes.below(3).to_string(): bytes.count(), "1": bytes.count()}),
    }
}

pub fn rules(bytes: &mut Bytes) -> Rules {
    Rules {
        sampling_strategy: match bytes.below(8) {
            0..4 => SamplingStrategy::All,
            4 => SamplingStrategy::Majority,
            5 => SamplingStrategy::NotMinority,
            6 => SamplingStrategy::NotMajority,
            _ => SamplingStrategy::Classes(
                (0..bytes.below(3)).map(|_| bytes.below(4) as u32).collect(),
            ),
        },
        min_per_class: bytes.pick(&[1, 1, 1, 0, 0, 3, usize::MAX]),
        seed: bytes.pick(&[0, 1, 2, u64::MAX]),
    }
}

pub fn options(bytes: &mut Bytes, width: usize) -> Options {
    Options {
        distance: distance(bytes, width),
        row_order: bytes.pick(&[RowOrder::Canonical, RowOrder::Given]),
    }
}

pub fn distance(bytes: &mut Bytes, width: usize) -> DistanceOptions {
    DistanceOptions {
        metric: METRICS[bytes.below(8).saturating_sub(3)],
        scale: bytes.pick(&[Scale::Auto, Scale::None, Scale::MinMax, Scale::Standard]),
        feature_weights: match bytes.below(8) {
            0..6 => FeatureWeights::Equal,
            6 => {
                let weights = [bytes.number(), bytes.number(), bytes.number()];
                FeatureWeights::Given(weights.into_iter().cycle().take(width).collect())
            }
            _ => FeatureWeights::Select,
        },
    }
}

/// Changes fields, as damage to a stored geometry would.
pub fn tamper(bytes: &mut Bytes, geometry: &mut Geometry) {
    for _ in 0..=bytes.below(4) {
        let (number, count) = (bytes.number(), bytes.count() as u32);
        match bytes.below(9) {
            0 => geometry.metric = bytes.pick(&METRICS),
            1 => edit(bytes, &mut geometry.weights, number),
            2 => edit(bytes, &mut geometry.columns, count),
            3 => edit(bytes, &mut geometry.nominal, count % 2 == 0),
            4 => edit(bytes, &mut geometry.factors, number),
            5 => edit(bytes, &mut geometry.missing, number),
            6 => edit(bytes, &mut geometry.category_counts, count),
            7 => edit(bytes, &mut geometry.category_keys, number),
            _ => edit(bytes, &mut geometry.class_shares, number),
        }
    }
}

fn edit<T>(bytes: &mut Bytes, items: &mut Vec<T>, value: T) {
    let at = bytes.below(items.len().max(1));
    match (bytes.below(4), items.get_mut(at)) {
        (0..2, Some(item)) => *item = value,
        (2, _) => items.truncate(at),
        _ => items.push(value),
    }
}
