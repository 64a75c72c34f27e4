"""A poker network's errors on all 311,875,200 ordered hands.

Every hand is accounted for; nothing is sampled. Hands are grouped only where the weights
themselves, compared exactly, show that some hands must get the same answer.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import compress
from typing import Any

import numpy as np

from objectives.activations import ACTIVATIONS
from objectives.arrays import Array
from objectives.network import (
    NO_CLASS,
    Layer,
    Network,
    by_neuron,
    choose,
    forward,
    functions,
    merged,
)
from objectives.poker import deck
from objectives.poker.hands import CLASSES, ORDERED_HANDS
from objectives.scoring import confusion

LoadTensorFlow = Callable[[], Any]  # Called only for a network with too little symmetry.
_QUICK_PARAMETERS = 2_000
_SUITS, _RANKS = np.s_[0::2], np.s_[1::2]
_ALL, _ALL_BUT_ONE_CARD, _ENOUGH_FOR_THE_GRID = 120, 24, 6  # Sizes of groups of card orders.


@dataclass(frozen=True)
class Audit:
    """Hands by (true, predicted) class. A hand whose output is NaN is an error in no column."""

    errors: int
    confusion: list[list[int]]


def audit(
    network: Network, tensorflow: LoadTensorFlow, keep_going: Callable[[], bool] = lambda: True
) -> Audit | None:
    """Count every hand, or return None soon after `keep_going` turns false."""
    counts = np.zeros((len(CLASSES), len(CLASSES)), np.int64)
    for part in parts_of(network, tensorflow):
        if not keep_going():
            return None
        counts += part
    return Audit(ORDERED_HANDS - int(counts.trace()), counts.tolist())


def is_quick(network: Network) -> bool:
    """Whether the audit takes about a second, and needs no TensorFlow."""
    return network.parameters <= _QUICK_PARAMETERS and (
        len(_alike_for_ranks(network)) >= _ALL_BUT_ONE_CARD or len(_alike(network)) == _ALL
    )


def parts_of(network: Network, tensorflow: LoadTensorFlow, threads: int = 1) -> Iterator[Array]:
    """Confusion matrices that add up to the whole deck's."""
    if len(alike := _alike_for_ranks(network)) >= _ENOUGH_FOR_THE_GRID:
        return _ranks_by_suits(network, alike)
    if len(alike := _alike(network)) == _ALL:
        return in_every_order(lambda hands: network.predict(hands)[None], network.parameters, 1)
    return _order_by_order(tensorflow(), network, deck.distinct_orders(alike), threads)


