"""The compiled parts of the learner: all that is not a matrix product.

`lines` picks the steps of a minibatch out of arrays that have a line for each step of a rollout.
A network's outputs are the logits of each part of an action, end to end, and then the value.
"""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from kumite.system.compiled import compiled, compiled_entry, inlined

Floats: TypeAlias = NDArray[np.float32]
Ints: TypeAlias = NDArray[np.uint32]  # unsigned, so that numba tests no index for a minus

CHOICES_AT_ONCE = 4
BETAS = 0.9, 0.999
_ZERO, _ONE = np.float32(0), np.float32(1)
_MASKED = np.float32(-1e8)
_TINY = np.float32(1e-30)  # smaller moments become 0, since many CPUs are slow with denormals


@compiled_entry
def encode(
    state: Floats,
    side: int,
    mask_start: int,
    ramp_columns: Ints,
    ramp_terms: Floats,
    choice_spans: Ints,
    feature_of: Ints,
    ramps: Floats,
    choices: Ints,
    strengths: Floats,
    turned: NDArray[np.uint8],
    allowed: NDArray[np.bool_],
) -> None:
    """Fills the last five arrays, which `Features` describes. A column of -1 stands for none."""
    for line in range(len(state)):
        row = state[line]
        turned[line] = turn = np.uint8(side >= 0 and row[side] > 0.5)
        terms, out = ramp_terms[turn], ramps[line]
        for ramp in range(len(out)):
            first, second = row[ramp_columns[0, ramp]], row[ramp_columns[1, ramp]]
            out[ramp] = terms[0, ramp] * first + terms[1, ramp] * second + terms[2, ramp]
        for ramp in range(len(out)):
            out[ramp] = min(max(out[ramp], -_ONE), _ONE)
        for choice in range(len(choice_spans)):
            start, hot = choice_spans[choice, 0], np.uint32(0)
            marks = row[start : choice_spans[choice, 1]]
            for place in range(len(marks)):
                hot = max(hot, np.uint32(place) if marks[place] else np.uint32(0))
            choices[line, choice] = feature_of[turn, start + hot]
            strengths[line, choice] = marks[hot]
        if mask_start >= 0:
            for action in range(allowed.shape[1]):
                allowed[line, action] = row[mask_start + action] > 0.5


@compiled_entry
def add_choices(
    lines: Ints, choices: Ints, strengths: Floats, weights: Floats, sums: Floats
) -> None:
    """Multiplies one-hot features by picking rows, which saves most of the first layer's work."""
    for row in range(len(lines)):
        picked, by, out = choices[lines[row]], strengths[lines[row]], sums[row]
        for at in range(0, len(picked), CHOICES_AT_ONCE):
            a, b = weights[picked[at]], weights[picked[at + 1]]
            c, d = weights[picked[at + 2]], weights[picked[at + 3]]
            by_a, by_b, by_c, by_d = by[at], by[at + 1], by[at + 2], by[at + 3]
            for unit in range(len(out)):
                out[unit] += by_a * a[unit] + by_b * b[unit] + (by_c * c[unit] + by_d * d[unit])


@compiled_entry
def choice_gradient(
    lines: Ints, choices: Ints, strengths: Floats, errors: Floats, gradient: Floats
) -> None:
    gradient[:] = 0
    for row in range(len(lines)):
        picked, by, error = choices[lines[row]], strengths[lines[row]], errors[row]
        for at in range(len(picked)):
            strength, out = by[at], gradient[picked[at]]
            for unit in range(len(out) if strength else 0):
                out[unit] += strength * error[unit]


@compiled_entry
def bias_and_relu(sums: Floats, bias: Floats) -> None:
    for row in range(len(sums)):
        out = sums[row]
        for unit in range(len(out)):
            total = out[unit] + bias[unit]
            out[unit] = _ZERO if total < 0 else total  # unlike `max`, this passes a NaN on


@compiled_entry
def back_through_relu(errors: Floats, activations: Floats, bias_gradient: Floats) -> None:
    bias_gradient[:] = 0
    for row in range(len(errors)):
        error, active = errors[row], activations[row]
        for unit in range(len(error)):
            passed = error[unit] * np.float32(active[unit] > 0)
            error[unit] = passed
            bias_gradient[unit] += passed


@inlined
def _softmax(
    outputs: Floats, allowed: NDArray[np.bool_], start: int, stop: int, chances: Floats
) -> None:
    """Turns the logits of one part into log probabilities, and fills its `chances`."""
    most, total = _MASKED, _ZERO
    for at in range(start, stop):
        outputs[at] = outputs[at] if allowed[at] else _MASKED
        most = max(most, outputs[at])
    for at in range(start, stop):
        chances[at] = math.exp(outputs[at] - most)
        total += chances[at]
    shift, share = most + np.float32(math.log(total)), _ONE / total
    for at in range(start, stop):
        outputs[at] -= shift
        chances[at] *= share


@compiled_entry
def sample(
    outputs: Floats,
    chances: Floats,
    starts: Ints,
    turned_back: Ints,
    turned: NDArray[np.uint8],
    allowed: NDArray[np.bool_],
    dice: Floats,
    picks: Ints,
    log_probs: Floats,
    values: Floats,
    actions: NDArray[np.int64],
) -> None:
    """Draws the output that each part picks, and the action that this is on the real screen."""
    for row in range(len(outputs)):
        logs, chance, log_prob = outputs[row], chances[row], _ZERO
        for part in range(len(starts) - 1):
            _softmax(logs, allowed[row], starts[part], starts[part + 1], chance)
            pick, left = np.int64(starts[part]), dice[row, part]
            for at in range(starts[part], starts[part + 1]):
                pick = np.int64(at) if left >= 0 and chance[at] > 0 else pick
                left -= chance[at]
            picks[row, part], log_prob = pick, log_prob + logs[pick]
            actions[row, part] = turned_back[turned[row], pick] - starts[part]
        log_probs[row], values[row] = log_prob, logs[-1]


