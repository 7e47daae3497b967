"""`Model.simplify`: from the user's table and options to what the simplifiers take."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ruletree.data.dataset import Dataset
from ruletree.data.encode import encode
from ruletree.data.infer.schema import refit_columns
from ruletree.data.io.read import read_sole_table, read_table, refuse_file_options
from ruletree.data.io.read_options import ReadOptions
from ruletree.data.names import match_names
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError
from ruletree.learn.memory.table import MemoryTable
from ruletree.learn.profile import with_profile
from ruletree.model.cutoff import apply_cutoff_options
from ruletree.model.fitted import Fitted
from ruletree.model.true_outcomes import measured_against
from ruletree.notices import inform
from ruletree.options import Options
from ruletree.rules.compact.run import compact
from ruletree.rules.compact.task import Task, task_for
from ruletree.rules.scorecard import refuse_imitation_options
from ruletree.rules.simplify import require_rows, simplify
from ruletree.rules.source_model import is_imitated


def simplification_level(given: Any) -> str:
    if not isinstance(given, str):
        raise RuleTreeError('Name the level first, and then the table: simplify("exact", data).')
    return str(Options(simplify=given).simplify)


def simplified(
    fitted: Fitted, level: str, data: Any, test: Any, options: Options, reading: ReadOptions
) -> Fitted:
    refuse_file_options(reading, data, test)
    if data is not None:
        data = read_table(data, reading, fitted.used_names)
    if data is not None and options.target is not None and fitted.metadata.algorithm in ("written", "sql"):
        fitted = measured_against(fitted, data, data.find(options.target))
    if level == "compact" and fitted.schema.observed is not None:
        return _compact_outcomes(fitted, require_rows(data), test, options, reading)
    if level == "compact":
        task = compact_task(fitted, data, test, options, reading)
        return with_profile(compact(task), task.answered)
    if test is not None:
        raise RuleTreeError(f"test applies only to the level 'compact': {level!r} changes no answer.")
    options = replace(options, simplify=level)
    if data is None:
        if level != "none":
            inform("Without a table, the simplified rules have no support or confidence.")
        return simplify(apply_cutoff_options(fitted, options), None, options)
    dataset = _labelled(fitted, data, fitted.ruled.used_columns, options)
    return with_profile(simplify(apply_cutoff_options(fitted, options, dataset), dataset, options), dataset)


def _compact_outcomes(
    fitted: Fitted, table: Table, test: Any, options: Options, reading: ReadOptions
) -> Fitted:
    """Answers that are not the true classes can only be imitated. The figures then count the true ones."""
    observed = fitted.schema.observed
    alone = replace(fitted, rule_stats=None).with_schema(replace(fitted.schema, observed=None))
    result = compact(compact_task(alone, table, test, replace(options, target=None), reading))
    if observed is None or not match_names([observed.name], table.names):
        return result
    result = result.with_schema(replace(result.schema, observed=observed))
    dataset = _labelled(result, table, result.predictor.used_columns, options)
    return with_profile(result.measured(dataset), dataset)


def with_given_cutoff(fitted: Fitted, data: Any, options: Options, reading: ReadOptions) -> Fitted:
    """`Model.with_cutoff`. `data` needs no true answers."""
    if not options.sets_cutoff:
        raise RuleTreeError("Give a cutoff from 0 to 1, or a flag_rate.")
    if data is None:
        return apply_cutoff_options(fitted, options)
    if options.flag_rate is None:
        raise RuleTreeError("data serves only to set the cut-off by flag_rate. Leave it out.")
    table = read_sole_table(data, reading, fitted.used_names)
    rows = MemoryTable(table).unlabelled(
        fitted.schema, fitted.predictor.used_columns, _weight(fitted, table, options)
    )
    return apply_cutoff_options(fitted, options, rows.dataset)


def compact_task(fitted: Fitted, data: Any, test: Any, options: Options, reading: ReadOptions) -> Task:
    """Rules that learn afresh may use any of the model's columns that the table has."""
    refuse_imitation_options(options)
    trained = fitted.metadata.options
    kept: dict[str, Any] = {
        name: trained.get(name)
        for name, each in Options.definitions().items()
        if each.inherited and name not in options.given()
    }
    options = replace(options, **(kept if not is_imitated(fitted) else {}))
    table, schema = read_table(require_rows(data), reading, fitted.used_names), fitted.schema
    present = match_names([*schema.positions, schema.target.name], table.names)
    has_truth = options.target is not None or schema.target.name in present
    has_truth |= not table.named and len(table.names) > len(schema.columns)
    used = set(fitted.predictor.used_columns)
    if has_truth and not is_imitated(fitted):
        used |= {
            position for name, position in schema.positions.items() if name in present or not table.named
        }
        schema = refit_columns(table, schema, fitted.columns_without_values(used))
        fitted = fitted.with_schema(schema)
    if has_truth:
        dataset = _labelled(fitted, table, tuple(sorted(used)), options)
    else:
        if not len(table):
            raise RuleTreeError(f"{table.source} is empty: it has no rows to make rules from.")
        inform(f"{table.source} has no column {schema.target.name!r}, so the rules imitate the model.")
        dataset = MemoryTable(table).unlabelled(schema, sorted(used), options.weight).dataset
    unseen = (
        None
        if test is None
        else encode(read_test_table(test, reading, fitted.used_names), schema, sorted(used))
    )
    return task_for(fitted, dataset, options, has_truth, unseen)


def read_test_table(test: Any, reading: ReadOptions, expected_names: Sequence[str] = ()) -> Table:
    if not len(table := read_table(test, reading, expected_names)):
        raise RuleTreeError(f"{table.source} is empty: it has no rows to measure fidelity on.")
    return table


def _labelled(fitted: Fitted, table: Table, used: tuple[int, ...], options: Options) -> Dataset:
    """Under the model's own Schema, whatever the table calls the target."""
    weight = _weight(fitted, table, options)
    return MemoryTable(table).labelled(fitted.schema, used, weight, options.target).dataset


def _weight(fitted: Fitted, table: Table, options: Options) -> str | None:
    """Training's weights still apply."""
    trained = fitted.metadata.options.get("weight")
    return trained if options.weight is None and trained in table.names else options.weight
