"""In a window, nothing is compiled on the main thread once the game runs."""

GAME = """
import threading, time
import cinder, wgpu.backends.wgpu_native as native
from cinder import *

def watch(name, real):
    def call(*arguments, **options):
        threads.append(threading.current_thread() is threading.main_thread())
        return real(*arguments, **options)
    setattr(native.GPUDevice, name, call)

def show(change, is_shown):
    change()
    deadline = time.monotonic() + 80
    while app.run_frame() or not is_shown():
        assert time.monotonic() < deadline

threads = []
for name in ("create_render_pipeline", "create_compute_pipeline", "create_shader_module"):
    watch(name, getattr(native.GPUDevice, name))
with cinder.App(width=64, height=64, audio=False, pipeline="cinder:fast") as app:
    app.world.spawn(Transform(position=(0, 0, 5)), Camera())
    app.world.spawn(Transform(scale=2), Mesh())
    dark = app.run(2) or app.read_frame()[32, 32, 0]
    threads.clear()
    show(lambda: app.world.spawn(Transform(position=(0, 0, 3)), PointLight(intensity=30)),
         lambda: "assign_lights" in app.stats()["passes"])
    lit = app.read_frame()[32, 32, 0]
    glass = Material(base_color=(0, 1, 0, 0.5), unlit=True, double_sided=True)
    show(lambda: app.world.spawn(Transform(position=(0, 0, 2)), Mesh(), glass),
         lambda: app.stats()["draws"].get("transparent"))
    red, green = app.read_frame()[32, 32, :2]
    print(lit > int(dark) + 50, green > red, set(threads))
"""


def test_first_light_and_a_new_kind_of_material_are_compiled_on_other_threads(windowed, write):
    output, errors = windowed(write("game.py", GAME)).communicate(timeout=200)
    assert output.strip() == "True True {False}", errors


def test_moves_of_a_real_mouse_in_one_frame_become_one(windowed, write):
    game = """
        import ctypes, cinder, sdl2
        from cinder.platform.window import Window

        with cinder.App(width=64, height=64, audio=False) as app:
            app.run(2)
            for number in range(300):
                event = sdl2.SDL_Event(type=sdl2.SDL_MOUSEMOTION if number != 100 else sdl2.SDL_MOUSEBUTTONDOWN)
                if number == 100:
                    event.button.button = event.button.state = 1
                else:
                    event.motion.x, event.motion.xrel, event.motion.yrel = number, 1, 2
                sdl2.SDL_PushEvent(ctypes.byref(event))
            print([(each.control, each.value) for each in app.get(Window).poll() if hasattr(each, "control")])
    """
    output, errors = windowed(write("game.py", game)).communicate(timeout=200)
    before = [("mouse.position", (99.0, 0.0)), ("mouse.delta", (100.0, -200.0))]
    after = [("mouse.position", (299.0, 0.0)), ("mouse.delta", (199.0, -398.0))]
    assert output.strip() == str([*before, ("mouse.left", 1.0), *after]), errors
