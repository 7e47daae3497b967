"""Mined rules: average precision on rare classes, a promised precision, and speed beside the public miners.

    python -m benchmarks.mining FOLDER [--tuning] [--speed] [--large ROWS]

FOLDER holds tables/ and ranking/. `--tuning` takes other problems than the reported ones.
`--speed` times the first split of each table beside `mining_peers`, and `--large` a made-up table.
"""

import argparse
import json
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

import ruletree
from benchmarks.mining_peers import CONDITIONS, PEERS, RULES
from benchmarks.ranking import RATE, Split, reported, tuning
from benchmarks.support import numeric_table, print_table

FLOOR = 0.4
SHOWN = ("iguanas", "pysubgroup", "skope_rules", "lightgbm")


def mine(training: pd.DataFrame, **options: float) -> ruletree.Model:
    return ruletree.mine(training, max_rules=RULES + 1, max_depth=CONDITIONS, jobs=1, **options)


def at_the_rare_rate(truth: pd.Series) -> np.ndarray:
    return np.where(truth, RATE / truth.mean(), (1 - RATE) / (1 - truth.mean()))


def promised(splits: list[Split]) -> str:
    """The precision of the flagged test rows, pooled over the splits that got rules."""
    caught, flagged, given = 0.0, 0.0, 0
    for training, test in splits:
        try:
            hits = (mine(training, min_precision=FLOOR).predict(test) == 1) * at_the_rare_rate(test["event"])
        except ruletree.RuleTreeError:
            continue
        caught, flagged, given = caught + hits @ test["event"], flagged + hits.sum(), given + 1
    return f"{caught / flagged:.0%} ({given} of {len(splits)} splits)" if given else "refused"


def quality(problems: dict[str, list[Split]], peers: dict[str, dict[str, float]]) -> Iterator[list[str]]:
    means, variances = [], []
    for name, splits in problems.items():
        precisions = [
            average_precision_score(
                test["event"],
                mine(training).predict_proba(test)[:, 1],
                sample_weight=at_the_rare_rate(test["event"]),
            )
            for training, test in splits
        ]
        means.append([np.mean(precisions), *(peers[each].get(name, np.nan) for each in SHOWN)])
        variances.append(np.var(precisions, ddof=1) / len(splits))
        own, *theirs = (f"{each:.3f}" for each in means[-1])
        yield [name, f"{own} ± {np.sqrt(variances[-1]):.3f}", *theirs, promised(splits)]
    own, *theirs = (f"{each:.3f}" for each in np.mean(means, axis=0))
    yield ["mean", f"{own} ± {np.sqrt(sum(variances)) / len(means):.3f}", *theirs, ""]


def seconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.process_time()
    work(*arguments)
    return time.process_time() - started


def speed(tables: dict[str, pd.DataFrame], peers: list[str]) -> Iterator[list[str]]:
    """CPU seconds, after a first call that loads each tool. Ours include the cross-validation."""
    for name, table in {"": next(iter(tables.values())).head(1000), **tables}.items():
        inputs = pd.get_dummies(table.drop(columns="event")).astype(float)
        inputs = inputs.fillna(inputs.median()).set_axis([f"x{at}" for at in range(inputs.shape[1])], axis=1)
        own, theirs = (
            seconds(mine, table),
            [seconds(PEERS[each], inputs, table["event"].to_numpy()) for each in peers],
        )
        if name:
            yield [
                name,
                *(f"{each:.2f}" for each in (own, *theirs)),
                f"{min(theirs, default=np.nan) / own:.1f}x",
            ]


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--speed", action="store_true")
    parser.add_argument("--large", type=int)
    parser.add_argument("--peers", nargs="*", default=list(PEERS), choices=list(PEERS))
    asked = parser.parse_args()
    warnings.simplefilter("ignore")
    problems = dict((tuning if asked.tuning else reported)(asked.folder))
    problems.pop("caravan", None)
    if not (asked.speed or asked.large):
        peers = json.loads((asked.folder / "ranking" / "reference.json").read_bytes())["average_precision"]
        header = ["Table", "Average precision", *SHOWN, f"Precision under a floor of {FLOOR:.0%}"]
        print_table(header, quality(problems, peers))
        return
    tables = {name: splits[0][0] for name, splits in problems.items()}
    if asked.large:
        large = numeric_table(asked.large)
        is_event = (large.pop("y") == 1) & (np.random.default_rng(0).random(asked.large) < 2 * RATE)
        tables = {f"{asked.large:,} rows": large.assign(event=is_event.astype(int))}
    print_table(["Table", "ruletree", *asked.peers, "Lead over the fastest"], speed(tables, asked.peers))


if __name__ == "__main__":
    main()
