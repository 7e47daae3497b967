"""`ruletree.from_rules`."""

from dataclasses import replace
from typing import Any, Unpack

from ruletree.api.keywords import ImportKeywords
from ruletree.api.model import Model
from ruletree.api.signatures import IMPORT
from ruletree.data.io.read import read_optional_table
from ruletree.data.io.read_options import ReadOptions
from ruletree.files import FilePath
from ruletree.importers.written.printed import PrintedLines
from ruletree.importers.written.read import rules_source
from ruletree.options import Options
from ruletree.render.i18n import catalogue, languages
from ruletree.rules.written import RuleText, import_rules


@IMPORT.documents
def from_rules(
    text: FilePath,
    data: Any = None,
    target: str | None = None,
    *,
    dialect: str | None = None,
    alias: str | None = None,
    **options: Unpack[ImportKeywords],
) -> Model:
    """Read rules that were typed or printed, as text or CSV, or a SQL CASE. Nothing in them is executed.

    Parameters
    ----------
    text
        The rules, or the path of a file that holds them.
    data
        A DataFrame or a path. It gives the rules their figures, and shows mistyped columns and categories.
    target
        The column of `data` with the true outcomes. The rules' answers need not be its classes.
    dialect
        The engine that the SQL was written for, such as "mysql". Default: one that suits its quotes.
    alias
        The name of the CASE, if a query has several.

    Examples
    --------
    >>> model = ruletree.from_rules("CASE WHEN age < 21 THEN 'decline' ELSE 'approve' END")
    >>> model.predict([{"age": 20}, {"age": None}]).tolist()
    ['decline', 'approve']
    """
    given = IMPORT.parse(options)
    reading = given[ReadOptions]
    source = RuleText(*rules_source(text, reading.encoding if data is None else None), dialect, alias)
    table = read_optional_table(data, reading if data is not None else replace(reading, encoding=None))
    printed = PrintedLines(catalogue(language).entries for language in languages())
    return Model(import_rules(source, printed, table, target, given[Options]))