@compiled_entry
def advantages(
    rewards: Floats,
    values: Floats,
    ended: NDArray[np.bool_],
    gamma: float,
    smoothing: float,
    gains: Floats,
) -> None:
    """Fills `gains` with generalised advantage estimates. `values` has one step more than it."""
    last = len(gains) - 1
    for step in range(last, -1, -1):
        for match in range(gains.shape[1]):
            later = gains[step + 1, match] if step < last else _ZERO
            ahead = 0 if ended[step, match] else values[step + 1, match] + smoothing * later
            gains[step, match] = rewards[step, match] + gamma * ahead - values[step, match]


@compiled_entry
def mean_and_deviation(lines: Ints, numbers: Floats) -> tuple[float, float]:
    mean = squares = 0.0
    for line in lines:
        mean += numbers[line] / len(lines)
    for line in lines:
        squares += (numbers[line] - mean) ** 2
    return mean, math.sqrt(squares / max(len(lines) - 1, 1))


@compiled
def _log_prob(
    logs: Floats, allowed: NDArray[np.bool_], starts: Ints, picks: Ints, chances: Floats
) -> float:
    log_prob = 0.0
    for part in range(len(picks)):
        _softmax(logs, allowed, starts[part], starts[part + 1], chances)
        log_prob += logs[picks[part]]
    return log_prob


@inlined
def _logit_errors(
    logs: Floats, starts: Ints, picks: Ints, pull: float, entropy_weight: float, errors: Floats
) -> float:
    """Turns chances into the gradient of -pull * log probability - entropy_weight * entropy."""
    whole, toward, spread = 0.0, np.float32(pull), np.float32(entropy_weight)
    for part in range(len(picks)):
        entropy = _ZERO
        for at in range(starts[part], starts[part + 1]):
            entropy -= errors[at] * logs[at]
        for at in range(starts[part], starts[part + 1]):
            errors[at] *= toward + spread * (logs[at] + entropy)
        errors[picks[part]] -= toward
        whole += float(entropy)
    return whole


@compiled_entry
def ppo_loss(
    lines: Ints,
    outputs: Floats,
    errors: Floats,
    starts: Ints,
    allowed: NDArray[np.bool_],
    picks: Ints,
    log_probs: Floats,
    values: Floats,
    gains: Floats,
    gain_mean: float,
    gain_scale: float,
    clip: float,
    entropy_weight: float,
    value_weight: float,
    share: float,
) -> tuple[float, float, float]:
    """Fills `errors` with the loss's gradient, of which each line has this `share`.

    Returns those lines' part of the mean value loss, entropy and KL divergence.
    """
    value_loss = entropy = divergence = 0.0
    for row in range(len(lines)):
        line, logs, error = lines[row], outputs[row], errors[row]
        change = _log_prob(logs, allowed[line], starts, picks[line], error) - log_probs[line]
        ratio, gain = math.exp(change), (gains[line] - gain_mean) * gain_scale
        is_clipped = ratio > 1 + clip if gain > 0 else ratio < 1 - clip
        pull = 0.0 if is_clipped else share * gain * ratio
        entropy += _logit_errors(logs, starts, picks[line], pull, share * entropy_weight, error)
        miss = logs[-1] - (values[line] + gains[line])
        error[-1] = 2 * value_weight * share * miss
        value_loss += miss * miss
        divergence += ratio - 1 - change
    return share * value_loss, share * entropy, share * divergence


@compiled_entry
def imitation_loss(
    outputs: Floats,
    errors: Floats,
    starts: Ints,
    allowed: NDArray[np.bool_],
    picks: Ints,
    returns: Floats,
    policy_weight: float,
    value_weight: float,
) -> float:
    """Fills `errors` with the gradient of both mean losses, and returns the cross entropy."""
    share, loss = 1 / len(outputs), 0.0
    for row in range(len(outputs)):
        logs, error = outputs[row], errors[row]
        loss -= share * _log_prob(logs, allowed[row], starts, picks[row], error)
        _logit_errors(logs, starts, picks[row], share * policy_weight, 0.0, error)
        error[-1] = 2 * value_weight * share * (logs[-1] - returns[row])
    return loss


@compiled_entry
def subtract_outer(matrix: Floats, column: Floats, row: Floats) -> None:
    for place in range(len(matrix)):
        out, factor = matrix[place], column[place]
        for unit in range(len(out)):
            out[unit] -= factor * row[unit]


@compiled_entry
def adam(
    weights: Floats,
    gradient: Floats,
    means: Floats,
    squares: Floats,
    step: int,
    rate: float,
    epsilon: float,
    decay: float,
) -> None:
    """Takes a step of AdamW. Steps count from 1."""
    pace = np.float32(rate / (1 - BETAS[0] ** step))
    unbias = np.float32(1 / math.sqrt(1 - BETAS[1] ** step))
    new_mean, new_square = np.float32(1 - BETAS[0]), np.float32(1 - BETAS[1])
    kept, floor = np.float32(1 - rate * decay), np.float32(epsilon)
    for at in range(len(weights)):
        mean = means[at] + new_mean * (gradient[at] - means[at])
        square = squares[at] + new_square * (gradient[at] * gradient[at] - squares[at])
        means[at] = mean if abs(mean) > _TINY else _ZERO
        squares[at] = square if square > _TINY else _ZERO
        weights[at] = kept * weights[at] - pace * mean / (np.sqrt(square) * unbias + floor)
