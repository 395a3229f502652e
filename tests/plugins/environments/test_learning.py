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


def for_baselines(env):
    """Copies with same-step autoreset, as the library's own kind of vector environment."""
    from stable_baselines3.common.vec_env import VecEnv

    class Copies(VecEnv):
        def reset(self):
            return env.reset(seed=0)[0]

        def step_async(self, actions):
            self.actions = actions

        def step_wait(self):
            seen, rewards, terminated, truncated, info = env.step(self.actions)
            infos = [{} for _ in seen]
            for row in np.flatnonzero(terminated | truncated):
                infos[row] = {
                    "terminal_observation": info["final_obs"][row],
                    "TimeLimit.truncated": not terminated[row],
                }
            return seen, rewards, terminated | truncated, infos

        def get_attr(self, name, indices=None):
            return [getattr(env, name)] * env.num_envs

        close = set_attr = env_method = env_is_wrapped = None

    return Copies(env.num_envs, env.single_observation_space, env.single_action_space)


@pytest.mark.slow
def test_ppo_learns_to_reach_the_goal(write, make):
    baselines = pytest.importorskip("stable_baselines3")
    pytest.importorskip("torch").set_num_threads(1)
    for _, name, text in fences(ROOT / "docs" / "environments.md"):
        if name.endswith(".toml"):
            write(name, text)
    copies = for_baselines(make("reach.toml", copies=64, autoreset_mode="SameStep"))
    settings = {"n_steps": 32, "batch_size": 512, "learning_rate": 3e-3, "gamma": 0.9, "n_epochs": 5}
    agent = baselines.PPO("MlpPolicy", copies, seed=0, **settings).learn(80_000)
    trials = make("reach.toml", copies=100)
    trials.action_space.seed(0)
    trained = returns_and_arrivals(trials, lambda seen: agent.predict(seen, deterministic=True)[0])
    untrained = returns_and_arrivals(trials, lambda seen: trials.action_space.sample())
    print(f"mean return and share of arrivals: trained {trained}, random {untrained}")
    assert trained[1] > 0.9 and untrained[1] < 0.3 and trained[0] > untrained[0] / 4
