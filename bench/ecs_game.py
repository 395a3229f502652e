"""The components and systems of bench/ecs.py, as a game would write them."""

import math

from cinder import Component, fields, kernel


class Position(Component):
    value = fields.Vec3()


class Velocity(Component):
    value = fields.Vec3()


class Frozen(Component):
    pass


class Heat(Component):
    value = fields.Float(1.0)


class Charge(Component):
    value = fields.Float(1.0)


@kernel
def move_kernel(ctx, position, velocity):
    for i in range(len(position.value)):
        for axis in range(3):
            position.value[i, axis] += velocity.value[i, axis] * ctx.dt


def move_numpy(ctx, position, velocity):
    position.value += velocity.value * ctx.dt


@kernel
def lift(ctx, transform):
    for i in range(len(transform.position)):
        transform.position[i, 1] += ctx.dt


@kernel
def churn(ctx, amount):
    for i in range(len(amount.value)):
        value = amount.value[i]
        for _ in range(50):
            value = math.sin(value) + 1
        amount.value[i] = value
