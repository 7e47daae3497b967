"""model.json, as `docs/model-format.md` describes it. Kernels trust a model, so loading checks all of it."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ruletree import limits
from ruletree.errors import RuleTreeError
from ruletree.files import FilePath
from ruletree.model.cutoff import labelled_by_cutoff
from ruletree.model.ensemble import Ensemble
from ruletree.model.fitted import Fitted, Predictor
from ruletree.model.metadata import Metadata
from ruletree.model.rule_list import RuleList
from ruletree.model.serialization import rules
from ruletree.model.serialization.profile import read_profile, write_profile
from ruletree.model.serialization.schema import read_schema, write_schema
from ruletree.model.serialization.trees import read_ensemble, read_tree, write_ensemble, write_tree
from ruletree.model.serialization.validation import (
    ModelFormatError,
    laid_out,
    parse,
    record,
    require,
    require_plain,
    require_readable_size,
    typed,
)

FORMAT = "ruletree-model"
# Format 2 only adds optional fields, and the absence of each means what format 1 did. So the migration from
# format 1 is to read it as format 2. A field's absence must keep that meaning.
FORMAT_VERSION = 2

# Up to this many nodes, arrays are lists that a person can read.
_PLAIN_NODES = 2_000
_WAY_OUT = (
    "`ruletree fit` learns a model from a table, and `ruletree import` converts one from LightGBM or XGBoost."
)
_COMMON_FIELDS = ("format", "format_version", "kind", "target", "columns", "origin")
# For each kind of model: its reader, the fields that it needs, and those that it may have.
_KINDS: dict[str, tuple[Callable[..., Predictor], tuple[str, ...], tuple[str, ...]]] = {
    "tree": (read_tree, ("tree",), ("figures", "observed")),
    "rules": (rules.read_rule_list, ("any_order", "rules"), ("figures", "observed")),
    "ensemble": (read_ensemble, ("link", "base", "trees"), ("scale", "calibration", "figures")),
}


def dumps(fitted: Fitted) -> str:
    """The text of the model's file. The same model always gives the same text."""
    kind, body, packed = _write_predictor(fitted.predictor)
    used = fitted.predictor.used_columns
    document = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "kind": kind,
        "origin": _plain(fitted.metadata.to_json()),
        **write_schema(fitted.schema, used),
        **body,
    }
    if (stats := fitted.rule_stats or fitted.line_stats) is not None:
        document["figures"] = rules.write_rule_stats(stats, packed)
    if fitted.profile is not None:
        document["profile"] = write_profile(fitted.profile, fitted.schema, used)
    text = laid_out(document)
    require_readable_size(text, "The model's file")
    return text


def fingerprint(fitted: Fitted) -> str:
    """The SHA-256 of the model's file, in hexadecimal."""
    return hashlib.sha256(dumps(fitted).encode()).hexdigest()


def load(path: FilePath) -> Fitted:
    return loads(read_model_text(path, _WAY_OUT), str(path))


def read_model_text(path: FilePath, way_out: str) -> str:
    """The text of a model file, ours or another library's."""
    return model_text(read_model_bytes(path), path, way_out)


def read_model_bytes(path: FilePath) -> bytes:
    try:
        size = Path(path).stat().st_size
        limits.require_at_most(limits.MODEL_BYTES, size, f"{path} has {{}} bytes", "Is it a model's file?")
        with open(path, "rb") as file:
            return file.read(size or limits.MODEL_BYTES + 1)  # a pipe states no size
    except OSError as error:
        raise RuleTreeError(f"Cannot read the model {path}: {error.strerror}.") from None


def model_text(content: bytes, path: FilePath, way_out: str) -> str:
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        raise RuleTreeError(
            f"{path} is not a model saved as UTF-8 text. "
            f"Pickled and other binary files are never opened. {way_out}"
        ) from None


def loads(text: str, source: str = "The text") -> Fitted:
    """The model in `text`. `source` names it in messages."""
    require_readable_size(text, source)
    foreign = RuleTreeError(f"{source} is not a ruletree model. {_WAY_OUT}")
    if FORMAT not in text:
        raise foreign
    try:
        document = parse(text)
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise foreign
        version = typed(document.get("format_version"), int, "'format_version'")
        if version > FORMAT_VERSION:
            raise RuleTreeError(
                f"{source} was saved by a newer ruletree, in format version {version}; this one reads up to "
                f"version {FORMAT_VERSION}. Upgrade ruletree-toolkit."
            )
        require(version >= 1, f"there is no format version {version}")
        return _read(document)
    except ModelFormatError as fault:
        raise RuleTreeError(f"{source} is damaged: {fault}. Restore it, or make the model again.") from None
    except MemoryError:
        raise RuleTreeError(f"{source} is too large for this machine's memory.") from None


def _write_predictor(predictor: Predictor) -> tuple[str, dict[str, Any], bool]:
    """Its kind, its fields, and whether its arrays are packed."""
    if isinstance(predictor, RuleList):
        return "rules", rules.write_rule_list(predictor), False
    if isinstance(predictor, Ensemble):
        packed = sum(map(len, predictor.trees)) > _PLAIN_NODES
        return "ensemble", write_ensemble(predictor, packed), packed
    packed = len(predictor) > _PLAIN_NODES
    return "tree", {"tree": write_tree(predictor, packed)}, packed


def _plain(origin: dict[str, Any]) -> dict[str, Any]:
    """As it will read back: NumPy's values as Python's, and null for a figure that is undefined."""
    return json.loads(json.dumps(origin, default=lambda value: value.tolist()), parse_constant=lambda _: None)


def _read(document: dict[str, Any]) -> Fitted:
    require(document.get("kind") in list(_KINDS), f"'kind' must be one of {', '.join(map(repr, _KINDS))}")
    read_predictor, needed, optional = _KINDS[document["kind"]]
    record(document, "the model", (*_COMMON_FIELDS, *needed), (*optional, "profile"))
    origin = typed(document["origin"], dict, "'origin'")
    require_plain(origin, "'origin'")
    typed(origin.get("algorithm", ""), str, "'algorithm'")
    typed(origin.get("options", {}), dict, "'options'")
    schema = read_schema(document)
    predictor, stats, profile = labelled_by_cutoff(read_predictor(document, schema)), None, None
    line_stats = None
    if "figures" in document and predictor.has_rules:
        stats = rules.read_rule_stats(document["figures"], schema.measured_target, len(predictor.rule_labels))
    elif "figures" in document:
        require("scale" in document, "an ensemble has 'figures' only if it is a scorecard")
        line_stats = rules.read_rule_stats(document["figures"], schema.target, len(predictor.trees) + 1)
    if "profile" in document:
        count = len(predictor.rule_labels) if predictor.has_rules else 0
        profile = read_profile(document["profile"], schema, predictor.used_columns, count)
    return Fitted(predictor, stats, Metadata.from_json(origin), profile, line_stats)
