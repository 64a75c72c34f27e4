"""First-visit, epsilon-greedy Monte Carlo control, for any episodic task."""

from collections import Counter
from collections.abc import Hashable, Sequence
from random import Random
from typing import NamedTuple, TypeVar

Action = TypeVar("Action", bound=Hashable)


class Step(NamedTuple):
    state: Hashable
    action: Hashable
    reward: float = 0.0


class Control:
    """Values an action by its mean return. Epsilon falls from 1, to a half after `halving`."""

    def __init__(self, seed: int, halving: float) -> None:
        self.values: dict[tuple[Hashable, Hashable], float] = {}
        self._visits: Counter[tuple[Hashable, Hashable]] = Counter()
        self._episodes = 0
        self._halving = halving
        self._random = Random(seed)

    @property
    def epsilon(self) -> float:
        return self._halving / (self._halving + self._episodes)

    def act(self, state: Hashable, actions: Sequence[Action]) -> Action:
        if self._random.random() < self.epsilon:
            return self._random.choice(actions)
        return self.greedy(state, actions)

    def greedy(self, state: Hashable, actions: Sequence[Action]) -> Action:
        """The best action tried in this state, with ties broken at random."""
        values = [self.values.get((state, action), -float("inf")) for action in actions]
        best = max(values)
        return self._random.choice([a for a, v in zip(actions, values, strict=True) if v == best])

    def learn(self, episode: Sequence[Step]) -> None:
        returns, total = {}, 0.0
        for state, action, reward in reversed(episode):
            total += reward
            returns[state, action] = total  # Going backwards, the first visit is written last.
        for pair, total in returns.items():
            self._visits[pair] += 1
            mean = self.values.get(pair, 0.0)
            self.values[pair] = mean + (total - mean) / self._visits[pair]
        self._episodes += 1
