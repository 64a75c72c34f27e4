"""A poker network's errors on all 311,875,200 ordered hands.

Every hand is accounted for; nothing is sampled. Shortcuts are taken only where the weights
themselves, compared exactly, show that some hands must get the same answer.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from objectives.arrays import Array
from objectives.network import ACTIVATIONS, NO_CLASS, Network, choose
from objectives.poker import deck
from objectives.poker.hands import CLASSES, ORDERED_HANDS
from objectives.scoring import confusion

_EVEN = ("gaussian", "abs")
# A swap and a rotation of the cards. Together they generate every order.
_GENERATORS = ([2, 3, 0, 1, 4, 5, 6, 7, 8, 9], [2, 3, 4, 5, 6, 7, 8, 9, 0, 1])
_QUICK_PARAMETERS = 5_000


@dataclass(frozen=True)
class Audit:
    """Hands by (true, predicted) class. A hand whose output is NaN is an error in no column."""

    errors: int
    confusion: list[list[int]]


def audit(network: Network, keep_going: Callable[[], bool] = lambda: True) -> Audit | None:
    """Count every hand, or return None soon after `keep_going` turns false."""
    parts = (_shortcut(network) or _every_order)(network)
    return total(parts, keep_going)


def is_quick(network: Network) -> bool:
    """Whether the audit takes about a second at most, and needs no TensorFlow."""
    return network.parameters <= _QUICK_PARAMETERS and _shortcut(network) is not None


def total(parts: Iterator[Array], keep_going: Callable[[], bool]) -> Audit | None:
    """Add up the confusion matrices of the deck's parts."""
    counts = np.zeros((len(CLASSES), len(CLASSES)), np.int64)
    for part in parts:
        if not keep_going():
            return None
        counts += part
    return Audit(ORDERED_HANDS - int(counts.trace()), counts.tolist())


def in_every_order(classify: Callable[[Array], Array], step: int) -> Iterator[Array]:
    """Confusion matrices for `classify`, which maps `step` hands to their (120, step) classes."""
    hands = deck.unordered_hands()
    for start in range(0, len(hands), step):
        true = hands.y[start : start + step]
        padded = np.resize(hands.x[start : start + step], (step, 10))  # One shape, one compile.
        predicted = classify(padded)[:, : len(true)]
        right = (predicted == true).all(axis=0)
        yield len(predicted) * confusion(true[right], true[right], len(CLASSES)) + confusion(
            true[~right], predicted[:, ~right], len(CLASSES)
        )


def best_class(tf: Any, scores: list[Any]) -> Any:
    """`choose` for TensorFlow, given each class's scores. XLA's own argmax is far slower."""
    best, chosen, broken = scores[0], tf.zeros_like(scores[0]), tf.math.is_nan(scores[0])
    for index, score in enumerate(scores[1:], 1):
        chosen = tf.where(score > best, float(index), chosen)
        best = tf.where(score > best, score, best)
        broken |= tf.math.is_nan(score)
    return tf.cast(tf.where(broken | tf.math.is_inf(best), float(NO_CLASS), chosen), tf.int8)


def _shortcut(network: Network) -> Callable[[Network], Iterator[Array]] | None:
    if not network.activations or not network.finite:
        return None
    reads_suits, reads_ranks = _reads(network)
    if not (reads_suits & reads_ranks).any() and _tied(network, reads_ranks):
        return _ranks_by_suits
    return _one_order if _tied(network, reads_suits | reads_ranks) else None


def _reads(network: Network) -> tuple[Array, Array]:
    """Which first-layer neurons read any suit, and which read any rank."""
    return network.weights[0][0::2].any(axis=0), network.weights[0][1::2].any(axis=0)


def _tied(network: Network, chosen: Array) -> bool:
    """Whether reordering the cards only reorders the chosen first-layer neurons."""

    def neurons(weight: Array) -> list[tuple[list[float], list[float]]]:
        incoming = np.vstack([weight, network.biases[0]]).T[chosen]
        mirrored = -incoming if network.activations[0] in _EVEN else incoming
        canonical = map(max, incoming.tolist(), mirrored.tolist())
        return sorted(zip(canonical, network.weights[1][chosen].tolist(), strict=True))

    weight = network.weights[0]
    return all(neurons(weight[order]) == neurons(weight) for order in _GENERATORS)


