//! Every method by name.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Selector, condensation, edition, from_json, hybrid, search};
use crate::{Error, Result};

/// What a method is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// Removes noise, and keeps the inside of classes.
    Edition,
    /// Removes redundancy, and keeps the borders.
    Condensation,
    /// Removes both.
    Hybrid,
    /// Searches among subsets, or among methods.
    Search,
}

/// One method of the catalogue.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// Its name, as in Python.
    pub name: &'static str,
    /// What it is for.
    pub family: Family,
    build: fn(&Value) -> Result<Box<dyn Selector>>,
}

impl Entry {
    pub(super) const fn of<S: Selector + DeserializeOwned + 'static>(
        name: &'static str,
        family: Family,
    ) -> Self {
        Self {
            name,
            family,
            build: |settings| Ok(Box::new(from_json::<S>(settings)?)),
        }
    }

    /// The method with checked settings, from a JSON object that names those that are not default.
    pub fn build(&self, settings: &Value) -> Result<Box<dyn Selector>> {
        let selector = (self.build)(settings)?;
        selector.check()?;
        Ok(selector)
    }
}

/// Every method.
pub fn catalogue() -> impl Iterator<Item = &'static Entry> {
    [
        edition::ENTRIES,
        condensation::ENTRIES,
        hybrid::ENTRIES,
        search::ENTRIES,
    ]
    .into_iter()
    .flatten()
}

/// Looks a method up. Case and hyphens do not matter, and `spcad` and `iscc` are understood.
pub fn by_name(name: &str) -> Result<&'static Entry> {
    let plain = name.replace(['-', '_'], "").to_ascii_lowercase();
    let wanted = match plain.as_str() {
        "spcad" => "frps",
        "iscc" => "icis",
        other => other,
    };
    catalogue()
        .find(|entry| entry.name.eq_ignore_ascii_case(wanted))
        .ok_or_else(|| Error::setting("method", format!("none is named {name:?}")))
}
