"""Selection, wrong labels and duplicates on a Dask cluster. Needs the `dask` extra."""

from isel_rs._messages import require

for _module in ("distributed", "dask.array", "dask.dataframe"):
    require(_module, "dask")

from isel_rs.dask._audit import find_duplicates, find_label_errors  # noqa: E402
from isel_rs.dask._selection import (  # noqa: E402
    METHODS,
    check_selector,
    explain,
    fit,
    fit_resample,
    fit_resample_weighted,
    take_rows,
)

__all__ = [
    "METHODS",
    "check_selector",
    "explain",
    "find_duplicates",
    "find_label_errors",
    "fit",
    "fit_resample",
    "fit_resample_weighted",
    "take_rows",
]
