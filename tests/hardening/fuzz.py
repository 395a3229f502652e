"""Fuzzes the grammars and the manifest compilers. It is a process of its own, since a failure may be an abort.

    python -m tests.hardening.fuzz FOLDER SEED TARGET=COUNT... [--draw]

The only outcomes allowed are success and a diagnostic, and what validates must run, with each value
of its settings, and load what it saves. Each case's name goes to
standard error before it starts; `TARGET=COUNT:FIRST` starts from that case. The counts go to standard output.
"""

import argparse
import contextlib
import faulthandler
import io
import json
import math
import sys
import traceback
import warnings
from collections import Counter
from functools import partial
from pathlib import Path
from random import Random
from unittest import mock

import numpy as np

import cinder
from cinder.app.opening import open_project
from cinder.authoring import validation
from cinder.dataset.plan import load_dataset
from cinder.dataset.sampling import draw_sample
from cinder.ecs.terms import parse_access, parse_query
from cinder.input.language import parse_binding
from cinder.manifest.expression import compile_expression, kinds_of
from cinder.manifest.grammar import TextError
from cinder.playtest.runs import run_playtests
from tests.hardening import generators
from tests.hardening.sampler import FILES, SAMPLER, as_toml, as_yaml, copy_to, data_of

DRAWN = ("dataset", "scene", "material", "particles", "ui", "pipeline")
TOUCH = "def touch(ctx, *views):\n    [getattr(view, name) for view in views if view for name in view._fields]\n"
VALUES = {"i": np.arange(5.0), "v": (1, 2, 3), "flag": True}


