"""Touch each goal with the arm's tip, by hand or with the learned policy."""

import numpy as np
from policy import JOINTS, act

from cinder import Component, Context, Joint, Record, Resource, Transform, UiEvent, WorldTransform, fields

HAND_SPEED = 50  # degrees a second


class Spot(Component):
    """A place where the goal will stand."""


class Round(Resource):
    touched = fields.Int()
    seconds = fields.Double()


class Feature(Record):
    """A row of policy.toml."""

    weights = fields.Vec3(doc="For the turret, the shoulder and the elbow.")


def offset_to_goal(ctx: Context) -> np.ndarray:
    return ctx.world.entity("goal")[WorldTransform].position - ctx.world.entity("tip")[WorldTransform].position


def drive(ctx: Context) -> None:
    turret, shoulder, elbow = (ctx.world.entity(name)[Joint] for name in JOINTS)
    if ctx.settings["autopilot"]:
        angles = np.array([turret.position, shoulder.position, elbow.position])
        speeds = act(ctx.table("policy.toml").columns.weights, angles, offset_to_goal(ctx))
    else:
        speeds = [HAND_SPEED * ctx.input.value(name) for name in JOINTS]
    turret.target, shoulder.target, elbow.target = speeds


def touch(ctx: Context) -> None:
    round = ctx.world.resource(Round)
    round.seconds += ctx.dt
    goal = ctx.world.entity("goal")[Transform]
    goal.position = ctx.world.entity(f"spots[{round.touched}]")[Transform].position
    if np.linalg.norm(goal.position - ctx.world.entity("tip")[WorldTransform].position) < ctx.settings["touch_within"]:
        round.touched += 1
        ctx.audio.play("art/touch.wav")
        if round.touched == ctx.world.query("with Spot").count:
            ctx.state = "won"


def start_over(ctx: Context) -> None:
    round = ctx.world.resource(Round)
    round.touched = round.seconds = 0


def leave(ctx: Context) -> None:
    if any(event.name == "quit" and event.kind == "press" for event in ctx.events.read(UiEvent)):
        ctx.quit()
