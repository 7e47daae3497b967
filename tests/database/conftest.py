import pytest

from ruletree.database import routing
from ruletree.database.training import ranges, streamed_histograms


@pytest.fixture
def as_if_large(monkeypatch):
    """Count a few thousand values in ranges, and take a tree of a dozen leaves to be too large for SQL."""
    monkeypatch.setattr(ranges, "FEW_VALUES", 20)
    monkeypatch.setattr(ranges, "MOST_VALUES", 1500)
    monkeypatch.setattr(streamed_histograms, "_LINES_WORTH_MERGING", 10)
    monkeypatch.setattr(routing, "MOST_ENDS", 12)


@pytest.fixture
def in_ranges(monkeypatch):
    """Only the first of those."""
    monkeypatch.setattr(ranges, "FEW_VALUES", 20)


@pytest.fixture
def parquet(tmp_path):
    def save(frame, name="table"):
        frame.to_parquet(path := tmp_path / f"{name}.parquet")
        return str(path)

    return save
