import re
from collections import Counter

from tests.support.paths import ROOT


def test_no_class_name_is_defined_twice():
    sources = (path.read_text("utf-8") for path in (ROOT / "ruletree").rglob("*.py"))
    counts = Counter(name for source in sources for name in re.findall(r"^class (\w+)", source, re.MULTILINE))
    assert counts["Tree"] == 1
    assert [name for name, count in counts.items() if count > 1] == []
