"""Conversion between the caller's containers and the cells and class codes of the core."""

from isel_rs._tables.cells import category_key
from isel_rs._tables.columns import Columns
from isel_rs._tables.features import (
    FeatureMatrix,
    identifier_columns,
    read_queries,
    read_table,
    text_columns,
)
from isel_rs._tables.free_text import with_text
from isel_rs._tables.labels import Labels, read_labels
from isel_rs._tables.row_arguments import read_keep, read_weights
from isel_rs._tables.rows import take_rows

__all__ = [
    "Columns",
    "FeatureMatrix",
    "Labels",
    "category_key",
    "identifier_columns",
    "read_keep",
    "read_labels",
    "read_queries",
    "read_table",
    "read_weights",
    "take_rows",
    "text_columns",
    "with_text",
]
