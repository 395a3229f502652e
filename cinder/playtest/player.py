"""Plays a playtest's steps on an App."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from cinder.app.app import App
from cinder.app.output_files import ANY_PNG, PICTURE, as_png, files_read
from cinder.core.arrays import Array
from cinder.core.errors import CinderError, FileError
from cinder.core.files import display_path, write_atomic
from cinder.core.outputs import check_output
from cinder.ecs.transform import WorldTransform
from cinder.input.language import MOVEMENTS, WIDTHS
from cinder.input.variables import read_input
from cinder.manifest.document import ENGINE_SCOPE
from cinder.manifest.expression import INPUTS_READ
from cinder.platform.events import Value
from cinder.playtest.checks import Check, shown
from cinder.playtest.pictures import Pictures, differing, read_png
from cinder.playtest.plan import DIFFERENCE, QUITTING, Held, Playtest, Step
from cinder.playtest.random_play import RandomPlayer
from cinder.playtest.steering import Target, position_of

DRAWN_TICKS = 6
"""The last of a step with a picture, for passes that blend frames."""
_RED = np.array([255, 0, 0], np.uint8)
_RIGS = ("OrbitCamera", "FollowCamera", "FirstPersonCamera", "TopDownCamera")
_AT_A_CORNER = 0.15  # metres


class StepFailed(CinderError):
    """`key` is the step's key at fault, and `details` are lines to go under the message."""

    def __init__(self, key: str, message: str, *details: str) -> None:
        super().__init__(message)
        self.key = key
        self.details = details


class QuitAtRandom(Exception):
    """Random input has quit the game, which is no fault, after so many of the step's ticks."""

    def __init__(self, passed: int) -> None:
        self.passed = passed