def _one_order(network: Network) -> Iterator[Array]:
    hands, step = deck.unordered_hands(), 1 << 14
    for start in range(0, len(hands), step):
        predicted = network.predict(hands.x[start : start + step])
        part = confusion(hands.y[start : start + step], predicted, len(CLASSES))
        yield len(deck.COLUMN_ORDERS) * part


def _ranks_by_suits(network: Network) -> Iterator[Array]:
    """The second layer receives a term for the set of ranks plus a term for the suits."""
    reads_ranks = _reads(network)[1]

    def term(values: Array, field: int, neurons: Array) -> Array:
        weight, bias = network.weights[0][field::2, neurons], network.biases[0][neurons]
        first = Network(
            (weight, network.weights[1][neurons]),
            (bias, network.biases[1] * np.float32(field)),  # Only one term adds the bias.
            network.activations[:1],
        )
        return np.ascontiguousarray(first.logits(values).T)

    by_ranks = term(deck.rank_multisets(), 1, reads_ranks)
    by_suits = term(deck.SUIT_TUPLES, 0, ~reads_ranks)
    counts, classes = deck.rank_suit_grid()
    for start in range(0, len(counts), 16):
        part = slice(start, start + 16)
        with np.errstate(all="ignore"):
            signal = (by_ranks[:, part, None] + by_suits[:, None]).reshape(len(by_ranks), -1)
            logits = _onward(np, signal, network.activations[1:], *_transposed(network, 2))
        yield _weighted_confusion(logits, classes[part].ravel(), counts[part].ravel())


def _weighted_confusion(logits: Array, true: Array, counts: Array) -> Array:
    best = logits.max(axis=0)
    winners = (logits == best).view(np.int8)
    predicted = (winners * np.arange(len(CLASSES), dtype=np.int8)[:, None]).max(axis=0)
    unclear = (winners.sum(axis=0, dtype=np.int8) != 1) | np.isinf(best)
    predicted[unclear] = choose(logits[:, unclear].T)
    cells = true * np.int8(len(CLASSES)) + predicted
    cells[predicted == NO_CLASS] = len(CLASSES) ** 2
    matrix = np.bincount(cells, counts, len(CLASSES) ** 2 + 1)[:-1]
    return matrix.astype(np.int64).reshape(len(CLASSES), -1)


def _every_order(network: Network) -> Iterator[Array]:
    """Reorder the first layer's weights rather than the hands, which are far more."""
    weights, biases = _transposed(network, 0)
    weights[0] = weights[0][:, deck.COLUMN_ORDERS].transpose(1, 0, 2)
    constant, classify = _compiled(network.activations)
    layers = [list(map(constant, arrays)) for arrays in (weights, biases)]
    step = max(64, min(2048, (1 << 24) // network.parameters))
    return in_every_order(lambda hands: classify(hands.T, *layers).numpy(), step)


@cache
def _compiled(activations: tuple[str, ...]) -> tuple[Any, Any]:
    from search.runtime import tf

    def classify(hands: Any, weights: list[Any], biases: list[Any]) -> Any:
        columns = tf.cast(hands, tf.float32)

        def in_order(first: Any) -> Any:
            signal = first @ columns + biases[0]
            return best_class(
                tf, tf.unstack(_onward(tf, signal, activations, weights[1:], biases[1:]))
            )

        return tf.map_fn(in_order, weights[0], fn_output_signature=tf.int8)

    tf.get_logger().setLevel("ERROR")  # Each new shape is traced, which is no cause for warning.
    return tf.constant, tf.function(classify, jit_compile=True, autograph=False)


def _transposed(network: Network, first: int) -> tuple[list[Array], list[Array]]:
    """The layers from `first` on, for signals held as (features, batch)."""
    return [w.T for w in network.weights[first:]], [b[:, None] for b in network.biases[first:]]


def _onward(
    xp: Any, signal: Any, activations: tuple[str, ...], weights: list[Any], biases: list[Any]
) -> Any:
    for name, weight, bias in zip(activations, weights, biases, strict=True):
        signal = weight @ ACTIVATIONS[name](xp, signal) + bias
    return signal
