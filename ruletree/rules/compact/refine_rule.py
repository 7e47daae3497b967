"""Coordinate descent on one rule, where it stands in its list: change one condition at a time.

A row's gain is the loss that it is spared if this rule decides it and not the later ones. Summed by bin,
gains give the best condition on each column in one scan.
"""

from typing import Any

from ruletree.compiling import inlined_kernel, kernel, lowest_bit, unsigned
from ruletree.rules.compact.arrays import CONDITION, EXTRA_VALUE, WORD, Problem, SearchState

_MOST_CHANGES = 10
_NOTHING = -(2**62)


@kernel
def condition_cost(column: Any, levels: Any, mask: int) -> int:
    if mask == column["whole"]:
        return 0
    if column["is_ordered"]:
        values, (has_lower, has_upper) = mask & ~column["missing"], _bounds(column, mask)
        cost = CONDITION + column["second_bound"] * (has_lower and has_upper)
        return cost + EXTRA_VALUE * (values != 0 and values != mask)
    listed = 0
    for each in range(column["bins"]):
        listed += levels[column["start"] + each] * (mask >> each & 1)
    return _set_cost(listed, column)


@inlined_kernel
def _bounds(column: Any, mask: int) -> tuple[bool, bool]:
    """Whether a range has a lower bound, and whether an upper one."""
    values, top = mask & ~column["missing"], 1 << (column["bins"] - 1 - (column["missing"] != 0))
    return values != 0 and (values & 1) == 0, values != 0 and (values & top) == 0


@kernel
def is_allowed(column: Any, mask: int) -> bool:
    """Whether a condition keeps to its column's direction."""
    if not column["direction"]:
        return True
    has_lower, has_upper = _bounds(column, mask)
    return not (has_upper if column["direction"] > 0 else has_lower)


@inlined_kernel
def _set_cost(listed: int, column: Any) -> int:
    levels = column["levels"]
    return CONDITION + column["extra_value"] * ((listed if 2 * listed < levels else levels - listed) - 1)


@kernel
def rule_cost(columns: Any, levels: Any, rule: Any) -> int:
    cost = 0
    for each in range(len(columns)):
        if rule[each] != columns[each]["whole"]:
            cost += condition_cost(columns[each], levels, rule[each])
    return cost


@kernel
def rows_meeting(up_to: Any, column: Any, mask: int, rows: Any) -> None:
    """Each end of a run of bins switches all of the rows up to it in or out."""
    for word in range(len(rows)):
        rows[word] = 0
    ends = mask ^ (mask >> 1)
    while ends:
        switched = up_to[column["start"] + lowest_bit(ends)]
        for word in range(len(rows)):
            rows[word] ^= switched[word]
        ends &= ends - 1


@kernel
def copy(source: Any, target: Any) -> None:
    for each in range(len(target)):
        target[each] = source[each]


@kernel
def keep_only(rows: Any, others: Any) -> None:
    for word in range(len(rows)):
        rows[word] &= others[word]


@kernel
def cheapest_answer(loss: Any, rows: Any, others: Any, totals: Any) -> int:
    """For the rows in both sets."""
    answers = loss.shape[1]
    for answer in range(answers):
        totals[answer] = 0
    for word in range(len(rows)):
        members = rows[word] & others[word]
        while members:
            row = unsigned(word * WORD + lowest_bit(members))
            members &= members - 1
            for answer in range(answers):
                totals[answer] += loss[row, answer]
    best = 0
    for answer in range(answers):
        if totals[answer] < totals[best]:
            best = answer
    return best


@kernel
def _best_range(sums: Any, column: Any, price: int) -> tuple[int, int]:
    """The gain less the price, and the mask, of the best range. It may take or leave the missing values."""
    missing = column["missing"]
    bins = column["bins"] - (missing != 0)
    total = 0
    for each in range(bins):
        total += sums[each]
    best, first, stop = _NOTHING, 0, bins
    below, least_below, least_at = 0, -_NOTHING, 0
    direction, closing = column["direction"], column["second_bound"] * price
    for cut in range(1, bins):
        below += sums[unsigned(cut - 1)]
        if below > best and direction <= 0:
            best, first, stop = below, 0, cut
        if total - below >= best and direction >= 0:
            best, first, stop = total - below, cut, bins
        if below - least_below - closing > best and not direction:
            best, first, stop = below - least_below - closing, least_at, cut
        if below <= least_below:
            least_below, least_at = below, cut
    mask = (1 << stop) - (1 << first)
    if missing:
        if sums[bins] > EXTRA_VALUE * price:
            best, mask = best + sums[bins] - EXTRA_VALUE * price, mask | missing
        if total >= best:
            best, mask = total, column["whole"] ^ missing
        if sums[bins] >= best:
            best, mask = sums[bins], missing
    return best - CONDITION * price, mask


