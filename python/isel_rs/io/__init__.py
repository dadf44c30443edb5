"""Reading labelled tables from files. Needs the `cli` extra, which is imported on first use."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from isel_rs._help import plain_signature
from isel_rs._messages import require
from isel_rs.io.errors import ReadError, ReadWarning, located
from isel_rs.io.options import ReadOptions

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["ReadError", "ReadWarning", "load"]


@plain_signature
def load(
    path: str | os.PathLike[str],
    target: str | None = None,
    *,
    use: Sequence[str] = (),
    ignore: Sequence[str] = (),
    nominal: Sequence[str] = (),
    numeric: Sequence[str] = (),
    missing: Sequence[str] | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    date_format: str | None = None,
    encoding: str | None = None,
) -> tuple[Any, pd.Series]:
    r"""Read features and labels from a CSV, TSV, Parquet, ARFF, KEEL, LIBSVM or NumPy file.

    Parameters
    ----------
    path : str or path
        A local file, whose content decides the format and any compression,
        or a folder of Parquet files.
    target : str, optional
        The class column. By default the one that the file declares, or else the last.
    use, ignore : list of str
        The only feature columns to read, or those not to read.
    nominal, numeric : list of str
        Columns to read as categories exactly as spelled, or as numbers with anything else missing.
    missing : list of str, optional
        What stands for a missing value besides an empty cell, in place of `?`, `NA` and the like.
    delimiter, decimal : str, optional
        The character between cells, and the decimal mark. By default, found from the file.
    header : int, optional
        The number of the line with the column names, from 1; 0 if there is none.
    date_format : str, optional
        A `strptime` format, for dates such as 01/02/2024.
    encoding : str, optional
        The text encoding. By default, found from the file.

    Returns
    -------
    X : pandas.DataFrame
        Nominal columns have the `category` type. LIBSVM gives a SciPy CSR array instead.
    y : pandas.Series

    Raises
    ------
    ReadError
        If the file is malformed or ambiguous. The message names the line and the remedy.

    Examples
    --------
    The delimiter and the decimal mark are found from the file.

    >>> import isel_rs as isel
    >>> with open("plants.csv", "w") as file:
    ...     print("height;kind", "1,5;fern", "12,25;oak", sep="\n", file=file)
    >>> X, y = isel.load("plants.csv", target="kind")
    >>> X["height"].tolist(), y.tolist()
    ([1.5, 12.25], ['fern', 'oak'])
    """
    require("isel_rs.io.files", "cli")
    from isel_rs.io.files import open_table

    options = ReadOptions(
        use, ignore, nominal, numeric, missing, delimiter, decimal, header, date_format, encoding
    )
    with located(path):
        return open_table(path, options).split(target, options)
