"""glTF's extensions for coats, cloth, brushed metal and films, against the formulas of their specifications."""

import numpy as np
import pytest

from cinder import Decal, DirectionalLight, Environment, Material, Model, PointLight, SpotLight, Transform
from tests.assets.files import load
from tests.drawing import png
from tests.gltf_builder import Gltf, square
from tests.render.test_lighting import UP, reflected
from tests.support import only_fault

SURFACE = "fn surface(in: Fragment, s: Surface) -> Surface "
LAMP = np.array([0.5, 2, -0.5])


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def ggx(light, along, across=None):
    """D times V of KHR_materials_anisotropy, seen from above, with the tangent along X."""
    half, stretch = unit(light + UP), np.array([along, 1, across or along])
    spread = 1 / (np.pi * stretch.prod() * ((half / stretch) ** 2).sum(axis=-1) ** 2)
    return spread * 0.5 / (light[..., 1] + np.linalg.norm(light * stretch, axis=-1))


def charlie(light, roughness, eye=UP):
    alpha = roughness**2
    rough, smooth = np.array(
        [[21.5473, 3.82987, 0.19823, -1.9776, -4.32054], [25.3245, 3.32435, 0.16801, -1.27393, -4.85967]]
    )
    a, b, c, d, e = rough + (smooth - rough) * (1 - alpha) ** 2

    def masking(cosine):
        fit = [a / (1 + b * x**c) + d * x + e for x in (cosine, 0.5, 1 - cosine)]
        return np.exp(np.where(cosine < 0.5, fit[0], 2 * fit[1] - fit[2]))

    spread = (2 + 1 / alpha) * (1 - unit(light + eye)[..., 1] ** 2) ** (0.5 / alpha) / (2 * np.pi)
    return spread / ((1 + masking(eye[1]) + masking(light[..., 1])) * 4 * eye[1] * light[..., 1])


def hemisphere():
    """Directions, each standing for the same solid angle."""
    y, turn = np.meshgrid((np.arange(200) + 0.5) / 200, (np.arange(64) + 0.5) * np.pi / 32)
    return np.stack([np.sqrt(1 - y * y) * np.cos(turn), y, np.sqrt(1 - y * y) * np.sin(turn)], axis=-1)


@pytest.fixture
def floor(overhead, write):
    def floor(keys, *, lamp=True, color=0.5, **factors):
        source = write("a.toml", f'kind = "material"\n{keys}')
        app = overhead(size=32, material=Material(source=str(source), base_color=(color,) * 3, **factors))
        if lamp:
            app.world.spawn(Transform(position=LAMP), PointLight(intensity=10, range=1000))
        app.light = unit(LAMP - app.ground)
        app.lux = 10 / ((LAMP - app.ground) ** 2).sum(axis=-1)
        return app

    return floor


def test_rough_white_metal_returns_all_of_the_direct_light(overhead, hdr):
    app = overhead(size=8, material=Material(base_color=(1, 1, 1), metallic=1, roughness=1))
    sun = app.world.spawn(Transform(), DirectionalLight(intensity=1))
    sines, weights = np.polynomial.legendre.leggauss(6)
    total = 0
    for sine, weight in zip(sines / 2 + 0.5, weights, strict=True):
        sun[Transform].rotation = (-np.degrees(np.arcsin(sine)), 0, 0)
        total += np.pi * weight * hdr(app).mean()
    assert total == pytest.approx(1, abs=0.03)


def test_specular_and_ior_set_what_a_non_metal_reflects(floor, hdr):
    app = floor("ior = 2\nspecular = 0.5\nspecular_color = [1, 0.5, 0]", roughness=0.3)
    f0 = (1 / 3) ** 2 * np.array([1, 0.5, 0])
    fresnel = 0.5 * (f0 + (1 - f0) * (1 - unit(app.light + UP)[..., 1:2]) ** 5)
    brdf = (1 - fresnel.max(axis=-1, keepdims=True)) * 0.5 / np.pi + fresnel * ggx(app.light, 0.09)[..., None]
    assert hdr(app) == pytest.approx(brdf * (app.lux * app.light[..., 1])[..., None], rel=0.01)


def test_clear_coat_adds_its_own_highlight_and_dims_the_rest(floor, hdr):
    app = floor("clearcoat = 0.8\nclearcoat_roughness = 0.3", roughness=1, emissive=(1, 1, 1))
    share, coat = 0.8 * 0.04, ggx(app.light, 0.09) * app.light[..., 1]
    expected = (1 + reflected(app.light) * app.lux) * (1 - share) + share * coat * app.lux
    assert hdr(app)[..., 0] == pytest.approx(expected, rel=0.005)


