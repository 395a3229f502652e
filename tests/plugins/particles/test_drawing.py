import numpy as np
import pytest
from PIL import Image

from cinder import Camera, Material, Mesh, Particles, Transform
from tests.support import run

STILL = "burst = 1\nspeed = 0\nsize = 4\n"
Y, X = (np.mgrid[:64, :64] + 0.5 - 32) / 8 * np.array([-1, 1])[:, None, None]
"""Each pixel's centre, in metres."""


def dot(width=4.0, height=4.0):
    return np.maximum(1 - (2 * X / width) ** 2 - (2 * Y / height) ** 2, 0)[..., None] ** 2


def hdr(app, frames=1):
    return run(app, frames).read_frame("hdr")[..., :3]


def near(picture):
    return pytest.approx(picture * np.ones(3), rel=0.004, abs=0.004)


@pytest.mark.parametrize(
    ("pipeline", "settings"),
    [("fast", ""), ("fast", "msaa"), ("forward", ""), ("forward", "msaa"), ("forward", "taa"), ("forward", "msaa taa")],
)
def test_sprite_is_a_soft_dot_that_a_wall_hides(play, pipeline, settings):
    overrides = {f"settings.render.{name}": True for name in settings.split()} | {"settings.render.shadow_size": 16}
    app = play(STILL + "softness = 0", pipeline=f"cinder:{pipeline}", overrides=overrides)
    app.world.spawn(
        Transform(position=(-2, 0, 2), scale=(4, 8, 1)), Mesh(shape="cube"), Material(base_color=(0, 0, 0), metallic=1)
    )
    picture = hdr(app)
    assert picture[:, 33:] == near(dot()[:, 33:]) and picture[:, :31].max() < 0.02


def test_size_and_colour_follow_their_stops(play):
    app = play(
        """
        burst = 1
        speed = 0
        lifetime = 0.4
        size = [2, 6]
        color = [[1, 0, 0], "#00ff00", [0, 0, 1, 0.5]]
        brightness = [10, 50]
        opacity = [1, 1, 0.5, 0.5, 0]
        """,
        fields={"tint": (1, 0.5, 1)},
    )
    assert hdr(app, 6) == near(dot(3, 3) * (0.5, 0.25, 0) * 20)
    assert hdr(app, 12) == near(dot(5, 5) * (0, 0.25, 0.5) * 40 * 0.75 * 0.5)


@pytest.mark.parametrize(("blend", "covering"), [("add", 0), ("alpha", 1)])
def test_blending_follows_its_formula(play, blend, covering):
    app = play(STILL + f'color = [1, 0, 0, 0.5]\nblend = "{blend}"', environment={"background": (0, 0, 1)})
    assert hdr(app) == near(dot() / 2 * (1, 0, 0) + (1 - covering * dot() / 2) * (0, 0, 1))


def test_light_is_drawn_over_smoke(play):
    app = play(STILL + f'[emitters.smoke]\n{STILL}color = "#000000"\nblend = "alpha"')
    assert hdr(app) == near(dot())


@pytest.mark.parametrize(("blend", "covering"), [("add", 0), ("alpha", 1)])
def test_fog_dims_light_and_colours_smoke(play, blend, covering):
    fog = {"fog_density": 0.2, "fog_falloff": 0, "fog_color": (0, 1, 0)}
    app = play(STILL + f'color = [1, 0, 0]\nblend = "{blend}"', environment=fog, fields={"emitting": False})
    behind, clear = hdr(app), np.exp(-0.2 * 5)
    app.get(Particles).burst("effect.toml", (0, 0, 0))
    assert hdr(app) == near(behind * (1 - covering * dot()) + dot() * (clear, covering * (1 - clear), 0))


def test_sprite_fades_near_the_surface_behind_it(play):
    app = play(STILL + "softness = 2")
    app.world.spawn(
        Transform(position=(0, 0, -1), scale=(9, 9, 1)), Mesh(shape="cube"), Material(base_color=(0, 0, 0), metallic=1)
    )
    assert hdr(app) == near(dot() * 0.5 / 2)


def test_stretch_lengthens_a_sprite_along_its_motion(play):
    app = play("burst = 1\nsize = 2\nspeed = 6\ndirection = [1, 0, 0]\noffset = [-0.1, 0, 0]\nstretch = 0.5")
    assert hdr(app) == near(dot(5, 2))


@pytest.mark.parametrize(("keys", "turns"), [("", 0), ("angle = 90", 1), ("angle = 90\nspin = 5400", 2)])
def test_texture_is_upright_and_turns_anticlockwise(play, tmp_path, keys, turns):
    texels = np.array([[(255, 0, 0, 255), (0, 255, 0, 255)], [(0, 0, 255, 255), (255, 255, 255, 51)]], np.uint8)
    Image.fromarray(texels).save(tmp_path / "four.png")
    corners = hdr(play(STILL + f'texture = "four.png"\n{keys}'))[18::27, 18::27]
    assert corners == near(np.rot90(texels[..., :3] / 255 * texels[..., 3:] / 255, turns))


def test_size_variation_is_even_about_the_size(play):
    app = play("burst = 1000\nspeed = 0\nsize = 2\nsize_variation = 0.5\nopacity = 0.01")
    picture, radii = hdr(app)[..., 0], np.hypot(X, Y)
    assert picture[radii > 1.5].max() == 0 < picture[(radii > 1.2) & (radii < 1.3)].min()


