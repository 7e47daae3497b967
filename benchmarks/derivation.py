"""`ruletree derive` as a student runs it, against merely importing pandas and sympy."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.support import mixed_table, print_table, typical_time

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
JOBS = (
    ("tennis.csv", "md"),
    ("watermelon_2.0.csv", "md", "--lang", "zh"),
    ("watermelon_2.0.csv", "html", "--lang", "zh"),
    ("watermelon_2.0a.csv", "tex", "--algorithm", "c45"),
    ("watermelon_3.0.csv", "html"),
    ("watermelon_3.0a.csv", "html", "--algorithm", "adaboost", "--trees", "11"),
    ("loan.csv", "json", "--algorithm", "cart"),
    ("regression.csv", "html"),
    ("watermelon_2.0.csv", "pdf", "--lang", "zh"),
)


def seconds(*arguments: str | Path, repeats: int = 5) -> float:
    command = [sys.executable, *map(str, arguments)]
    return typical_time(lambda: subprocess.run(command, check=True, capture_output=True), repeats)[0]


def main() -> None:
    with TemporaryDirectory() as name:
        large = Path(name, "100,000 mixed rows.csv")
        mixed_table(100_000).to_csv(large, index=False)

        def measure(table: str | Path, format: str, *flags: str) -> tuple[str, ...]:
            output, repeats = Path(name, f"answer.{format}"), 2 if table == large or format == "pdf" else 5
            imports = seconds("-c", "import pandas, sympy")
            taken = seconds(
                "-m", "ruletree", "derive", EXAMPLES / table, *flags, "-o", output, repeats=repeats
            )
            job = " ".join([Path(table).stem, *flags])
            return (
                job,
                format,
                f"{taken:.2f}",
                f"{taken / imports:.2f}",
                f"{output.stat().st_size / 1000:.0f}",
            )

        jobs = (*JOBS, (large, "md"), (large, "md", "--algorithm", "c45", "--no-textbook"))
        print_table(
            ["Table", "Format", "Seconds", "Times the imports", "kB"], (measure(*job) for job in jobs)
        )


if __name__ == "__main__":
    main()
