"""Finding the reader for a model's file."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ruletree.errors import RuleTreeError
from ruletree.files import FilePath
from ruletree.importers.catboost import CatBoostModel
from ruletree.importers.foreign_tree import ForeignModel
from ruletree.importers.inputs import Hints, InputColumns
from ruletree.importers.lightgbm import LightGBMModel
from ruletree.importers.ubjson import is_ubjson, parse_ubjson
from ruletree.importers.xgboost import XGBoostModel, stated_missing
from ruletree.model.serialization.model_file import FORMAT, model_text, read_model_bytes
from ruletree.model.serialization.validation import ModelFormatError, parse, require_readable_size

_WAY_OUT = (
    "Give LightGBM's text file, XGBoost's .ubj or .json file, or CatBoost's JSON. "
    "For scikit-learn, call ruletree.from_model(estimator) in Python."
)
_MODEL_START = re.compile(r"\s*(\{|\[\s*\{|tree\s*\n)")
_MALFORMED = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


@contextmanager
def naming_damage(source: str) -> Iterator[None]:
    """A file may be wrong in any field. What is read from it is checked again as our trees are built."""
    try:
        with np.errstate(all="ignore"):
            yield
    except ModelFormatError as fault:
        raise RuleTreeError(f"Cannot import {source}: {fault}.") from None
    except RuleTreeError:
        raise
    except _MALFORMED as error:
        raise RuleTreeError(
            f"Cannot import {source}: it is damaged, or comes from a version that ruletree does not know "
            f"({ascii(error)[:80]}). Save it again from its library."
        ) from error


def is_saved_model(path: FilePath) -> bool:
    """Whether a file begins as a library's model does, in text or binary, and not as written rules can."""
    if not os.path.isfile(path):  # a pipe can be read only once
        return not str(path).lower().endswith((".sql", ".csv", ".rules"))
    with open(path, "rb") as file:
        start = file.read(4096)
    text = start.decode(json.detect_encoding(start), "replace")
    return _MODEL_START.match(text) is not None or "\0" in text or start.startswith(b"\x80")


def read_file(path: FilePath, hints: Hints, has_classes: bool) -> tuple[str, ForeignModel, InputColumns]:
    """The library's name, the model and its inputs. `has_classes` says that the user names some."""
    content = read_model_bytes(path)
    model: LightGBMModel | XGBoostModel | CatBoostModel
    if content.startswith(b"CBM1"):
        raise RuleTreeError(
            f"{path} is in CatBoost's binary format. Save it with save_model(path, format='json')."
        )
    text = "" if is_ubjson(content) else model_text(content, path, _WAY_OUT)
    require_readable_size(text, str(path))
    is_json = text.lstrip().startswith("{")
    if text.startswith("tree") and "max_feature_idx=" in text:
        library, model = "lightgbm", LightGBMModel(text)
    elif is_ubjson(content) or (is_json and '"learner"' in text):
        # Some releases write NaN beside a test of categories.
        document = parse(text, float) if is_json else parse_ubjson(content)
        rounds = hints.options.rounds or "best"
        library, model = "xgboost", XGBoostModel(document, stated_missing(hints), rounds, has_classes or None)
    elif is_json and '"features_info"' in text:
        library, model = "catboost", CatBoostModel(parse(text, float))
    elif FORMAT in text:
        raise RuleTreeError(f"{path} is a ruletree model already. Every command takes it as it is.")
    else:
        raise RuleTreeError(f"{path} is not a model that ruletree can import. {_WAY_OUT}")
    inputs = model.inputs(hints)
    return library, model.read(inputs, inputs.features), inputs