class Player:
    def __init__(self, app: App, playtest: Playtest, artifacts: Path, *, update: bool) -> None:
        self.app = app
        self.pictures = Pictures(app)
        self._steering, self._artifacts, self._update = playtest.steering, artifacts, update
        self._down: dict[Held, Value] = {}
        self._pressed: Mapping[Held, Value] = {}  # of those, the ones that must come up before they go down again
        self._references = {step.compare for step in playtest.steps if step.compare}

    def check_artifact(self, name: str) -> Path:
        """Where a picture of this name goes. Raises `FileError` if writing it would lose something."""
        check_output(path := self._artifacts / name, PICTURE, inputs=files_read(self.app.simulation) | self._references)
        return path

    def write_artifact(self, name: str, picture: Array) -> Path:
        write_atomic(path := self.check_artifact(name), as_png(picture))
        return path

    def play(self, step: Step, random: RandomPlayer | None) -> None:
        self._random = random
        self._step, self._passed, self._input = step, 0, self.app.input.player(step.player or 0)
        pictured = bool(step.screenshot or step.compare)
        if step.point_at is not None and not self.app.frames and any(map(self._has_any, _RIGS)):
            self.app.run_frame()  # a rig first places its camera at the end of a frame
        for number, target in enumerate(step.route, 1):
            self._go_to(target, number == len(step.route))
        if step.until and not step.route:
            self._wait(step.until)
        while self._passed < step.ticks - pictured * DRAWN_TICKS:
            self._tick({})
        if pictured:
            self._keep(self._finish_drawing() if self._passed < step.ticks else self.pictures.take())
        for check in step.expect:
            self._require(check, "expect", f"expected `{check.text}`")
        if not self._passed:
            self._check_always()

    def _finish_drawing(self) -> Array:
        with self.pictures.drawing():
            while self._passed < self._step.ticks:
                self._tick({})
            return self.app.read_frame()[..., :3]

    def _wait(self, until: Check) -> None:
        while self._passed < self._step.ticks or not self._holds(until):
            if self._passed >= self._step.within:
                self._require(until, "until", f"`{until.text}` was not true within {self._passed} ticks")
            self._tick({})

    def _go_to(self, target: Target, last: bool) -> None:
        """`until` or `ticks` ends the last leg in place of arrival, and the entity stays by the target meanwhile."""
        app, step, name, began = self.app, self._step, self._step.steer or self._steering.entity, self._passed
        until = step.until if last else None
        for each in (name, target):
            if isinstance(each, str):
                app.world.entity(each)[WorldTransform]  # so that a wrong name is not taken for something collected
        app.world.transforms.update()
        while True:
            here, there = position_of(app.world, name), position_of(app.world, target)
            gap = math.inf if here is None or there is None else math.hypot(*(there - here)[::2])
            arrived = there is None or gap <= step.radius
            if step.timed:
                if self._passed >= step.ticks or (arrived and not last):
                    return
            elif self._passed >= step.ticks and (self._holds(until) if until else arrived):
                return
            elif self._passed - began >= step.within:
                places = [_place(name, here), *([_place(target, there)] if isinstance(target, str) else [])]
                if until:
                    self._require(until, "until", f"`{until.text}` was not true within {step.within} ticks", *places)
                goal = f"`{target}`" if isinstance(target, str) else shown(target)
                message = f"`{name}` did not reach {goal} within {step.within} ticks"
                raise StepFailed("go_to", message, *places, f"the gap is {gap:.3g} m, and `radius` is {step.radius:g}")
            if arrived or here is None or there is None:
                self._tick({})
            else:
                self._tick(
                    self._steering.controls(app.world, app.input, self._next_corner(here, there) - here, step.player)
                )

    def _has_any(self, component: str) -> bool:
        held = self.app.world.registry.held(f"{ENGINE_SCOPE}:{component}")
        return bool(held and self.app.world.matching((held,)))

    def _next_corner(self, here: Array, there: Array) -> Array:
        """Round what is in the way, where the world has a navigation mesh with a way."""
        if not self._has_any("NavMesh"):
            return there
        path = self.app.simulation.ctx.navigation.path(here, there)  # type: ignore[attr-defined]
        ahead = [] if path is None else [each for each in path[1:-1] if math.hypot(*(each - here)[::2]) > _AT_A_CORNER]
        return ahead[0] if ahead else there

    def _point_at(self, target: Target, *, must_be_seen: bool) -> None:
        app = self.app
        app.world.transforms.update()
        place, view = (
            position_of(app.world, target),
            app.view(self._steering.camera_of(app.world, self._step.player)),
        )
        (left, top, width, height), (x, y, metres) = (
            view.rect,
            (0, 0, 0) if place is None else view.project(place).tolist(),
        )
        if metres > 0 and left <= x <= left + width and top <= y <= top + height:
            self._input.inject("mouse.position", (x, y))
        elif must_be_seen:
            name = f"`{target}`" if isinstance(target, str) else shown(target)
            raise StepFailed(
                "point_at", f"{name} is {'gone' if place is None else 'out of view'}, so the mouse cannot point at it"
            )

    def _tick(self, steered: Mapping[str, Value]) -> None:
        step, first = self._step, not self._passed
        if self.app.simulation.ctx.quitting:
            if self._random and not first:
                self._random.let_go()  # or the same button would quit the next game at once
                raise QuitAtRandom(self._passed)
            raise StepFailed("", "the game has quit", "`restart` starts it again")
        if self._random:
            steered = {**self._random.controls(self.app), **steered}
        if step.point_at is not None:
            self._point_at(step.point_at, must_be_seen=first)
        own = {(step.player or 0, control): value for control, value in steered.items()}
        self._set_controls({**own, **step.hold}, step.press if first else {})
        for names in filter(None, ([step.click] * (step.click is not None), step.drag)) if first else ():
            for name, value in ((names[0], 1), (names[-1], 0)):
                self._input.inject("mouse.position", self.app.ui.click_point(str(name), step.player or 0))
                self._input.inject("mouse.left", value)
        if first and step.text:
            self.app.input.inject_text(step.text)
        self.app.run_frame()
        self._passed += 1
        self._check_always()

    def _set_controls(self, held: Mapping[Held, Value], pressed: Mapping[Held, Value]) -> None:
        """Sends what has changed, so that a control which two steps in a row hold stays down."""
        wanted, controls = {**held, **pressed}, self.app.input
        for key in [*self._down]:
            if key not in wanted or key in pressed or key in self._pressed:
                del self._down[key]
                controls.player(key[0]).inject(key[1], [0.0] * WIDTHS[key[1]])
        for key, value in wanted.items():
            if self._down.get(key) != value:
                controls.player(key[0]).inject(key[1], value)
            if key[1] not in (*MOVEMENTS, "mouse.position"):  # these have no rest to go back to
                self._down[key] = value
        self._pressed = pressed

    def _check_always(self) -> None:
        for check in self._step.always:
            self._require(check, "always", f"`{check.text}` must always be true")

    def _variables(self, check: Check) -> dict[str, Any]:
        app = self.app
        own = {"state": app.state, "tick": app.ticks, QUITTING: app.simulation.ctx.quitting}
        own = app.simulation.workspace.variables | own
        if self._step.player is not None:
            own |= {name: read_input(self._input, name, own[name]) for name in INPUTS_READ.intersection(own)}
        return own | (app.ui.variables(self._step.player) if check.reads_ui else {})

    def _holds(self, check: Check) -> bool:
        return check.holds(self.app, self._variables(check))

    def _require(self, check: Check, key: str, message: str, *details: str) -> None:
        if not self._holds(check):
            raise StepFailed(key, message, *check.values(self.app, self._variables(check)), *details)

    def _keep(self, picture: Array) -> None:
        step = self._step
        if step.screenshot:
            self.write_artifact(step.screenshot, picture)
        if step.compare is None:
            return
        try:
            self._compare(picture, step.compare)
        except StepFailed:
            if not self._update:
                raise
            check_output(step.compare, ANY_PNG, inputs=files_read(self.app.simulation))
            write_atomic(step.compare, as_png(picture))
            self.app.log.warning(f"wrote {display_path(step.compare)}")

    def _compare(self, picture: Array, path: Path) -> None:
        hint = "if this frame is right, --update makes it the reference"
        try:
            wrong = differing(picture, read_png(path, (picture.shape[1], picture.shape[0])))
        except FileError as error:
            raise StepFailed("compare", str(error), hint) from None
        if wrong.mean() > self._step.tolerance:
            try:
                marked = self.write_artifact(DIFFERENCE, np.where(wrong[..., None], _RED, picture // 3))
                difference = f"difference: {display_path(marked)}"
            except FileError as obstacle:
                difference = f"no picture of the difference: {obstacle}"
            message = f"{wrong.mean():.2%} of the frame differs from {display_path(path)}"
            allowed = f"`tolerance` allows {self._step.tolerance:.2%}"
            raise StepFailed("compare", message, allowed, hint, difference)


def _place(name: str, position: Array | None) -> str:
    return f"`{name}` is gone" if position is None else f"`{name}` is at {shown(position.round(2))}"
