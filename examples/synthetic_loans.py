"""Write synthetic_loans.csv: made-up loans, of which about one in twenty goes bad. None is a real person's.

python examples/synthetic_loans.py
"""

from pathlib import Path

import numpy as np
import pandas as pd

ROWS = 4000

random = np.random.default_rng(0)
loans = pd.DataFrame(
    {
        "score": random.normal(690, 60, ROWS).clip(450, 850).astype(int),
        "dti": random.gamma(6, 5, ROWS).astype(int),  # debt to income, in percent
        "late_payments": random.poisson(0.5, ROWS),
        "home": random.choice(["mortgage", "own", "rent"], ROWS, p=[0.45, 0.2, 0.35]),
        "amount": 500 * random.integers(2, 61, ROWS),  # has no bearing on the risk
    }
)
log_odds = (
    -4.2
    + 2.8 * (loans.score < 600)
    + 2.4 * ((loans.dti > 45) & (loans.home == "rent"))
    + 2.0 * (loans.late_payments >= 2)
)
loans["status"] = np.where(random.random(ROWS) < 1 / (1 + np.exp(-log_odds)), "bad", "good")
loans.to_csv(Path(__file__).with_suffix(".csv"), index=False, lineterminator="\n")
