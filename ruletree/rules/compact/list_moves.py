"""Local search on a whole list: backfitting, which sweeps over its rules, and greedy insertion of one."""

from typing import Any

from ruletree.compiling import kernel, lowest_bit, unsigned
from ruletree.rules.compact.arrays import WORD, Paths, Problem, SearchState
from ruletree.rules.compact.refine_rule import (
    cheapest_answer,
    copy,
    is_allowed,
    keep_only,
    refine_rule,
    rows_meeting,
    rule_cost,
)

_PATHS_TRIED = 3
_DEEPEST = 10
_RANDOM_RANGE = 2**31 - 1


@kernel
def edit(
    problem: Problem,
    paths: Paths,
    state: SearchState,
    count: int,
    price: int,
    tries: int,
    forced: bool,
    seed: int,
) -> tuple[int, int]:
    """With `tries`, add a rule; otherwise sweep. Returns the count of rules and a sweep's objective.

    One entry point, because each would compile all that it calls again.
    """
    _find_covers(problem, state, count)
    if tries:
        return _insert(problem, paths, state, count, price, tries, forced, seed), 0
    return _sweep(problem, state, count, price)


@kernel
def _find_covers(problem: Problem, state: SearchState, count: int) -> None:
    copy(problem.every_row, state.reach[0])
    for position in range(count):
        cover, reach, onward = state.covers[position], state.reach[position], state.reach[position + 1]
        copy(problem.every_row, cover)
        for each in range(len(problem.columns)):
            if state.rules[position, each] != problem.columns[each]["whole"]:
                rows_meeting(problem.up_to, problem.columns[each], state.rules[position, each], state.rows[0])
                keep_only(cover, state.rows[0])
        for word in range(len(cover)):
            onward[word] = reach[word] & ~cover[word]
    state.work[0] += 3 * len(state.current) + 4 * count * len(problem.every_row)


@kernel
def _decide(loss: Any, state: SearchState, position: int) -> None:
    """Let a rule decide the rows that reach and meet it."""
    reach, cover, current, decider = (
        state.reach[position],
        state.covers[position],
        state.current,
        state.decider,
    )
    answer = unsigned(state.rules[position, state.rules.shape[1] - 1])
    for word in range(len(cover)):
        members = reach[word] & cover[word]
        while members:
            row = unsigned(word * WORD + lowest_bit(members))
            members &= members - 1
            current[row], decider[row] = loss[row, answer], position


@kernel
def _move(state: SearchState, source: int, target: int) -> None:
    copy(state.rules[source], state.rules[target])
    copy(state.covers[source], state.covers[target])
    state.worth[target] = state.worth[source]


@kernel
def _sweep(problem: Problem, state: SearchState, count: int, price: int) -> tuple[int, int]:
    """Refit the default, refine each rule from the last to the first, and delete those that do not pay."""
    loss, every_row, last = problem.loss, problem.every_row, len(problem.columns)
    state.rules[count - 1, last] = cheapest_answer(loss, state.reach[count - 1], every_row, state.spare[1])
    objective = 0
    for position in range(count - 1, -1, -1):
        gain = refine_rule(problem, state, position, count, price) if position < count - 1 else 1
        cost = rule_cost(problem.columns, problem.levels, state.rules[position])
        state.worth[position] = gain - price * cost
        if gain <= price * cost:
            count -= 1
            for later in range(position, count):
                _move(state, later + 1, later)
            continue
        objective += price * cost
        if not cost:
            count, objective = position + 1, 0
        # Earlier rules are yet to change, so any row may come to reach this one.
        copy(every_row, state.reach[position])
        _decide(loss, state, position)
    for row in range(len(state.current)):
        objective += int(state.current[row])
    return count, objective


@kernel
def _insert(
    problem: Problem,
    paths: Paths,
    state: SearchState,
    count: int,
    price: int,
    tries: int,
    forced: bool,
    seed: int,
) -> int:
    """Draw a row by its loss, make a rule of a path that it takes, refine that, and keep it if it pays."""
    for position in range(count):
        _decide(problem.loss, state, position)
    running, total = state.spare[0], 0
    for row in range(len(state.current)):
        total += int(state.current[row])
        running[row] = total
    for _ in range(tries if total else 0):
        seed = seed * 48271 % _RANDOM_RANGE
        drawn, row, stop = total * (seed / _RANDOM_RANGE), 0, len(state.current) - 1
        while row < stop:
            middle = (row + stop) // 2
            row, stop = (middle + 1, stop) if running[middle] <= drawn else (row, middle)
        position = _propose(problem, paths, state, count, price // 2, row, seed)
        if position < 0:
            continue
        for later in range(count, position, -1):
            _move(state, later - 1, later)
        copy(state.rules[len(state.rules) - 1], state.rules[position])
        gain = refine_rule(problem, state, position, count + 1, price)
        cost = rule_cost(problem.columns, problem.levels, state.rules[position])
        if cost and (forced or gain > price * cost):
            return count + 1
        for later in range(position, count):
            _move(state, later + 1, later)
    return count


@kernel
def _propose(
    problem: Problem, paths: Paths, state: SearchState, count: int, price: int, row: int, seed: int
) -> int:
    """Leave the best start of the row's paths in the last place of `rules`. Returns where it does best."""
    columns, loss, current, decider = problem.columns, problem.loss, state.current, state.decider
    trial, proposal = state.rules[count], state.rules[len(state.rules) - 1]
    cover, gains = state.rows[2], state.spare[1]
    best, best_position, wanted = 0, -1, 0
    for answer in range(loss.shape[1]):
        wanted = answer if loss[row, answer] < loss[row, wanted] else wanted
    for attempt in range(_PATHS_TRIED):
        leaf = paths.leaf[(seed + attempt) % len(paths.leaf), row]
        depth, node = 0, leaf
        while paths.parent[node] >= 0:
            depth, node = depth + 1, paths.parent[node]
        for each in range(len(columns)):
            trial[each] = columns[each]["whole"]
        copy(problem.every_row, cover)
        conditions = 0
        for level in range(depth if depth < _DEEPEST else _DEEPEST):
            node = leaf
            for _ in range(depth - 1 - level):
                node = paths.parent[node]
            column = paths.column[node]
            if column < 0 or not is_allowed(columns[column], paths.mask[node]):
                continue
            mask = trial[column] & paths.mask[node]
            conditions += trial[column] == columns[column]["whole"]
            if not mask or conditions > problem.most_conditions:
                break
            trial[column] = mask
            trial[len(columns)] = wanted if paths.answer[node] < 0 else paths.answer[node]
            rows_meeting(problem.up_to, columns[column], mask, state.rows[3])
            keep_only(cover, state.rows[3])
            for position in range(count):
                gains[position] = 0
            chosen, steps = unsigned(trial[len(columns)]), 3 * len(cover)
            for word in range(len(cover)):
                members = cover[word]
                while members:
                    member = unsigned(word * WORD + lowest_bit(members))
                    members &= members - 1
                    gains[unsigned(decider[member])] += int(current[member]) - int(loss[member, chosen])
                    steps += 4
            state.work[0] += steps
            value = -price * rule_cost(columns, problem.levels, trial)
            for position in range(count - 1, -1, -1):
                value += gains[position]
                if best_position < 0 or value > best:
                    best, best_position = value, position
                    copy(trial, proposal)
    return best_position
