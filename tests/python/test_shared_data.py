"""Tests skip for want of data only where there is no data at all."""

import pytest

from support import data


@pytest.mark.parametrize(
    ("folder", "is_named", "outcome"),
    [
        ("absent", False, pytest.skip.Exception),
        ("absent", True, pytest.fail.Exception),
        (".", False, pytest.fail.Exception),
        (".", True, pytest.fail.Exception),
    ],
)
def test_a_missing_file(tmp_path, monkeypatch, folder, is_named, outcome):
    monkeypatch.setattr(data, "SHARED", tmp_path / folder)
    monkeypatch.setenv("ISEL_SHARED", str(data.SHARED) if is_named else "")
    # A skip that escaped would skip this test, and not fail it.
    with pytest.raises((pytest.skip.Exception, pytest.fail.Exception)) as raised:
        data.shared_path("data/iris.arff")
    assert raised.type is outcome
