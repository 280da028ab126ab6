"""Turns a scenario's reward and ending into a game file's `rules.rewards` and `rules.game_over`."""

from collections.abc import Iterator, Mapping
from itertools import islice, product
from typing import Any

from kumite.games.emulated.retro.folder import DoneNode, RewardNode, Term

_MOST_ENDINGS = 1000
_WITH_REFERENCE = {
    "equal": "==",
    "not-equal": "!=",
    "less-than": "<",
    "greater-than": ">",
    "less-or-equal": "<=",
    "greater-or-equal": ">=",
}
_WITH_ZERO = {"nonzero": "!=", "zero": "==", "negative": "<", "positive": ">", "sign": ">", "": ">"}


def rewards_of(node: RewardNode, fields: Mapping[str, str]) -> list[dict[str, Any]]:
    """`fields` gives each variable's field. A variable that has none earns nothing."""
    rewards: list[dict[str, Any]] = []
    if node.time and node.time.reward:  # stable-retro never applies the time's penalty
        rewards.append({"each_frame": node.time.reward})
    for name, term in sorted(node.variables.items()):
        if name in fields:
            rewards += _rewards(fields[name], term)
    return rewards


def _rewards(field: str, term: Term) -> Iterator[dict[str, Any]]:
    is_delta = term.measurement != "absolute"
    if not term.op:
        weights = {"rise": term.reward, "fall": term.penalty, "absolute": not is_delta}
        if term.reward or term.penalty:
            yield {"field": field} | {key: value for key, value in weights.items() if value}
        return
    if term.reward:
        yield {"when": _condition(field, term, is_delta), "each_frame": term.reward}
    if term.op == "sign" and term.penalty:  # the one operation that can give -1
        below = _condition(field, Term(op="negative"), is_delta)
        yield {"when": below, "each_frame": -term.penalty}


def endings_of(node: DoneNode, fields: Mapping[str, str]) -> list[str]:
    """Lists texts of which any ends the game. A variable that has no field ends nothing."""
    parts = [
        [_condition(fields[name], term, term.measurement == "delta")] if name in fields else []
        for name, term in sorted(node.variables.items())
    ]
    parts += [endings_of(child, fields) for _, child in sorted(node.nodes.items())]
    if node.condition == "any":
        return [text for part in parts for text in part]
    endings = [" and ".join(each) for each in islice(product(*parts), _MOST_ENDINGS + 1) if each]
    if len(endings) > _MOST_ENDINGS:
        raise ValueError(f"its nodes give over {_MOST_ENDINGS:,} ways to end. Simplify them.")
    return endings


def _condition(field: str, term: Term, is_delta: bool) -> str:
    subject = f"delta({field})" if is_delta else field
    if term.op == "negative-equal":
        return f"{subject} == {-term.reference}"
    if term.op in _WITH_REFERENCE:
        return f"{subject} {_WITH_REFERENCE[term.op]} {term.reference}"
    return f"{subject} {_WITH_ZERO[term.op]} 0"