def in_every_order(
    classify: Callable[[Array], Array], parameters: int, threads: int
) -> Iterator[Array]:
    """Confusion matrices for `classify`, which gives a row of classes for each distinct order."""
    hands, step = deck.unordered_hands(), max(64, min(2048, (1 << 24) // parameters))

    def count(start: int) -> Array:
        true = hands.y[start : start + step]
        padded = np.resize(hands.x[start : start + step], (step, 10))  # One shape, one compile.
        predicted = classify(padded)[:, : len(true)]
        right = (predicted == true).all(axis=0)
        counts = confusion(true[~right], predicted[:, ~right], len(CLASSES))
        counts *= _ALL // len(predicted)
        counts += _ALL * np.diag(np.bincount(true[right], minlength=len(CLASSES)))
        return counts

    yield count(0)  # Compiles, which the other threads would only repeat.
    with ThreadPoolExecutor(threads) as pool:
        # A few at a time, so that no thread counts on after the caller has stopped.
        for start in range(step, len(hands), 8 * threads * step):
            starts = range(start, len(hands), step)[: 8 * threads]
            yield from (pool.map if threads > 1 else map)(count, starts)


def best_class(tf: Any, scores: list[Any]) -> Any:
    """`choose` for TensorFlow, given each class's scores. XLA's own argmax is far slower."""
    best, chosen, broken = scores[0], tf.zeros_like(scores[0]), tf.math.is_nan(scores[0])
    for index, score in enumerate(scores[1:], 1):
        chosen = tf.where(score > best, float(index), chosen)
        best = tf.where(score > best, score, best)
        broken |= tf.math.is_nan(score)
    return tf.cast(tf.where(broken | tf.math.is_inf(best), float(NO_CLASS), chosen), tf.int8)


def _alike(
    network: Network, neurons: Array | slice = np.s_[:], columns: slice = np.s_[:]
) -> tuple[int, ...]:
    """The card orders, by number, that only reorder these neurons of the first layer.

    They must also leave these columns of any shortcut as they are.
    """
    if not network.layers or not network.finite:
        return (0,)
    every_block = by_neuron(network.blocks[0])
    blocks = [every_block[i] for i in np.arange(len(every_block))[neurons]]
    outgoing = network.weights[1][neurons].tolist()
    even = np.array([ACTIVATIONS[block.activation].even for block in blocks], bool)

    def described(order: Array) -> tuple[Any, Any]:
        incoming = np.vstack([network.weights[0][order], network.biases[0]]).T[neurons]
        mirrored = np.where(even[:, None], -incoming, incoming)
        signless = map(max, incoming.tolist(), mirrored.tolist())
        shortcut = None if network.shortcut is None else network.shortcut[order][columns].tolist()
        return sorted(zip(signless, blocks, outgoing, strict=True)), shortcut

    described_in = list(map(described, deck.COLUMN_ORDERS))
    return tuple(number for number, each in enumerate(described_in) if each == described_in[0])


def _alike_for_ranks(network: Network) -> tuple[int, ...]:
    """The orders in which the ranks may be dealt, leaving the suits, to the same effect."""
    reads_suits, reads_ranks = _reads(network)
    return (0,) if (reads_suits & reads_ranks).any() else _alike(network, reads_ranks, _RANKS)


def _reads(network: Network) -> tuple[Array, Array]:
    """Which first-layer neurons read any suit, and which read any rank."""
    suits, ranks = np.abs(network.weights[0]).reshape(5, 2, -1).max(axis=0)
    return suits > 0, ranks > 0


def _ranks_by_suits(network: Network, alike: tuple[int, ...]) -> Iterator[Array]:
    """Every layer after the first receives a term for the ranks plus a term for the suits."""
    reads_ranks, (ranks, counts, classes) = _reads(network)[1], deck.rank_suit_grid(alike)
    by_ranks = _terms(network, ranks, _RANKS, reads_ranks)
    by_suits = _terms(network, deck.SUIT_TUPLES, _SUITS, ~reads_ranks)
    by_suits[0] += network.biases[1][:, None]
    later = list(zip(functions(np, network.blocks[1:]), _transposed(network)[2:], strict=True))
    for start in range(0, len(counts), 16):
        part = slice(start, start + 16)
        with np.errstate(all="ignore"):
            signal, *shortcut = (
                (rank[:, part, None] + suit[:, None]).reshape(len(rank), -1)
                for rank, suit in zip(by_ranks, by_suits, strict=True)
            )
            for activation, (weight, bias) in later:
                signal = weight @ activation(signal) + bias
            logits = signal + shortcut[0] if shortcut else signal
        yield _weighted_confusion(logits, classes[part].ravel(), counts[part].ravel())


def _terms(network: Network, values: Array, columns: slice, neurons: Array) -> list[Array]:
    """What one field sends to the second layer and, if that is hidden, through any shortcut."""
    blocks = merged(compress(by_neuron(network.blocks[0]), neurons))
    shortcut = None if network.shortcut is None else network.shortcut[columns]
    alone = Network(
        (network.weights[0][columns, neurons], network.weights[1][neurons]),
        (network.biases[0][neurons], np.zeros_like(network.biases[1])),
        (blocks,),
        shortcut if len(network.layers) == 1 else None,
    )
    terms = [alone.logits(values)]
    if shortcut is not None and alone.shortcut is None:
        terms.append(values.astype(np.float32) @ shortcut)
    return [np.ascontiguousarray(term.T) for term in terms]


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


def _order_by_order(tf: Any, network: Network, orders: list[int], threads: int) -> Iterator[Array]:
    """Reorder the first layer's weights rather than the hands, which are far more."""
    (first, bias), *later = _transposed(network)
    reordered = np.argsort(deck.COLUMN_ORDERS[orders])
    direct = [first] if network.shortcut is None else [first, network.shortcut.T]
    by_order = [weight[:, reordered].swapaxes(0, 1) for weight in direct]
    weights = tf.nest.map_structure(tf.constant, (by_order, bias, later))
    classify = _compiled(tf, network.blocks)
    return in_every_order(
        lambda hands: classify(hands.T, *weights).numpy(), network.parameters, threads
    )


@cache
def _compiled(tf: Any, blocks: tuple[Layer, ...]) -> Any:
    def classify(hands: Any, by_order: list[Any], bias: Any, later: Sequence[Any]) -> Any:
        columns = tf.cast(hands, tf.float32)

        def in_order(direct: list[Any]) -> Any:
            first, *shortcut = direct
            logits = forward(columns, [(first, bias), *later], functions(tf, blocks), *shortcut)[-1]
            return best_class(tf, tf.unstack(logits))

        return tf.map_fn(in_order, by_order, fn_output_signature=tf.int8)

    return tf.function(classify, jit_compile=True, autograph=False)


def _transposed(network: Network) -> list[tuple[Array, Array]]:
    """Each layer's weight and bias, for signals held as (features, rows)."""
    return [(w.T, b[:, None]) for w, b in zip(network.weights, network.biases, strict=True)]
