"""BigQuery's SQL on ZetaSQL, its reference implementation. Only `make test-engines` collects this file."""

import re

import numpy as np
import pytest
from zetasql.api import CatalogBuilder, PreparedQuery
from zetasql.types import AnalyzerOptions, LanguageOptions, ZetaSQLBuiltinFunctionOptions

from ruletree.export.sql.statement import to_sql
from ruletree.schema import Column, Kind
from ruletree.sql.dialect import get_dialect
from ruletree.verification.query import Statement
from ruletree.verification.trial import Trial
from tests.support.export_models import COLUMNS, cut_at, hostile_models

BIGQUERY = get_dialect("bigquery")
# BigQuery allows few characters in a column's name.
MODELS = hostile_models(
    1, tuple(Column(f"c{at}", each.kind, each.categories, each.fill) for at, each in enumerate(COLUMNS))
)


def numbers(select):
    """The rows of a query, as floats. ZetaSQL does not evaluate COLLATE, and compares exactly without it."""
    language = LanguageOptions.maximum_features()
    catalog = CatalogBuilder("c").with_builtin_functions(
        ZetaSQLBuiltinFunctionOptions(language_options=language)
    )
    sql = re.sub(r"COLLATE\((TRIM\(.*?, ' '\)), ''\)", r"\1", select)
    query = PreparedQuery.builder().set_sql(sql).set_catalog(catalog.build())
    with query.set_analyzer_options(AnalyzerOptions(language_options=language)).prepare() as prepared:
        return [[cell.double_value for cell in row.cell] for row in prepared.execute().content.table_data.row]


def table(form):
    def literal(cell, type):
        return f"CAST({'NULL' if cell is None else BIGQUERY.string(str(cell))} AS {BIGQUERY.type_name(type)})"

    columns = [
        [f"{literal(cell, form.types[name])} AS {name}" for cell in cells]
        for name, cells in form.columns.items()
    ]
    rows = (f"STRUCT({at} AS id, {', '.join(row)})" for at, row in enumerate(zip(*columns, strict=True)))
    return f"WITH data AS (SELECT * FROM UNNEST([{', '.join(rows)}]))\n"


@pytest.mark.parametrize("name", ["flat tree", "nested tree", "list", "softmax ensemble"])
@pytest.mark.parametrize("form", ["known types", "unknown types", "text", "split"])
def test_the_probabilities_are_the_models(name, form):
    fitted = MODELS[name]
    trial = Trial(fitted, None)
    rows = trial.text if form == "text" else trial.typed
    fields = ", ".join(f"{each} {BIGQUERY.type_name(type)}" for each, type in rows.types.items())
    options = {"ddl": f"CREATE TABLE data (id INT64, {fields})"} if form in ("known types", "split") else {}
    options |= {"max_bytes": 6000} if form == "split" else {}
    script = to_sql(fitted, "bigquery", probabilities=True, **options)
    scored = Statement.of(script, "data", fitted, BIGQUERY).sql
    last = BIGQUERY.quote(f"probability_{fitted.schema.target.classes[0]}")
    found = numbers(f"{table(rows)}SELECT {last} FROM ({scored}) ORDER BY id")
    np.testing.assert_allclose(np.ravel(found), fitted.outputs(trial.values)[:, 0], rtol=1e-12)


@pytest.mark.parametrize("ddl", [None, "CREATE TABLE data (v BOOL)"])
def test_zeros_and_ones_may_be_stored_as_booleans(ddl):
    rows = "WITH data AS (SELECT * FROM UNNEST([FALSE, TRUE, NULL]) v WITH OFFSET id)\n"
    scored = to_sql(cut_at(1e-35, Kind.NUMBER), "bigquery", ddl=ddl)
    assert numbers(f"{rows}SELECT prediction * 1e0 FROM ({scored}) ORDER BY id") == [[0], [1], [2]]
