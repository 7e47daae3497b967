from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"
FIXTURES = ROOT / "tests" / "fixtures"
FAULTS = FIXTURES / "faults"
CASES = sorted(path for path in (FIXTURES / "cases").iterdir() if path.is_dir())
