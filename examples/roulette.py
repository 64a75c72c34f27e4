"""The sampler's Monte Carlo control learns that the best bet at roulette is to leave."""

from collections.abc import Sequence
from random import Random

from search.samplers.control import Control, Step

BETS = range(37)
LEAVE = 37
SPINS = 100


def payout(bet: int, spin: int) -> int:
    if bet == 0:
        return 35 if spin == 0 else -1
    return 1 if spin != 0 and spin % 2 == bet % 2 else -1


def play(control: Control, actions: Sequence[int], wheel: Random) -> list[Step]:
    """One visit to the table, which the player then learns from."""
    episode = []
    for _ in range(SPINS):
        action = control.act("table", actions)
        if action == LEAVE:
            episode.append(Step("table", LEAVE, 0))
            break
        episode.append(Step("table", action, payout(action, wheel.randrange(37))))
    control.learn(episode)
    return episode


def free_player(seed: int, episodes: int = 20_000) -> Control:
    control, wheel = Control(seed, halving=200), Random(f"wheel {seed}")
    for _ in range(episodes):
        play(control, [*BETS, LEAVE], wheel)
    return control


def forced_winnings(seed: int, episodes: int = 3_000) -> float:
    """The mean payout of a spin, for a player who may not leave."""
    control, wheel = Control(seed, halving=200), Random(f"wheel {seed}")
    total = sum(step.reward for _ in range(episodes) for step in play(control, BETS, wheel))
    return total / (episodes * SPINS)


if __name__ == "__main__":
    choice = free_player(seed=0).greedy("table", [*BETS, LEAVE])
    print("Free to choose, it", "leaves the table." if choice == LEAVE else f"bets on {choice}.")
    print(f"Forced to play, it wins {forced_winnings(seed=0):.4f} a spin; -1/37 is {-1 / 37:.4f}.")
