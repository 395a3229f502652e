"""Learns to reach by random search, and writes policy.toml."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from policy import FEATURES, JOINTS, TOP_SPEED, act

import cinder

HERE = Path(__file__).parent
PAIRS, ROUNDS = 64, 12
NOISE, RATE = 0.3, 1.5
REACHED = 0.05  # metres
UNSEEN = 1_000_000  # the first seed of goals that no round trains on


def play(env, policy: Callable, seeds: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """One episode in each copy. Returns their rewards, and how many metres from the goal they end."""
    seen, _ = env.reset(seed=seeds)
    total, is_over = 0, False
    while not is_over:
        speeds = policy(seen["joints"][:, :3], seen["offset"]).astype(np.float32)
        seen, rewards, _, truncated, _ = env.step({name: speeds[:, [i]] for i, name in enumerate(JOINTS)})
        total, is_over = total + rewards, truncated.all()
    return total, np.linalg.norm(seen["offset"], axis=1)


def learn(env, random: np.random.Generator) -> np.ndarray:
    """Each pair of copies tries a change of the weights and its opposite, on the same goal."""
    weights = np.zeros((len(FEATURES), len(JOINTS)))
    for round in range(ROUNDS):
        changes = random.standard_normal((PAIRS, *weights.shape))
        tried = weights + NOISE * np.concatenate([changes, -changes])
        rewards, misses = play(env, partial(act, tried), [*range(round * PAIRS, (round + 1) * PAIRS)] * 2)
        gains = rewards[:PAIRS] - rewards[PAIRS:]
        weights += RATE * np.tensordot(gains / gains.std(), changes, axes=1) / PAIRS
        print(f"round {round + 1} of {ROUNDS}: {misses.mean():.3f} m from the goal", flush=True)
    return weights


def report(env, name: str, policy: Callable) -> None:
    _, misses = play(env, policy, [*range(UNSEEN, UNSEEN + env.num_envs)])
    print(f"{name}: ends {misses.mean():.3f} m from the goal, and reaches {np.mean(misses < REACHED):.0%}")


def save(weights: np.ndarray) -> None:
    rows = [f"{name}.weights = {row}" for name, row in zip(FEATURES, weights.round(3).tolist(), strict=True)]
    lines = ["# Written by train.py.", 'kind = "table"', 'row = "Feature"', "", "[rows]", *rows, ""]
    (HERE / "policy.toml").write_text("\n".join(lines), "utf-8")


if __name__ == "__main__":
    random = np.random.default_rng(0)
    env = cinder.make_env(HERE / "lab/environment.toml", copies=2 * PAIRS)
    weights = learn(env, random)
    save(weights)
    report(env, "random", lambda angles, offset: random.uniform(-TOP_SPEED, TOP_SPEED, angles.shape))
    report(env, "learned", partial(act, weights))
    env.close()
