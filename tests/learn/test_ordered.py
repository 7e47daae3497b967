"""Ordered categories: only neighbours share a branch, and they print in their order."""

import numpy as np
import pandas as pd
import pytest

import ruletree
from ruletree.options import ENSEMBLES, SINGLE_TREES
from tests.support.command import run
from tests.support.paths import FAULTS

LEVELS = ["none", "school", "college", "master", "doctor"]
TYPED = f"level={','.join(LEVELS)}"
PATH = FAULTS / "ordered-categories" / "train.csv"


def zigzag(rows=300):
    """Every other level is alike. Owners have only the first level and the last two."""
    random = np.random.default_rng(0)
    home, codes = random.choice(["own", "rent"], rows), random.integers(5, size=rows)
    codes = np.where((home == "own") & np.isin(codes, (1, 2)), 0, codes)
    level = pd.Categorical.from_codes(codes, LEVELS, ordered=True)
    return pd.DataFrame(
        {"home": home, "level": level, "y": np.where((codes % 2 == 0) ^ (home == "own"), "a", "b")}
    )


def assert_only_neighbours(predictor):
    parts = predictor.trees or [predictor]
    sets = [
        each for part in parts for rule in part.rule_conditions for each in rule if each.column == "level"
    ]
    assert sets
    for each in sets:
        assert ",".join(each.values) in ",".join(LEVELS)


@pytest.mark.parametrize(
    "options",
    [
        {},
        *({"simplify": level} for level in ("exact", "unordered", "compact")),
        {"algorithm": "c50", "trees": 3},
        *({"algorithm": name} for name in SINGLE_TREES),
        *({"algorithm": name, "trees": 5} for name in ENSEMBLES),
    ],
    ids=str,
)
def test_only_neighbours_share_a_branch(options):
    assert_only_neighbours(ruletree.fit(zigzag(), **options).fitted.predictor)


def test_the_option_pandas_parquet_and_an_engine_agree(tmp_path):
    table = pd.read_csv(PATH)
    table["level"] = pd.Categorical(table.level, LEVELS, ordered=True)
    table.to_parquet(tmp_path / "rows.parquet")
    for algorithm in (None, "chaid", "cart"):
        model = ruletree.fit(table, algorithm=algorithm)
        assert_only_neighbours(model.fitted.predictor)
        for data, options in [
            (tmp_path / "rows.parquet", {}),
            (tmp_path / "rows.parquet", {"db": "duckdb://"}),
            (PATH, {"ordered": TYPED}),
            (PATH, {"ordered": {"level": LEVELS}, "db": "duckdb://", "fetch_mb": 0}),
        ]:
            assert str(ruletree.fit(data, algorithm=algorithm, **options).rules) == str(model.rules)


@pytest.mark.parametrize("algorithm", [None, "id3", "cart"])
def test_a_level_that_training_lacks_goes_with_its_neighbours(algorithm, caplog):
    table = {"level": ["none", "college", "doctor"] * 10 + ["doctor"] * 10, "y": [*"aab"] * 10 + ["b"] * 10}
    model = ruletree.fit(table, ordered=TYPED, algorithm=algorithm)
    assert "'school', 'master', which no row" in caplog.text
    assert list(model.predict({"level": ["school"]})) == ["a"]


@pytest.mark.parametrize(
    ("ordered", "message"),
    [
        (TYPED.replace("school", "scool"), "has 'school', which ordered does not list, and has no 'scool'"),
        (f"{TYPED},none", "'none' twice"),
        ("level", "two or more levels"),
        ("levle=a,b", "level"),
        ("y=a,b", "is the target"),
    ],
)
def test_a_faulty_order_is_refused(ordered, message):
    with pytest.raises(ruletree.RuleTreeError, match=message):
        ruletree.fit(PATH, ordered=ordered)


def test_the_command_takes_several_orders_and_a_level_with_a_comma():
    rows = "".join(
        f'"{size}",{grade},{"ab"[size == "L"]}\n' for size in ("S", "M, wide", "L") for grade in "AB" * 5
    )
    orders = ["--ordered", 'size=S,"M, wide",L', "--ordered", "grade=B,A"]
    assert 'size in {S, "M, wide"}' in run("fit", "-", *orders, stdin=f"size,grade,y\n{rows}").out


def test_a_derivation_tries_only_cuts_between_neighbours():
    text = ruletree.derive(zigzag(40), algorithm="cart").to_markdown()
    assert "none, school" in text
    assert "none, college" not in text
