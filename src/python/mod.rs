//! The native module `isel_rs._core`: conversion and calls, nothing else.

mod calls;
mod cluster;
mod duplicates;
mod errors;
mod geometry;
mod index;
mod json;
mod queries;
mod selection;
mod tables;

use pyo3::prelude::*;

use crate::{Reason, Simd};

/// Loads NumPy's C API at import. Loaded lazily, a Ctrl-C in the middle would make rust-numpy panic.
#[pyfunction]
fn load_numpy(py: Python<'_>) -> PyResult<()> {
    numpy::get_array_module(py).map(drop)
}

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let simd_levels: Vec<_> = Simd::available().into_iter().map(Simd::name).collect();
    let methods: Vec<_> = crate::select::catalogue().map(|entry| entry.name).collect();
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("SIMD_LEVELS", simd_levels)?;
    module.add("METHODS", methods)?;
    module.add("CATALOGUE", selection::catalogue_json()?)?;
    module.add("REASONS", Reason::ALL.map(Reason::name))?;
    module.add("PlacedError", module.py().get_type::<errors::PlacedError>())?;
    module.add_class::<calls::PyContext>()?;
    module.add_class::<tables::PyTable>()?;
    module.add_class::<cluster::PyDistributed>()?;
    module.add_class::<index::PyIndex>()?;
    module.add_class::<index::PyClassifier>()?;
    module.add_class::<selection::PyMethod>()?;
    module.add_class::<selection::PyPrepared>()?;
    module.add_class::<selection::PySelection>()?;
    module.add_function(wrap_pyfunction!(load_numpy, module)?)?;
    module.add_function(wrap_pyfunction!(calls::available_cores, module)?)?;
    module.add_function(wrap_pyfunction!(calls::has_room, module)?)?;
    module.add_function(wrap_pyfunction!(queries::kneighbors, module)?)?;
    module.add_function(wrap_pyfunction!(queries::nearest_enemy, module)?)?;
    module.add_function(wrap_pyfunction!(queries::pairwise_distances, module)?)?;
    module.add_function(wrap_pyfunction!(duplicates::find_duplicates, module)?)?;
    module.add_function(wrap_pyfunction!(index::choose_scale, module)?)?;
    module.add_function(wrap_pyfunction!(selection::infer_labels, module)?)?;
    module.add_function(wrap_pyfunction!(selection::method_name, module)?)?;
    module.add_function(wrap_pyfunction!(cluster::serve, module)?)?;
    Ok(())
}
