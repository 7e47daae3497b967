"""A clean table of loans, into which a test plants one fault."""

import numpy as np
import pandas as pd


def loans(rows=2400, seed=0):
    """Default depends on income and region, with noise. Nothing else matters, and nothing leaks."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "income": rng.normal(50, 15, rows).round(1),
            "debt": rng.gamma(2, 5, rows).round(2),
            "region": rng.choice(["north", "south", "east", "west"], rows),
            "sex": rng.choice(["female", "male"], rows),
        }
    )
    risk = np.where(table.income < 42, 0.85, np.where(table.region == "west", 0.75, 0.1))
    return table.assign(default=np.where(rng.random(rows) < risk, "yes", "no"))


def prices(rows=1200, seed=0, noise=10):
    rng = np.random.default_rng([seed, 1])
    table = loans(rows, seed).drop(columns="default")
    level = 100 + 40 * (table.income > 50) + 25 * (table.region == "west")
    return table.assign(price=(level + rng.normal(0, noise, rows)).round(2))


def found(result, code):
    """The findings of one kind, as (severity, column)."""
    return [(each["severity"], each["column"]) for each in result.findings if each["code"] == code]


def status(result, code):
    return next(each["status"] for each in result.to_dict()["checks"] if each["code"] == code)


RISK_INPUTS = ["income", "debt", "age", "grade"]


def rare_defaults(rows, seed=0, odds=1.0):
    """About 6% default, by a logistic model whose own AUC is near 0.8. Age plays no part."""
    rng = np.random.default_rng([seed, 2])
    income, debt, grade = rng.normal(50, 15, rows), rng.gamma(2, 5, rows), rng.integers(4, size=rows)
    table = pd.DataFrame({"income": income, "debt": debt, "age": rng.integers(18, 80, rows), "grade": grade})
    risk = odds * np.exp(-3.4 - (income - 50) / 17 + (debt - 10) / 10 + 0.3 * (grade - 1.5))
    return table.assign(default=(rng.random(rows) < risk / (1 + risk)).astype(int))
