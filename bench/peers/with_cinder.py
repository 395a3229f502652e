"""The cube field in Cinder, from a manifest and one numpy system."""

import math
import tempfile
from pathlib import Path

import cube_field as common
from cube_field import CubeField

PROJECT = Path(__file__).parents[1] / "cubes" / "cinder.toml"


def sun_of(field: CubeField) -> str:
    return f"""[entities.sun]
Transform = {{ position = {common.TOWARDS_SUN.tolist()}, look_at = [0, 0, 0] }}
DirectionalLight = {{ intensity = {common.SUN}, shadows = true, shadow_distance = {1.75 * field.width} }}
"""


def scene_of(field: CubeField) -> str:
    middle = (field.side - 1) / 2
    text = f"""kind = "scene"
[entities]
camera = {{ Transform = {{ position = {list(field.eye)}, look_at = [0, 0, 0] }}, Camera.fov = {common.FIELD_OF_VIEW} }}
sky.Environment = {{ background = {list(common.BACKGROUND)}, ambient = {[common.AMBIENT] * 3} }}
[entities.ground]
Transform = {{ position = [0, -0.5, 0], scale = [{field.width}, 1, {field.width}] }}
Mesh.shape = "cube"
Material.base_color = {list(common.GROUND)}
[entities.cubes]
repeat = {field.count}
Transform.position = "vec3(i % {field.side} - {middle}, 1, i // {field.side} - {middle}) * {common.SPACING}"
Mesh.shape = "cube"
Material.base_color = "0.1 + 0.7 * vec3(i % 2, i // 2 % 2, i // 4 % 2)"
{'Wave.phase = "i * 0.37"' * field.moving}
"""
    if not field.lamps:
        return text + sun_of(field)
    side = math.isqrt(field.lamps)
    return f"""{text}[entities.lamps]
repeat = {field.lamps}
Transform.position = "vec3(i % {side} - {(side - 1) / 2}, 1, i // {side} - {(side - 1) / 2}) * {field.lamp_spacing}"
PointLight = {{ intensity = {field.lamp_intensity}, range = {field.lamp_range} }}
"""


def start(field: CubeField | None, pipeline: str = "cinder:fast"):
    import cinder

    folder = tempfile.TemporaryDirectory()
    scene = Path(folder.name) / "cubes.toml"
    scene.write_text(scene_of(field) if field else 'kind = "scene"\nentities.camera = { Transform = {}, Camera = {} }')
    app = cinder.App(
        scene,
        project=PROJECT,
        pipeline=pipeline,
        headless=True,
        width=common.SIZE[0],
        height=common.SIZE[1],
        overrides={"subsystems.jobs.workers": 0},  # so that the main thread's time is all there is
    )

    def frame():
        if field and field.camera_moves:
            app.world.entity("camera")[cinder.Transform].position = (math.sin(app.frames), *field.eye[1:])
        app.run_frame()
        return app.read_frame()

    frame.app, frame.folder = app, folder
    return frame
