"""In 20 seeds, how often an audit or monitoring raises a false alarm, or finds a planted fault."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import lightgbm
import numpy as np
import pandas as pd

import ruletree
from benchmarks.support import print_table
from ruletree.data.io.read import read_table
from ruletree.learn.memory.table import MemoryTable
from ruletree.model.serialization.model_file import dumps, loads
from ruletree.options import Options
from ruletree.reports.audit.findings import judge
from ruletree.reports.audit.prepare.subject import prepare_subject
from ruletree.reports.audit.run import gather
from ruletree.reports.audit.settings import AuditOptions, FindingThresholds
from ruletree.reports.audit.verdicts import worst_first

SEEDS, TRAINING_ROWS, LATER_ROWS = 20, 6_000, 3_000
INPUTS = ["income", "debt", "age", "region"]
Raised = set[tuple[str, str, str | None]]  # severity, code and column


def loans(rows: int, seed: list[int], odds: float = 1.0) -> pd.DataFrame:
    """About 6% default, by a logistic model whose own AUC is near 0.8."""
    rng = np.random.default_rng(seed)
    income, debt, region = rng.normal(50, 15, rows), rng.gamma(2, 5, rows), rng.integers(4, size=rows)
    risk = odds * np.exp(-3.5 - (income - 50) / 17 + (debt - 10) / 10 + 0.5 * (region - 1.5))
    return pd.DataFrame(
        {
            "income": income,
            "debt": debt,
            "age": rng.integers(18, 80, rows),
            "region": pd.Categorical.from_codes(region, ["east", "north", "south", "west"]),
            "default": (rng.random(rows) < risk / (1 + risk)).astype(int),
        }
    )


def booster(table: pd.DataFrame, leaves: int = 4, least: int = 100) -> ruletree.Model:
    learner = lightgbm.LGBMClassifier(
        n_estimators=50, num_leaves=leaves, min_child_samples=least, n_jobs=1, verbose=-1
    )
    return ruletree.from_model(learner.fit(table[INPUTS], table.default), table, "default")


def shuffled(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(default=table.default.sample(frac=1, random_state=0).to_numpy())


def spoiled(table: pd.DataFrame, column: str, value: Any) -> pd.DataFrame:
    """In 4% of the rows."""
    cells = table[column].astype(object if isinstance(value, str) else float)
    return table.assign(**{column: cells.mask(table.index % 25 == 0, value)})


def edited(model: ruletree.Model) -> ruletree.Model:
    threshold = min(model.fitted.predictor.thresholds()["income"])
    return ruletree.Model(
        loads(dumps(model.fitted).replace(repr(threshold), repr(threshold - 3), 1), "model.json")
    )


def audited(model: ruletree.Model, training: pd.DataFrame, later: pd.DataFrame) -> Raised:
    """The audit's checks alone: no export is run, and no report is written."""
    asked, options = AuditOptions(test=later), Options(jobs=1)
    options = options if model.fitted.predictor.has_rules else replace(options, max_rules=2)
    subject = prepare_subject(MemoryTable(read_table(training)), model.fitted, options, asked)
    checks = judge(gather(subject, asked, [], lambda amount: None), FindingThresholds())
    return {(each.severity, code, each.column) for code, each in worst_first(checks)}


def monitored(model: ruletree.Model, later: pd.DataFrame, by: str | None = None) -> Raised:
    return {
        (each["severity"], each["code"], each["column"])
        for each in ruletree.monitor(model, later, by=by).findings
    }


def has(found: Raised, code: str, column: str | None = None) -> bool:
    return any(each[0] != "low" and each[1:] == (code, column) for each in found)


def trials(seed: int) -> Iterator[tuple[str, str, bool]]:
    training, later = loans(TRAINING_ROWS, [seed, 0]), loans(LATER_ROWS, [seed, 1])
    sound, rules = booster(training), ruletree.fit(training, jobs=1)
    for name, model in (("booster", sound), ("default rules", rules)):
        yield (
            "audit",
            f"Sound {name}: no high finding",
            all(each[0] != "high" for each in audited(model, training, later)),
        )
    noise = shuffled(training)
    found = audited(booster(noise), noise, shuffled(later))
    yield "audit", "Shuffled outcomes: no gain", has(found, "no-better-than-baseline")
    yield (
        "audit",
        "64 leaves of 5 rows: overfitting",
        has(audited(booster(training, 64, 5), training, later), "overfit"),
    )
    yield (
        "audit",
        "An edited threshold: stale figures",
        has(audited(edited(rules), training, later), "stale-figures"),
    )
    faults = {
        "A doubled event rate": (loans(LATER_ROWS, [seed, 1], 2.5), "poor-calibration", None),
        "4% set to 9999": (spoiled(later, "income", 9999), "out-of-range", "income"),
        "4% with a new category": (spoiled(later, "region", "abroad"), "unseen-category", "region"),
        "Incomes half a deviation lower": (later.assign(income=later.income - 7.5), "drift", "income"),
        "Incomes a deviation lower": (later.assign(income=later.income - 15), "score-drift", None),
    }
    commands: dict[str, Callable[[pd.DataFrame], Raised]] = {
        "audit": lambda rows: audited(sound, training, rows),
        "monitor": lambda rows: monitored(sound, rows),
    }
    for command, run in commands.items():
        for name, (rows, code, column) in faults.items():
            yield command, f"{name}: {code}", has(run(rows), code, column)
    models = {
        "booster": sound,
        "default rules": rules,
        "unpruned tree": ruletree.fit(training, algorithm="cart", prune="none", jobs=1),
        "forest": ruletree.fit(training, algorithm="forest", trees=20, jobs=1),
    }
    samples = {
        "3,000 fresh rows": (later, None),
        "3,000 fresh rows by month": (later.assign(month=later.index % 12), "month"),
        "150 fresh rows": (later[:150], None),
    }
    for name, model in models.items():
        for size, (rows, by) in samples.items():
            is_quiet = all(each[0] == "low" for each in monitored(model, rows, by))
            yield "monitor", f"{size}, {name}: nothing above low", is_quiet


if __name__ == "__main__":
    logging.getLogger("ruletree").setLevel(logging.ERROR)
    passed: Counter[tuple[str, str]] = Counter()
    for seed in range(SEEDS):
        for command, case, is_right in trials(seed):
            passed[command, case] += is_right
    print_table(
        ["Command", "Case", f"Seeds of {SEEDS}"], ([*key, count] for key, count in sorted(passed.items()))
    )