@pytest.mark.parametrize("turned", [False, True])
def test_anisotropy_stretches_the_highlight_along_its_direction(floor, hdr, turned):
    app = floor(f"anisotropy = 0.6\nanisotropy_rotation = {90 * turned}", color=1, metallic=1, roughness=0.3)
    alphas = (0.09 + 0.91 * 0.36, 0.09)[:: -1 if turned else 1]
    gain = 1 / (ggx(hemisphere(), *alphas) * hemisphere()[..., 1]).mean() / (2 * np.pi)
    assert hdr(app)[..., 0] == pytest.approx(gain * ggx(app.light, *alphas) * app.light[..., 1] * app.lux, rel=0.04)


def test_sheen_follows_its_lobe_and_its_integral(floor, hdr):
    app = floor("sheen_color = [1, 0.5, 0]\nsheen_roughness = 0.7\nspecular = 0", color=0)
    lit = hdr(app)
    assert lit[..., 1] == pytest.approx(0.5 * charlie(app.light, 0.7) * app.light[..., 1] * app.lux, rel=0.01, abs=1e-5)
    app.world.spawn(Environment(ambient=(1, 1, 1)))
    albedo = 2 * np.pi * (charlie(hemisphere(), 0.7) * hemisphere()[..., 1]).mean()
    assert (hdr(app) - lit)[..., 0] == pytest.approx(albedo, abs=0.01)


def test_white_surface_under_every_layer_vanishes_in_even_light(floor, hdr):
    keys = "clearcoat = 1\nsheen_color = [1, 1, 1]\nsheen_roughness = 1\nior = 1.8\nanisotropy = 0.7"
    app = floor(keys, lamp=False, color=1, metallic=0.5)
    app.world.spawn(Environment(ambient=(1, 1, 1)))
    app.world.entity("floor")[Transform].rotation = (0, 0, 10)
    assert hdr(app) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("nanometres", [106, 212, 300])
def test_film_reflects_as_airys_formula_says(floor, hdr, nanometres):
    app = floor(f"iridescence = 1\niridescence_thickness = {nanometres}", lamp=False, color=0, roughness=0)
    app.world.spawn(Environment(ambient=(1, 1, 1)))
    top, bottom = (1 - 1.3) / 2.3, (1.3 - 1.5) / 2.8
    phase = np.exp(4j * np.pi * 1.3 * nanometres / np.array([612, 545, 455]))  # sRGB's primaries, roughly
    airy = np.abs((top + bottom * phase) / (1 + top * bottom * phase)) ** 2
    assert hdr(app)[16, 16] == pytest.approx(airy, abs=0.007)  # the eye sees bands, not three wavelengths


def test_surface_function_changes_an_extensions_member(floor, hdr, write):
    write(
        "a.wgsl",
        SURFACE + "{ var r = s; r.clearcoat = f32(in.position.x > 0); return r; }",
    )
    app = floor('shader = "a.wgsl"\nclearcoat = 0', lamp=False, color=0, emissive=(1, 1, 1))
    assert hdr(app)[..., 0] == pytest.approx(1 - 0.04 * (app.ground[..., 0] > 0), abs=0.002)


def test_older_shader_keeps_its_own_specular_texture_and_its_constructor(floor, hdr, write, tmp_path):
    (tmp_path / "a.png").write_bytes(png(np.uint8([[[255, 0, 255]]])))
    texel = "textureSample(specular_texture, specular_sampler, in.uv).rgb"
    write(
        "a.wgsl",
        SURFACE + f"{{ return Surface(s.base_color, s.normal, {texel}, 0, 1, 1); }}",
    )
    assert hdr(floor('shader = "a.wgsl"\ntextures.specular = "a.png"', lamp=False))[0, 0].tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    ("keys", "missing"),
    [
        ("clearcoat_roughness = 0.5", "clearcoat"),
        ("thickness = 1", "transmission"),
        ('textures.sheen_roughness = "a.png"', "sheen_color"),
    ],
)
def test_key_without_the_one_that_gives_it_effect_is_an_error(write, tmp_path, keys, missing):
    (tmp_path / "a.png").write_bytes(png(np.uint8([[[0, 0, 0]]])))
    fault = only_fault(write("a.toml", f'kind = "material"\n{keys}'))
    assert fault.location.line == 2 and f"`{missing}`" in fault.message