def test_tiny_sprite_keeps_its_share_of_light(play):
    app = play("burst = 1\nspeed = 0\nsize = 0.02\nbrightness = 1000\noffset = [0.03, 0.05, 0]")
    assert hdr(app)[..., 0].sum() / 64 == pytest.approx(1000 * np.pi * 0.01**2 / 3, rel=0.15)


def test_sprite_faces_a_perspective_camera_from_any_side(play):
    app = play(STILL)
    app.world.add(
        app.world.entity("camera"),
        Transform(position=(4, 0, 0), rotation=(0, 90, 0)),
        Camera(fov=90, projection="perspective"),
    )
    assert hdr(app) == near(dot())


def test_game_can_shade_particles_itself(play, write):
    write("own.toml", 'kind = "pipeline"\nextends = "cinder:fast"\npasses.particles.shader = "own.wgsl"')
    write("own.wgsl", "fn fragment(in: Sprite) -> vec4f { let pool = in.life; return vec4f(in.uv, pool, 1.0); }")
    picture = hdr(play(STILL, pipeline="own.toml"), 15)[16:48, 16:48]
    assert picture == near(np.stack([0.5 + X / 4, 0.5 - Y / 4, 0 * X + 0.25], axis=-1)[16:48, 16:48])


def turn_round(app):
    app.world.add(app.world.entity("camera"), Transform(position=(0, 0, -5), rotation=(0, 180, 0)))


def layered(colors, alpha):
    """The first is the nearest."""
    return sum(np.array(color) * alpha * (1 - alpha) ** number for number, color in enumerate(colors))


def test_smoke_of_any_emitters_and_textures_is_in_order_of_depth(play, effect, tmp_path):
    Image.new("RGB", (4, 4), "#00ff00").save(tmp_path / "green.png")
    Image.new("RGB", (8, 2), "#ff00ff").save(tmp_path / "pink.png")
    smoke = STILL + 'blend = "alpha"\nopacity = 0.1\nsoftness = 0\n'
    app, random = play(smoke + 'texture = "green.png"', fields={"emitting": False}), np.random.default_rng(0)
    effect(smoke + 'texture = "pink.png"', "pink.toml")
    depths, tints, is_pink = random.permutation(70) / 20 - 2, random.random((70, 3)), random.random(70) < 0.5
    for name, own in (("effect.toml", ~is_pink), ("pink.toml", is_pink)):
        app.get(Particles).burst(name, depths[own, None] * (0, 0, 1), tint=tints[own])
    colors = (tints * np.where(is_pink[:, None], (1, 0, 1), (0, 1, 0)))[np.argsort(-depths)]
    assert hdr(app)[32, 32] == pytest.approx(layered(colors, 0.1), abs=0.006)
    turn_round(app)
    assert hdr(app)[32, 32] == pytest.approx(layered(colors[::-1], 0.1), abs=0.006)


def test_smoke_hides_the_light_behind_it(play):
    app = play(STILL + f'[emitters.smoke]\n{STILL}color = "#000000"\nblend = "alpha"\noffset = [0, 0, 1]')
    assert hdr(app) == near(dot() * (1 - dot()))
    turn_round(app)
    assert hdr(app) == near(dot())


def pane(app, z, **material):
    placed = Transform(position=(0, 0, z), rotation=(90, 0, 0), scale=20)
    return app.world.spawn(placed, Mesh(shape="plane"), Material(**material))


@pytest.mark.parametrize(("blend", "covering"), [("add", 0), ("alpha", 1)])
def test_a_particle_takes_its_place_among_blended_surfaces(play, blend, covering):
    keys = STILL + f'color = [1, 0, 0]\nblend = "{blend}"\nsoftness = 0'
    app, colors = play(keys, environment={"background": (0.2, 0.2, 0.2)}), [(0, 1, 0), (0, 0, 1)]
    panes = [pane(app, 0, base_color=(*color, 0.6), unlit=True) for color in colors]
    for depths in [(-2, -1), (1, -1), (1, 2), (3, 0)]:
        for each, z in zip(panes, depths, strict=True):
            each[Transform].position[2] = z
        layers = [(z, 0.6 * np.array(color), 0.6) for z, color in zip(depths, colors, strict=True)]
        expected = 0.2
        for _, color, alpha in sorted([*layers, (0.01, dot() * (1, 0, 0), dot() * covering)], key=lambda each: each[0]):
            expected = color + (1 - alpha) * expected
        assert hdr(app) == near(expected)


@pytest.mark.parametrize("thickness", [0, 0.1])
def test_smoke_shows_through_glass_in_its_colour(play, write, thickness):
    source = write("glass.toml", f'kind = "material"\ntransmission = 1\nior = 1\nthickness = {thickness}')
    app = play(STILL + 'blend = "alpha"')
    glass = pane(app, 2, base_color=(1, 0.5, 0.1), roughness=0, source=source)
    assert hdr(app) == pytest.approx(dot() * (1, 0.5, 0.1), abs=0.03)
    glass[Transform].position[2] = -2
    assert hdr(app) == near(dot())
