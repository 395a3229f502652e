"""A playtest in which a car laps a track that is one mesh, with two ramps to jump from."""

import numpy as np
import pytest

from tests.plugins.physics.props import model_file

RADIUS, WIDTH = 40, 12

FILES = {
    "cinder.toml": """
        kind = "project"
        code = "racing"
        schedule = "schedule.toml"
        input = "input.toml"
    """,
    "input.toml": """
        kind = "input"
        [contexts.drive]
        go = "key.w"
    """,
    "schedule.toml": """
        kind = "schedule"
        extends = "cinder:schedule"
        [systems.drive]
        run = "racing:drive"
        stage = "fixed_update"
        query = "mut Vehicle, mut Lap, Transform"
        access = "Wheel"
    """,
    "racing.py": f"""
        import numpy as np
        from cinder import Component, Wheel, fields

        class Lap(Component):
            turns = fields.Float()
            airborne = fields.Int()
            widest = fields.Float()

        def drive(ctx, vehicle, lap, transform):
            (x, _, z), (i, j, k, w) = transform.position.T, transform.rotation.T
            angle, heading = np.arctan2(-z, x), np.arctan2(2 * (i * k + j * w), 1 - 2 * (i * i + j * j))
            goal = np.arctan2(x - {RADIUS} * np.cos(angle + 0.3), z + {RADIUS} * np.sin(angle + 0.3))
            vehicle.steer[:] = np.clip(-1.5 * np.sin(goal - heading), -1, 1)
            vehicle.throttle[:] = ctx.input.pressed("go")
            lap.turns += (angle / (2 * np.pi) - lap.turns + 0.5) % 1 - 0.5
            lap.airborne += not any(ctx.world.entity(f"wheel[{{n}}]")[Wheel].grounded for n in range(4))
            lap.widest[:] = np.maximum(lap.widest, abs(np.hypot(x, z) - {RADIUS}))
    """,
    "track.toml": f"""
        kind = "scene"
        [entities.track]
        Model.source = "track.gltf"
        Collider.shape = "mesh"
        [entities.car]
        Transform.position = [{RADIUS}, 0.75, 0]
        RigidBody.mass = 1200
        Collider.size = [1.8, 0.6, 4]
        Vehicle.top_speed = 18
        Lap = {{}}
        [entities.wheel]
        repeat = 4
        parent = "car"
        Transform.position = "vec3(i % 2 * 1.6 - 0.8, -0.4, i // 2 * 2.8 - 1.4)"
        Wheel = {{ steers = "i < 2", driven = true }}
    """,
    "lap.toml": f"""
        kind = "playtest"
        scene = "track.toml"
        steps = [
          {{ hold = ["key.w"], until = "car.Lap.turns >= 1", within = 1500 }},
          {{ expect = "car.Lap.airborne > 40 and car.Lap.widest < {WIDTH / 2 - 1} and car.Vehicle.speed > 15" }},
        ]
    """,
}


def track():
    """A ring that rises by 1.2 m over 12 m and drops again, twice."""
    turns = np.linspace(0, 2 * np.pi, 161)
    heights = np.where((step := np.arange(161) % 80 - 40) <= 8, step.clip(0) * 0.15, 0)
    inner, outer = (
        np.column_stack([radius * np.cos(turns), heights, -radius * np.sin(turns)])
        for radius in (RADIUS - WIDTH / 2, RADIUS + WIDTH / 2)
    )
    return np.stack([inner[:-1], outer[:-1], outer[1:], inner[:-1], outer[1:], inner[1:]], axis=1)


@pytest.mark.rapier_only
def test_car_laps_a_mesh_track_with_ramps(cli, write, tmp_path):
    for name, text in FILES.items():
        write(name, text)
    model_file(tmp_path / "track.gltf", track())
    result = cli("playtest", "lap.toml")
    assert result.status == 0 and "1 passed" in result.out, result.out + result.err