@kernel
def _best_set(sums: Any, column: Any, levels: Any, price: int, order: Any) -> tuple[int, int]:
    """The same for categories: some number of those with the highest gains."""
    for each in range(column["bins"]):
        place = each
        while place and sums[unsigned(order[unsigned(place - 1)])] < sums[each]:
            order[unsigned(place)] = order[unsigned(place - 1)]
            place -= 1
        order[unsigned(place)] = each
    best, best_mask = _NOTHING, column["whole"]
    gain, listed, mask = 0, 0, 0
    for place in range(column["bins"] - 1):
        each = order[place]
        gain, listed, mask = gain + sums[each], listed + levels[column["start"] + each], mask | 1 << each
        if gain - price * _set_cost(listed, column) > best:
            best, best_mask = gain - price * _set_cost(listed, column), mask
    return best, best_mask


@kernel
def _sum_gains(problem: Problem, state: SearchState, position: int, contested: Any) -> int:
    """Per column and bin, the gains of the rows that meet the rule's other conditions.

    Returns the gain of those that meet all, and leaves the rule's cover up to date.
    """
    bins, loss, columns, current, sums = (
        problem.bins,
        problem.loss,
        problem.columns,
        state.current,
        state.sums,
    )
    rule, cover, fails_twice = state.rules[position], state.covers[position], state.rows[1]
    answer, tested, count = unsigned(rule[len(columns)]), state.spare[1], 0
    copy(problem.every_row, cover)
    for word in range(len(cover)):
        fails_twice[word] = 0
    for column in range(len(columns)):
        for each in range(columns[column]["bins"]):
            sums[column, each] = 0
        if rule[column] != columns[column]["whole"]:
            holds = state.rows[4 + count]
            rows_meeting(problem.up_to, columns[column], rule[column], holds)
            for word in range(len(cover)):
                fails_twice[word] |= ~(cover[word] | holds[word])
                cover[word] &= holds[word]
            tested[count] = column
            count += 1
    total, steps = 0, len(cover) * (1 + count) * 3 + len(problem.levels) * 3
    for word in range(len(cover)):
        members = contested[word] & cover[word]
        while members:
            row = unsigned(word * WORD + lowest_bit(members))
            members &= members - 1
            gain = int(current[row]) - int(loss[row, answer])
            total += gain
            steps += 4 + len(columns)
            for column in range(len(columns)):
                sums[column, bins[row, column]] += gain
    for each in range(count):
        only, holds = unsigned(tested[each]), state.rows[4 + each]
        for word in range(len(cover)):
            members = contested[word] & ~(holds[word] | fails_twice[word])
            while members:
                row = unsigned(word * WORD + lowest_bit(members))
                members &= members - 1
                sums[only, bins[row, only]] += int(current[row]) - int(loss[row, answer])
                steps += 4
    state.work[0] += steps
    return total


@kernel
def _find_contested(state: SearchState, position: int, count: int, contested: Any) -> None:
    """The rows that reach the rule and that the later rules answer differently. No other has a gain."""
    last = state.rules.shape[1] - 1
    for later in range(count - 1, position, -1):
        differs, cover = -int(state.rules[later, last] != state.rules[position, last]), state.covers[later]
        for word in range(len(contested)):
            contested[word] = contested[word] & ~cover[word] | cover[word] & differs
    keep_only(contested, state.reach[position])
    state.work[0] += (count - position) * len(contested) // 2


@kernel
def refine_rule(problem: Problem, state: SearchState, position: int, count: int, price: int) -> int:
    """Add, change or remove the best condition while any pays. Returns the rule's gain."""
    columns, levels, rule, contested = problem.columns, problem.levels, state.rules[position], state.rows[0]
    _find_contested(state, position, count, contested)
    gain, changes = 0, _MOST_CHANGES
    while changes >= 0:
        gain = _sum_gains(problem, state, position, contested)
        conditions = 0
        for each in range(len(columns)):
            conditions += rule[each] != columns[each]["whole"]
        improvement, chosen, chosen_mask = 0, -1, 0
        for each in range(len(columns) if changes else 0):
            column, sums = columns[each], state.sums[each]
            is_tested = rule[each] != column["whole"]
            if not is_tested and conditions >= problem.most_conditions:
                continue
            if column["is_ordered"]:
                value, mask = _best_range(sums, column, price)
            else:
                value, mask = _best_set(sums, column, levels, price, state.spare[1])
            now = gain
            if is_tested:
                now -= price * condition_cost(column, levels, rule[each])
                without = 0
                for place in range(column["bins"]):
                    without += sums[place]
                if without >= value:
                    value, mask = without, column["whole"]
            if value > now + improvement:
                improvement, chosen, chosen_mask = value - now, each, mask
        if chosen >= 0:
            rule[chosen] = chosen_mask
        elif changes and problem.loss.shape[1] > 2 and gain > 0:
            answer = cheapest_answer(
                problem.loss, state.reach[position], state.covers[position], state.spare[1]
            )
            if answer == rule[len(columns)]:
                break
            rule[len(columns)] = answer
            _find_contested(state, position, count, contested)
        else:
            break
        changes -= 1
    return gain
