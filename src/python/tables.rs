//! Copies of Python's arrays, made before the interpreter lock is released.

use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::data::Extent;
use crate::{Error, Result, Table, Target};

/// Aligned cells: an array, or `(n_columns, indptr, indices, data)`.
enum Cells<'py> {
    Double(PyReadonlyArray2<'py, f64>),
    Single(PyReadonlyArray2<'py, f32>),
    Half(PyReadonlyArray2<'py, half::f16>),
    Unsigned(PyReadonlyArray2<'py, u8>),
    Signed(PyReadonlyArray2<'py, i8>),
    Sparse(
        usize,
        PyReadonlyArray1<'py, usize>,
        PyReadonlyArray1<'py, u32>,
        PyReadonlyArray1<'py, f64>,
    ),
}

// Written by hand for speed: the derived version builds an error for each type that does not match.
impl<'py> FromPyObject<'_, 'py> for Cells<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let dense = (object.extract().map(Self::Double).ok())
            .or_else(|| object.extract().map(Self::Single).ok())
            .or_else(|| object.extract().map(Self::Half).ok())
            .or_else(|| object.extract().map(Self::Unsigned).ok())
            .or_else(|| object.extract().map(Self::Signed).ok());
        if let Some(dense) = dense {
            return Ok(dense);
        }
        let (n_columns, starts, columns, values) = object.extract()?;
        Ok(Self::Sparse(n_columns, starts, columns, values))
    }
}

/// A checked copy of some rows. The first call that takes it consumes it, and so can free it early.
#[pyclass(name = "Table", module = "isel_rs._core")]
pub(super) struct PyTable(pub Option<Table>);

#[pymethods]
impl PyTable {
    #[new]
    #[pyo3(signature = (cells, nominal, vectors = Vec::new()))]
    fn new(cells: Cells<'_>, nominal: Vec<usize>, vectors: Vec<(usize, usize)>) -> Result<Self> {
        let table = match cells {
            Cells::Double(cells) => Table::dense(cells.as_array()),
            Cells::Single(cells) => Table::dense(cells.as_array()),
            Cells::Half(cells) => Table::dense(cells.as_array()),
            Cells::Unsigned(cells) => Table::dense(cells.as_array()),
            Cells::Signed(cells) => Table::dense(cells.as_array()),
            Cells::Sparse(n_columns, starts, columns, values) => Table::sparse(
                n_columns,
                starts.as_array().to_vec(),
                columns.as_array().to_vec(),
                values.as_array().to_vec(),
            ),
        }?;
        let vectors = vectors.into_iter().map(|(start, end)| start..end);
        Ok(Self(Some(
            table.with_nominal(&nominal)?.with_vectors(vectors)?,
        )))
    }

    /// For each column, its least and greatest value, and its least again unless it misses one.
    /// NaN stands for none.
    fn extremes(&self) -> Vec<[f64; 3]> {
        let extremes = |extent: &Extent| {
            let [min, max] =
                [extent.min, extent.max].map(|x| if x.is_finite() { x } else { f64::NAN });
            [min, max, if extent.missing == 0 { min } else { f64::NAN }]
        };
        (self
            .0
            .iter()
            .flat_map(|table| table.extents.iter())
            .map(extremes))
        .collect()
    }
}

/// An argument that takes the rows out of a [`PyTable`].
pub(super) struct Taken(pub Table);

impl FromPyObject<'_, '_> for Taken {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let table = object.cast::<PyTable>()?.try_borrow_mut()?.0.take();
        Ok(Self(table.ok_or(Error::Malformed("table: it is used up"))?))
    }
}

/// An argument that copies an array of class codes.
pub(super) struct Codes(pub Vec<u32>);

impl FromPyObject<'_, '_> for Codes {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let codes: PyReadonlyArray1<'_, u32> = object.extract()?;
        Ok(Self(codes.as_array().to_vec()))
    }
}

/// An argument that copies a tuple of class codes, values, weights, the rows that must stay
/// and those whose class was inferred. Each may be `None`.
pub(super) struct TargetArrays(pub Target);

impl FromPyObject<'_, '_> for TargetArrays {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        type Array<'py, T> = Option<PyReadonlyArray1<'py, T>>;
        let (codes, values, weights, keep, inferred) = object.extract::<(
            Option<Codes>,
            Array<'_, f64>,
            Array<'_, f64>,
            Array<'_, bool>,
            Array<'_, bool>,
        )>()?;
        let mut target = match (codes, values) {
            (Some(codes), _) => Target::of_classes(codes.0),
            (_, Some(values)) => Target::of_values(values.as_array().to_vec()),
            _ => Target::default(),
        };
        if let Some(weights) = weights {
            target = target.with_weights(weights.as_array().to_vec());
        }
        if let Some(keep) = keep {
            target = target.with_keep(keep.as_array().to_vec());
        }
        if let Some(inferred) = inferred {
            target = target.with_inferred(inferred.as_array().to_vec());
        }
        Ok(Self(target))
    }
}

/// Class codes, of which a negative one stands for a missing label.
pub(super) struct PartialCodes(pub Vec<Option<u32>>);

impl<'py> FromPyObject<'_, 'py> for PartialCodes {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let codes: PyReadonlyArray1<'py, i64> = object.extract()?;
        let codes = codes.as_array();
        Ok(Self(
            codes.iter().map(|&code| code.try_into().ok()).collect(),
        ))
    }
}
