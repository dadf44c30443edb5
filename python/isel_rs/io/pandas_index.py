"""The index that pandas describes in a Parquet file's metadata."""

import json
from typing import Any

import numpy as np
import pyarrow as pa

from isel_rs.io.errors import ReadError
from isel_rs.io.source import Rows


class PandasIndex:
    """An index is stored in columns, or is a range of which the file holds only the ends."""

    def __init__(self, schema: pa.Schema, n_rows: int) -> None:
        self._name: Any = None
        self._labels: range | None = None
        try:
            self._metadata = schema.pandas_metadata or {}
            levels = self._metadata.get("index_columns", [])
            #: The columns that hold the index.
            self.columns = [level for level in levels if isinstance(level, str)]
            if len(levels) == 1 and not self.columns:
                self._name, self._entries = levels[0]["name"], list(self._metadata["columns"])
                start, stop, step = (int(np.int64(levels[0][k])) for k in ("start", "stop", "step"))
                labels = range(start, stop, step)
                # A range of another length is stale, and pandas ignores it too.
                self._labels = labels if len(labels) == n_rows else None
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
            raise ReadError(f"the pandas metadata of this file is damaged: {error!r}") from None
        #: The name of a range, which becomes a column when rows are taken.
        self.range_names = [str(self._name)] if self._name else []

    def added_to(self, table: pa.Table, rows: Rows, *, named_only: bool) -> pa.Table:
        """`table`, which holds these `rows`, with a range's labels in a column.

        A range without a name is left out if it only counts from 0, or if `named_only`.
        """
        name, labels = self._name, self._labels
        if labels is None or (name is None and (named_only or labels == range(len(labels)))):
            return table
        is_usable = name is not None and str(name) not in table.column_names
        field = str(name) if is_usable else "__index_level_0__"
        types = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
        entries = [*self._entries, {"name": name, "field_name": field, **types}]
        pandas = json.dumps(self._metadata | {"index_columns": [field], "columns": entries})
        values = pa.array(labels.start + labels.step * rows.astype(np.int64))
        metadata = {**(table.schema.metadata or {}), b"pandas": pandas.encode()}
        return table.append_column(field, values).replace_schema_metadata(metadata)
