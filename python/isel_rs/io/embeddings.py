"""Whether a bare matrix holds embeddings or measurements. No format says which."""

from typing import Any

import numpy as np

_SAMPLED_ROWS = 1_000
_LEAST_WIDTH = 8
# Pixels, word counts and activations have this many columns. Tables of measurements seldom do.
WIDE = 64


def looks_like_embedding(matrix: Any) -> bool:
    """Whether it is wide, or has rows of length 1, or fractions of both signs in most columns."""
    n_rows, width = matrix.shape
    if width >= WIDE:
        return True
    sample = matrix[:: n_rows // _SAMPLED_ROWS + 1]
    sample = np.asarray(sample.toarray() if hasattr(sample, "toarray") else sample, np.float64)
    lengths = np.hypot.reduce(sample[sample.any(axis=1)], axis=1)
    is_signed = (sample < 0).any(0) & (sample > 0).any(0) & (np.floor(sample) < sample).any(0)
    is_centred = width >= _LEAST_WIDTH and is_signed.mean() > 0.75
    return bool(is_centred or (width > 1 and np.allclose(lengths, 1, atol=0.01)))
