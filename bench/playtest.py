"""What a playtest costs beyond the simulation: the same ticks run bare, and with steering, a check and a recording.

Then the sample game's own playtests, none of which draws.

./run python bench/playtest.py
"""

import sys
import tempfile
import time
from pathlib import Path

import cinder
from cinder.playtest.runs import run_playtests

TICKS, MOST_OVERHEAD_MS, LEAST_SPEED = 3000, 0.3, 15
FILES = {
    "cinder.toml": 'kind = "project"\ninput = "input.toml"\nschedule = "schedule.toml"',
    "input.toml": 'kind = "input"\ncontexts.game.move = ["dpad(key.w, key.a, key.s, key.d)", "pad.left_stick"]',
    "schedule.toml": """
        kind = "schedule"
        extends = "cinder:schedule"
        systems.walk = { run = "logic:walk", stage = "fixed_update", query = "mut CharacterController" }""",
    "logic.py": "def walk(ctx, body):\n    x, y = ctx.input.value('move')\n    body.move = (x, 0, -y)",
    "level.toml": """
        kind = "scene"
        [entities]
        camera = { Transform.position = [0, 5, 5], Camera = {} }
        ground = { Transform = { position = [0, -0.5, 0], scale = [400, 1, 400] }, Collider.shape = "box" }
        props = { repeat = 10000, Transform.position = "vec3(i % 100, 9, i // 100)", Mesh = {} }
        player = { Transform = {}, CharacterController = {} }""",
}
STEPS = {
    "held key": '{{ hold = "key.w", ticks = {ticks} }}',
    "steering and two checks": '{{ go_to = [0, 0, -150], until = "tick == {ticks}", within = {ticks}, '
    'always = "player.Transform.position.y > -1" }}',
}


def bare(folder: Path, ticks: int) -> float:
    started = time.thread_time()
    with cinder.App(folder / "level.toml", render=False, audio=False) as app:
        app.input.inject("key.w")
        app.run(ticks)
    return time.thread_time() - started


def played(folder: Path, step: str, ticks: int) -> float:
    (folder / "run.toml").write_text(f'kind = "playtest"\nscene = "level.toml"\nsteps = [{step.format(ticks=ticks)}]')
    started = time.thread_time()
    (outcome,) = run_playtests([folder / "run.toml"], folder / "results")
    assert outcome.error is None, outcome.report
    return time.thread_time() - started


def sample_game(artifacts: Path) -> bool:
    """Starting each App and loading its levels are counted."""
    files = sorted((Path(__file__).parents[1] / "content/playtests").glob("*.toml"))
    started, outcomes = time.thread_time(), list(run_playtests(files, artifacts))
    assert not any(outcome.error for outcome in outcomes)
    each = 1000 * (time.thread_time() - started) / sum(outcome.ticks for outcome in outcomes)
    print(f"the sample game's {len(files)} playtests: {each:.3f} ms a tick, {1000 / 60 / each:.1f} times real time")
    return 1000 / 60 / each >= LEAST_SPEED


def main() -> int:
    """Milliseconds of CPU a tick, with the cost of starting taken off."""
    with tempfile.TemporaryDirectory() as name:
        folder, met = Path(name), True
        for file, text in FILES.items():
            (folder / file).write_text(text)
        played(folder, STEPS["held key"], 1)
        alone = 1000 * (bare(folder, TICKS + 1) - bare(folder, 1)) / TICKS
        print(f"simulation alone: {alone:.3f} ms a tick")
        for label, step in STEPS.items():
            each = 1000 * (played(folder, step, TICKS + 1) - played(folder, step, 1)) / TICKS
            print(
                f"{label}: {each:.3f} ms a tick, {each / alone:.2f} times that, {1000 / 60 / each:.0f} times real time"
            )
            met &= each - alone <= MOST_OVERHEAD_MS and 1000 / 60 / each >= LEAST_SPEED
        met &= sample_game(folder / "results")
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
