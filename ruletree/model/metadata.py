"""How a model was made. It is saved and printed, so it holds no rows, paths or passwords."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

# In the order of the file. To add a field, give its type here too.
_JSON_TYPES: dict[str, type] = {
    "algorithm": str,
    "settings": dict,
    "options": dict,
    "objective": str,
    "cutoff_basis": str,
    "imported": bool,
    "out_of_bag_error": float,
    "holdout": float,
    "holdout_by_hash": float,
    "simplified": dict,
    "mined": dict,
}


@dataclass(frozen=True)
class Metadata:
    """A model file's `origin`. It never affects a prediction.

    The mappings hold plain JSON. They may come from a file, so their values may be of any type.
    """

    algorithm: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)  # what the algorithm ran with
    options: Mapping[str, Any] = field(default_factory=dict)  # what the user gave
    objective: str | None = None  # None if none was given, and the default was accuracy
    cutoff_basis: str | None = None  # "f1", "flag_rate" or "promise"; None if the cut-off was given
    imported: bool = False
    out_of_bag_error: float | None = None
    # The share of rows that an audit held out, at random or by hash, so that a later audit finds the split.
    holdout: float | None = None
    holdout_by_hash: float | None = None
    simplified: Mapping[str, Any] = field(default_factory=dict)  # what the last simplification changed
    mined: Mapping[str, Any] = field(default_factory=dict)  # a `Strategy`, and any promise
    other: Mapping[str, Any] = field(default_factory=dict)  # whatever else a file held

    @staticmethod
    def from_json(entries: Mapping[str, Any]) -> Metadata:
        """An entry of an unknown name or type is kept in `other`, and is saved again."""
        known: dict[str, Any] = {
            name: value for name, value in entries.items() if type(value) is _JSON_TYPES.get(name)
        }
        return Metadata(**known, other={name: entries[name] for name in entries if name not in known})

    def to_json(self) -> dict[str, Any]:
        """The fields that are set. A learned model states its options even if it was given none."""
        unset = Metadata()
        entries = {
            name: getattr(self, name)
            for name in _JSON_TYPES
            if getattr(self, name) != getattr(unset, name) or (name == "options" and self.settings)
        }
        return entries | {name: value for name, value in self.other.items() if name not in entries}

    @property
    def seed(self) -> Any:
        return self.options.get("seed", 0)
