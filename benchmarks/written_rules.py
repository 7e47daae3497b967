"""Importing and checking 5,000 written rules: python -m benchmarks.written_rules"""

import random
import time
from itertools import product

import ruletree

RULES = 5_000
ANSWERS = ("approve", "refer", "decline")


def price_grid(rng):
    """Bands of two numbers for each of 50 products, which do not overlap."""
    for name, score, amount in product(range(50), range(10), range(10)):
        yield (
            f"product = 'p{name}' AND score >= {300 + 55 * score} AND score < {355 + 55 * score} "
            f"AND amount >= {1000 * amount} AND amount < {1000 * amount + 1000}"
        )


def fraud_patterns(rng):
    """Each names a merchant and tests two of 20 numbers. Rules of one merchant overlap."""
    for _ in range(RULES):
        tests = [f"x{at} {rng.choice('<>')} {rng.randrange(1000)}" for at in rng.sample(range(20), 2)]
        yield " AND ".join([f"merchant = 'm{rng.randrange(1000)}'", *tests])


def ladder(rng):
    """Rising thresholds on one column, so each rule overlaps all the earlier ones."""
    return (f"score < {step}" for step in range(RULES))


def narrow_ranges(rng):
    """Three narrow ranges among 20 numbers, so nearly every two rules overlap."""
    for _ in range(RULES):
        starts = [(at, rng.randrange(950)) for at in rng.sample(range(20), 3)]
        yield " AND ".join(f"x{at} BETWEEN {low} AND {low + 50}" for at, low in starts)


def random_thresholds(rng):
    """Three thresholds among 10 numbers, so most rules are hidden by several others together."""
    for _ in range(RULES):
        yield " AND ".join(
            f"x{at} {rng.choice('<>')} {rng.randrange(100)}" for at in rng.sample(range(10), 3)
        )


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def measure(shape):
    rng = random.Random(0)
    rules = [(conditions, rng.choice(ANSWERS)) for conditions in shape(rng)]
    case = "".join(f"WHEN {conditions} THEN '{answer}'\n" for conditions, answer in rules)
    text = "".join(f"if {conditions} then {answer}\n" for conditions, answer in rules)
    model, from_sql = timed(ruletree.from_rules, f"CASE {case} ELSE 'approve' END")
    _, from_text = timed(ruletree.from_rules, f"{text}otherwise approve")
    found, checking = timed(model.check)
    print(
        f"| {shape.__name__.replace('_', ' ')} | {from_sql:.1f} | {from_text:.1f} | {checking:.1f} "
        f"| {len(found):,} | {len(found.unsettled):,} |",
        flush=True,
    )


if __name__ == "__main__":
    print("| Rules | Import SQL, s | Import text, s | Check, s | Findings | Unsettled |\n" + "|---" * 6 + "|")
    for each in (price_grid, fraud_patterns, ladder, narrow_ranges, random_thresholds):
        measure(each)
