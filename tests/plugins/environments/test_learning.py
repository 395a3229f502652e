"""A public library's agent learns the manual's task. It needs `pip install stable-baselines3`."""

import numpy as np
import pytest

from tests.support import ROOT, fences


def returns_and_arrivals(env, policy):
    """The means over one episode of each copy."""
    seen, _ = env.reset(seed=10_000)
    returns, going, arrived = np.zeros(env.num_envs), np.ones(env.num_envs, bool), np.zeros(env.num_envs, bool)
    while going.any():
        seen, rewards, terminated, truncated, _ = env.step(policy(seen))
        returns, arrived = returns + rewards * going, arrived | (terminated & going)
        going &= ~(terminated | truncated)
    return returns.mean(), arrived.mean()


@pytest.mark.slow
def test_ppo_learns_to_reach_the_goal(write, make):
    baselines = pytest.importorskip("stable_baselines3")
    pytest.importorskip("torch").set_num_threads(1)
    for _, name, text in fences(ROOT / "docs" / "environments.md"):
        if name.endswith(".toml"):
            write(name, text)
    agent = baselines.PPO("MlpPolicy", make("reach.toml"), seed=0).learn(50_000)
    trials = make("reach.toml", copies=100)
    trials.action_space.seed(0)
    trained = returns_and_arrivals(trials, lambda seen: agent.predict(seen, deterministic=True)[0])
    untrained = returns_and_arrivals(trials, lambda seen: trials.action_space.sample())
    print(f"mean return and share of arrivals: trained {trained}, random {untrained}")
    assert trained[1] > 0.9 and untrained[1] < 0.3 and trained[0] > untrained[0] / 4