def test_extension_at_its_defaults_leaves_the_material_plain(tmp_path):
    names = ["transmission", "volume", "ior", "specular", "clearcoat", "sheen", "anisotropy", "iridescence"]
    idle = {f"KHR_materials_{name}": {} for name in names} | {"KHR_materials_volume": {"thicknessFactor": 1}}
    looks = [
        load(square(tmp_path / f"{len(each)}.gltf", extensions=each)).nodes[0].primitives[0].look for each in ({}, idle)
    ]
    assert looks[0] == looks[1]


def crowd(app):
    """Gives the lighting pass more textures than leave room for nine."""
    app.settings["render.contact_shadows"] = True
    app.world.spawn(Environment(map="sky"))
    app.world.spawn(Transform(rotation=(-60, 20, 0)), DirectionalLight(shadows=True, angle=2))
    app.world.spawn(Transform(position=(0, 3, 3), look_at=(0, 0, 0)), SpotLight(intensity=9, shadows=True))
    app.world.spawn(Transform(position=(3, 0, 3)), Decal())


@pytest.mark.parametrize("transmission", [0, pytest.param(0.8, marks=pytest.mark.slow)])
def test_model_with_every_texture_equals_one_with_their_numbers(facing, hdr, tmp_path, transmission):
    def model(name, textured):
        gltf = Gltf()

        def both(key, factor, channels, *, suffix="Factor", srgb=False):
            if not textured:
                return {key + suffix: (np.array(factor) * (0.1329 if srgb else 0.4)).tolist()}
            size = 2 ** (len(gltf.json.get("images", [])) % 4)
            pixels = np.full((size, 2 * size, 4), 255, np.uint8)
            pixels[..., channels], pixels[0, 0, 0] = 102, 102 if 0 in channels else 254
            (tmp_path / f"{key}.png").write_bytes(png(pixels))
            return {key + suffix: factor, f"{key}Texture": gltf.texture(f"{key}.png")}

        rgb = {"channels": [0, 1, 2], "srgb": True}
        film = {"iridescenceThicknessMaximum": 220}
        if textured:
            film = {"iridescenceThicknessTexture": both("film", 1, [1])["filmTexture"]}
        extensions = {
            "transmission": both("transmission", transmission, [0]),
            "volume": both("thickness", 1, [1]) | {"attenuationDistance": 1, "attenuationColor": [0.2, 0.5, 1]},
            "ior": {"ior": 1.6},
            "specular": both("specular", 1, [3]) | both("specularColor", [9, 5, 1], **rgb),
            "clearcoat": both("clearcoat", 1, [0]) | both("clearcoatRoughness", 1, [1]),
            "sheen": both("sheenColor", [1, 1, 0], **rgb) | both("sheenRoughness", 1, [3]),
            "iridescence": both("iridescence", 1, [0]) | film,
        }
        extensions = {f"KHR_materials_{key}": value for key, value in extensions.items()}
        material = gltf.material(
            extensions=extensions, pbr={"roughnessFactor": 0.4}, **both("emissive", [1, 0, 0], **rgb)
        )
        gltf.add("nodes", mesh=gltf.mesh(material=material))
        return str(gltf.write(tmp_path / name))

    app = facing(width=32, height=32)
    crowd(app)
    it = app.world.spawn(Transform(scale=3, rotation=(-30, 0, 0)), Model(source=model("a.gltf", False)))
    plain = hdr(app)
    it[Model].source = model("b.gltf", True)
    assert hdr(app) == pytest.approx(plain, rel=0.01, abs=0.002)


@pytest.mark.parametrize("own", [9, 10])
def test_shader_may_have_nine_textures_of_its_own_whatever_the_lighting(floor, hdr, write, tmp_path, own):
    (tmp_path / "a.png").write_bytes(png(np.uint8([[[255, 0, 0]]])))
    total = " + ".join(f"textureSample(t{n}_texture, t{n}_sampler, in.uv).rgb" for n in range(own))
    write("a.wgsl", SURFACE + f"{{ var r = s; r.emissive = {total}; return r; }}")
    keys = 'shader = "a.wgsl"\n' + "".join(f'textures.t{n} = "a.png"\n' for n in range(own))
    if own > 9:
        assert "at most 9" in only_fault(write("a.toml", f'kind = "material"\n{keys}')).message
        return
    crowd(app := floor(keys, lamp=False))
    red, green, _ = hdr(app).transpose(2, 0, 1)
    assert red - green == pytest.approx(9, abs=0.2) and green.min() > 0.1
