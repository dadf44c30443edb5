"""The same selection as on one machine, computed on a Dask cluster. Needs the `dask` extra."""

from isel_rs._messages import require

for _module in ("distributed", "dask.array", "dask.dataframe"):
    require(_module, "dask")

from isel_rs.dask._selection import METHODS, check_selector, fit_resample, take_rows  # noqa: E402

__all__ = ["METHODS", "check_selector", "fit_resample", "take_rows"]
