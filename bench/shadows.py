"""What soft shadows, contact shadows, blended shadows and light shafts add to a whole frame of a hall.

./run python bench/shadows.py
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import cinder
from cinder import DirectionalLight, Environment, Material, Mesh, SpotLight, Transform
from cinder.extend import Gpu

HALL = Path(__file__).parent.parent / "docs" / "gallery" / "shafts.toml"
FRAMES = 5


def seconds(change: Callable[[cinder.App], object]) -> float:
    """The least that a frame takes, with the GPU's part."""
    with cinder.App(HALL, headless=True, width=640, height=360, overrides={"settings.feature": False}) as app:
        app.world.entity("sun")[DirectionalLight].angle = 0
        change(app)
        times = []
        for _ in range(FRAMES):
            started = time.perf_counter()
            app.world.entity("camera")[Transform].position[0] -= 0.1
            app.run_frame()
            app.get(Gpu).device.wait()
            times.append(time.perf_counter() - started)
        return min(times)


def setter(name: str, kind: type[cinder.Component], field: str, value: float) -> Callable[[cinder.App], None]:
    return lambda app: setattr(app.world.entity(name)[kind], field, value)


CHANGES: dict[str, Callable[[cinder.App], object]] = {
    "a sun's angle": setter("sun", DirectionalLight, "angle", 3),
    "a lamp's radius": setter("spot", SpotLight, "radius", 0.1),
    "contact shadows": lambda app: app.settings.update({"render.contact_shadows": True}),
    "a blended caster": lambda app: app.world.spawn(Transform(), Mesh(), Material(base_color=(1, 1, 1, 0.5))),
    "light shafts": setter("air", Environment, "fog_scattering", 1),
}


def main() -> int:
    plain = seconds(lambda app: None)
    print(f"{'none of them':18}{1000 * plain:8.1f} ms")
    for name, change in CHANGES.items():
        print(f"{name:18}{seconds(change) / plain:8.2f} times that")
    return 0


if __name__ == "__main__":
    sys.exit(main())
