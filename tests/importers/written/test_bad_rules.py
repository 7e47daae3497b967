"""Damaged and oversized rules are refused, and nothing else goes wrong."""

import random
import re

import pytest

import ruletree
from ruletree import RuleTreeError
from ruletree.model.fitted import Fitted
from tests.importers.written.test_sql_case import ROWS, random_case
from tests.support.export_models import hostile_list
from tests.support.random_models import random_tree

TABLE = ROWS[::40].assign(y=lambda rows: rows.index % 3 == 0)
TYPED = "A: if age between 1 and 2 or not (city in {Oslo, 'x'} and rate is missing) then no\notherwise yes"
KEYWORDS = "if then else otherwise and or not in between missing NULL CASE WHEN END SELECT FROM AS CAST 若 则"
SIGNS = "( ) { } [ ] , ; : ' \" ` \\ < >= = - * / . -- /* # ， 1e999 -0 0000-00-00 9999-12-31 true"
WORDS = [
    *f"{KEYWORDS} {SIGNS}".split(),
    *("\n", "\0", "\ud800", "''", '""', "9" * 5000, "COALESCE(", "DATE '2024-01-01'", "age", "city", "y"),
]
TRIES = 250


def damaged(rng, text):
    words = re.findall(r"\w+|\s+|.", text)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(words))
        words[at : at + rng.choice([0, 1, 1, 4])] = rng.choice([[], [rng.choice(WORDS)], [rng.choice(words)]])
        words = words or [""]
    return "".join(words)


def texts():
    models = [ruletree.Model(Fitted(each)) for each in (random_tree(1, depth=2), hostile_list(0, rules=3))]
    forms = [form for each in models for form in (each.rules.to_text, each.rules.to_csv)]
    return [TYPED] * 4 + [form(lang) for form in forms for lang in ("en", "zh")]


def queries():
    cases = [random_case(random.Random(seed)) for seed in range(8)]
    export = ruletree.Model(Fitted(random_tree(1, depth=1))).to_sql("duckdb")
    return [*cases, f"WITH a AS (SELECT * FROM t) SELECT {cases[1]} AS d FROM a", export]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("sources", [texts, queries])
def test_damaged_rules_are_refused_or_make_a_model_that_can_be_saved(sources, tmp_path):
    rng, originals, refused = random.Random(0), sources(), 0
    for _ in range(TRIES):
        text = damaged(rng, rng.choice(originals))
        try:
            model = ruletree.from_rules(text, rng.choice([None, None, TABLE]))
        except RuleTreeError:
            refused += 1
        else:
            model.save(tmp_path / "m.json")
            assert ruletree.load(tmp_path / "m.json").rules.to_text() == model.rules.to_text(), text
    assert 0 < refused < TRIES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"if {'(' * 50_000}a > 1{')' * 50_000} then x", "more than 100 deep"),
        (f"{'CASE WHEN a > 1 THEN ' * 101}1{' END' * 101}", "limit is 100 levels"),
        (f"CASE WHEN {'NOT ' * 20_000}a THEN 1 END", "cannot be read|nested too deeply"),
        ("if a > 1 then x\n" * 50_001, "50,000"),
        ("#" * 20_000_001, "20,000,000"),
        (f"if {' and '.join(f'(a{n} > 1 or b{n} > 1)' for n in range(40))} then x", "more than 10,000 rules"),
    ],
    ids=["brackets", "cases", "negations", "rules", "characters", "alternatives"],
)
def test_input_past_a_limit_is_refused(text, message):
    with pytest.raises(RuleTreeError, match=message):
        ruletree.from_rules(text)
