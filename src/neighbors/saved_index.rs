//! An index as serde stores it. Loading checks it and builds it again.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::NeighborIndex;
use crate::data::SavedMatrix;
use crate::distance::{Constants, Points};
use crate::limits::room_to_search;
use crate::{Context, Error, Geometry, Result};

/// Raise it when a saved index changes its meaning, and keep reading the older ones.
const FORMAT_VERSION: u32 = 2;

/// All that is saved of a [`NeighborIndex`].
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedIndex {
    format_version: u32,
    geometry: Geometry,
    rows: SavedMatrix,
    #[serde(default)]
    constants: Added<Option<Constants>>,
}

/// A field that format 1 lacks. An encoding without field names shows that only by failing.
#[derive(Default, Serialize)]
#[serde(transparent)]
struct Added<T> {
    value: T,
    #[serde(skip)]
    was_read: bool,
}

impl<'de, T: Default + Deserialize<'de>> Deserialize<'de> for Added<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let read = |value| Self {
            value,
            was_read: true,
        };
        Ok(T::deserialize(deserializer).map(read).unwrap_or_default())
    }
}

impl SavedIndex {
    pub fn open(self, context: &Context) -> Result<NeighborIndex> {
        if self.format_version > FORMAT_VERSION {
            return Err(Error::Unsupported(format!(
                "this index was saved in format {}, but this release reads formats up to \
                 {FORMAT_VERSION}; upgrade isel_rs to open it",
                self.format_version
            )));
        }
        let points = Points::from_cells(&self.geometry, self.rows.open()?)?;
        let Added {
            value: constants,
            was_read,
        } = self.constants;
        if self.format_version > 1 && !was_read {
            return Err(Error::Malformed("saved index"));
        }
        (constants.iter()).try_for_each(|constants| constants.check(&self.geometry))?;
        room_to_search(points.len(), points.n_bytes())?;
        NeighborIndex::unbuilt(self.geometry, points).built(constants, context)
    }
}

impl NeighborIndex {
    pub(crate) fn save(&self) -> Result<SavedIndex> {
        let cells = self.index.points.cells();
        Ok(SavedIndex {
            format_version: FORMAT_VERSION,
            geometry: self.geometry().clone(),
            rows: SavedMatrix::new(cells.ok_or(Error::Malformed("index"))?)?,
            constants: Added {
                value: self.constants.clone(),
                was_read: false,
            },
        })
    }
}

impl Serialize for NeighborIndex {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        self.save()
            .map_err(ser::Error::custom)?
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for NeighborIndex {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let saved = SavedIndex::deserialize(deserializer)?;
        saved.open(&Context::default()).map_err(de::Error::custom)
    }
}
