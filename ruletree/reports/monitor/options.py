"""The options of monitoring."""

from dataclasses import dataclass
from typing import Any

from ruletree.option_sets import CheckedOptions, option
from ruletree.options import language_option, templates_option


@dataclass(frozen=True, kw_only=True)
class MonitorOptions(CheckedOptions):
    baseline: Any = option(
        "A table to compare with. Default: the figures saved in the model.", is_file=True, metavar="DATA"
    )
    by: str | None = option("A column of dates, periods or segments, for a trend.", metavar="COLUMN")
    config: Any = option("A TOML file with the findings' thresholds, as for an audit.", is_file=True)
    lang: str = language_option()
    templates: Any = templates_option()