class Fuzzer:
    """Each target makes one case, and returns whether it was accepted."""

    def __init__(self, folder, draw):
        self.root, self.draw, self.case = copy_to(folder / "sampler"), draw, None
        (self.root / "fuzzed.py").write_text(TOUCH)
        self.registry = open_project(self.root / "scene.toml")[0].project.registry
        self.field_names = [name for kind in self.registry for name in (kind.__name__, *kind._fields)]
        self.targets = {kind: partial(self.manifest, kind) for kind in FILES}
        for target in (self.expression, self.query, self.binding, self.text, self.frame_graph, self.job_graph):
            self.targets[target.__name__] = target

    def phrase(self, random, make):
        self.case = generators.garbled(random, make(random)) if random.random() < 0.3 else make(random)
        return self.case

    def expression(self, random):
        compiled = compile_expression(self.phrase(random, generators.expression), kinds_of(VALUES | {"i": 0}))
        width = (compiled.kind.width,) * (compiled.kind.width > 1)
        assert np.shape(compiled(VALUES)) in (width, (5, *width))
        return True

    def query(self, random):
        text = self.phrase(random, generators.query)
        with contextlib.suppress(TextError):
            parse_access(text, self.registry)
        query = parse_query(text, self.registry)
        assert parse_query(str(query), self.registry) == query
        return True

    def binding(self, random):
        binding = parse_binding(self.phrase(random, generators.binding))
        assert parse_binding(str(binding)) == binding
        assert all(map(math.isfinite, binding.value(lambda _: (random.choice([0, 1, 1, 500]), random.random()))))
        return True

    def manifest(self, kind, random):
        data = generators.mutated(random, data_of(FILES[kind]), self.field_names * (kind == "scene"))
        return self.trial({FILES[kind]: as_toml(data)}, kind, draw=self.draw and kind in DRAWN)

    def text(self, random):
        """For the readers of TOML and YAML."""
        kind = random.choice(["mixer", "particles", "animation", "material"])
        text, suffix = random.choice(
            [((SAMPLER / FILES[kind]).read_text(), "toml"), (as_yaml(data_of(FILES[kind])), "yaml")]
        )
        (path := self.root / f"garbled.{suffix}").write_text(text := generators.garbled(random, text))
        self.case = text
        return self.validates([path], draw=False)

    def frame_graph(self, random):
        data, shaders = generators.pipeline(random)
        return self.trial({FILES["pipeline"]: as_toml(data), **shaders}, "pipeline", draw=True)

    def job_graph(self, random):
        return self.trial({FILES["schedule"]: as_toml(generators.schedule(random))}, "schedule", draw=False)

    def validates(self, paths, draw):
        with contextlib.nullcontext() if draw else mock.patch.object(validation, "_check_pipelines", return_value=None):
            report = validation.validate(paths).report
        assert all(str(each) and each.location.line >= 1 for each in report)
        return not report.count("error")

    def trial(self, files, kind, draw):
        self.case = "\n".join(files.values())
        try:
            for name, text in files.items():
                (self.root / name).write_text(text)
            if not self.validates([self.root / "scene.toml", self.root / FILES[kind]], draw):
                return False
            self.play(kind, draw)
            return True
        finally:
            (self.root / FILES[kind]).write_bytes((SAMPLER / FILES[kind]).read_bytes())

    def play(self, kind, draw):
        if kind == "dataset":
            dataset = load_dataset(self.root / FILES[kind])
            if (
                draw
                and dataset.ticks + (dataset.frames or 0) + dataset.options["width"] + dataset.options["height"] < 99
            ):
                draw_sample(dataset, seed=dataset.seed, index=0, user_folder=self.root / "artifacts")
            return
        if kind == "environment":
            if data_of(self.root / FILES[kind]).get("ticks_per_step", 1) < 100:
                with cinder.make_env(self.root / FILES[kind]) as env:
                    env.reset(seed=0)
                    env.action_space.seed(0)
                    assert env.step(env.action_space.sample())[0] in env.observation_space
            return
        if kind == "playtest":
            steps = data_of(self.root / FILES[kind])["steps"]
            if all(step.get("ticks", 0) + step.get("within", 0) < 100 for step in steps):
                list(run_playtests([self.root / FILES[kind]], self.root / "artifacts"))
            return
        with cinder.App(self.root / "scene.toml", headless=True, render=draw, width=16, height=12) as app:
            app.run(2)
            if kind in ("ui", "schedule"):
                app.state = "paused"
            if kind == "pipeline" and draw:
                app.settings["fog"] = False
                for name in app.simulation.project.pipeline.resources:
                    app.read_frame(name)
            app.run(1)
            self.try_settings(app)
            app.save(saved := self.root / f"saved.{('cscene', 'toml', 'yaml')[len(self.case) % 3]}")
            before = app.stats()["state_hash"]
            app.scenes.load(saved)
            assert app.stats()["state_hash"] == before
            app.run(1)

    def try_settings(self, app):
        """Each value of the game's own, and one of the engine's, since each of those compiles shaders anew."""
        settings = app.settings
        values = [(name, value) for name in settings for value in settings.choices.get(name, ())]
        values += [(name, not value) for name, value in settings.items() if isinstance(value, bool)]
        engines = [each for each in values if each[0].startswith("render.")]
        for name, value in [*(each for each in values if each not in engines), *engines[len(self.case) % 23 :][:1]]:
            before, settings[name] = settings[name], value
            app.run(1)
            settings[name] = before


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("seed")
    parser.add_argument("targets", nargs="+")
    parser.add_argument("--draw", action="store_true", help="also draw changed scenes, materials and the like")
    options = parser.parse_args()
    faulthandler.enable()
    warnings.simplefilter("error", RuntimeWarning)  # numpy's, which would show a user the engine's source
    fuzzer, counts, failures = Fuzzer(options.folder, options.draw), Counter(), {}
    for target, _, span in (each.partition("=") for each in options.targets):
        count, first, *_ = map(int, [*span.split(":"), 0])
        for number in range(first, first + count):
            print(name := f"{target}=1:{number}", file=sys.stderr)
            try:
                with contextlib.redirect_stderr(io.StringIO()):
                    outcome = "accepted" if fuzzer.targets[target](Random(f"{options.seed} {name}")) else "refused"
            except Exception as error:
                outcome = "refused" if isinstance(error, TextError) and target not in FILES else "failed"
                place = (target, traceback.extract_tb((error.__cause__ or error).__traceback__)[-1].name)
                if outcome == "failed" and place not in failures:
                    failures[place] = f"FAILED {name}\n{fuzzer.case}\n{traceback.format_exc(-4)}"
                    print(failures[place], file=sys.stderr)
            counts[f"{target} {outcome}"] += 1
    print(json.dumps({"counts": counts, "failures": list(failures.values())}))


if __name__ == "__main__":
    main()
