"""What an exercise covers. These options are keywords and flags alike."""

from dataclasses import dataclass
from typing import Any

from ruletree.errors import RuleTreeError, require_choice
from ruletree.option_sets import CheckedOptions, option

TOPICS = ("thresholds", "missing", "pruning", "regression", "adaboost")
_MIX_WITH = {"thresholds": TOPICS, "missing": ("thresholds", "regression")}


@dataclass(frozen=True, kw_only=True)
class ExerciseOptions(CheckedOptions):
    seed: int = option("The same seed gives the same exercise. Default: 0.", 0, int, least=0)
    algorithm: str | None = option(
        "The learner to practise. Default: id3, or cart for a regression.",
        choices=("id3", "c45", "cart", "adaboost"),
    )
    topic: tuple[str, ...] = option(
        f"What else it covers: {', '.join(TOPICS)}.", (), list, metavar="TOPIC,..."
    )
    rows: int = option("The size of the table. Default: 12.", 12, int, least=8, most=30)
    columns: int | None = option(
        "The number of attributes. Default: 3, or all of your own.", flag=int, least=2, most=6
    )
    numeric: bool = option("Make one attribute a number, as the topic thresholds does.", False, bool)
    attributes: Any = option(
        "Your own attributes and then the target, each with its values from the most favourable on: "
        "'Sky=sunny,rainy;Wind=0..30;Play=yes,no'. Or a table, whose columns are imitated.",
        is_file=True,
    )

    def topics(self) -> set[str]:
        """Those that were named or implied, or a refusal if they do not go together."""
        found = {each.strip().lower() for each in self.topic}
        for name in found:
            require_choice("topic", name, TOPICS)
        found |= {"thresholds"} if self.numeric else set()
        found |= {"adaboost"} if self.algorithm == "adaboost" else set()
        require_compatible(found, self.algorithm)
        return found


def require_compatible(topics: set[str], algorithm: str | None) -> None:
    for one in sorted(topics):
        for other in sorted(topics - {one}):
            if other not in _MIX_WITH.get(one, ()) and one not in _MIX_WITH.get(other, ()):
                raise RuleTreeError(f"One exercise cannot cover both {one} and {other}. Make one for each.")
    for topic, needed in (("regression", "cart"), ("adaboost", "adaboost")):
        if topic in topics and algorithm not in (None, needed):
            raise RuleTreeError(f"The topic {topic} needs the algorithm {needed}. Leave {algorithm} out.")
