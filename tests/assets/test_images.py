import io
import struct
import sys

import numpy as np
import OpenEXR
import PIL.Image
import pytest
from hypothesis import given, strategies as st

from cinder import AssetError, Camera, DirectionalLight, Environment, Material, Mesh, Transform
from cinder.assets.image import Image
from cinder.assets.image_files import decode_image
from cinder.assets.ktx2_writer import encode_ktx2
from cinder.assets.texture import COLOR, DATA, NORMALS, prepared
from cinder.gfx.subsystem import Gpu
from tests.assets.files import ktx2, png, radiance
from tests.support import run

RED_BLOCK = np.frombuffer(struct.pack("<HHI", 0xF800, 0, 0), np.uint8)  # BC1: every texel is the first colour


def saved(picture, format, **options):
    picture.save(file := io.BytesIO(), format, **options)
    return decode_image("a", file.getvalue()).pixels


def test_sixteen_bit_png_is_scaled():
    assert saved(PIL.Image.fromarray(np.array([[0x8080]], np.uint16)), "PNG").tolist() == [[[128, 128, 128, 255]]]


def test_palette_png_keeps_its_transparency():
    picture = PIL.Image.new("P", (1, 1), 1)
    picture.putpalette([0, 0, 0, 10, 20, 30])
    assert saved(picture, "PNG", transparency=bytes([255, 40])).tolist() == [[[10, 20, 30, 40]]]


@pytest.mark.parametrize("format", ["JPEG", "WEBP"])
def test_lossy_formats_come_close(format):
    assert np.allclose(saved(PIL.Image.new("RGB", (8, 8), (200, 100, 50)), format), (200, 100, 50, 255), atol=3)


def test_radiance_is_mantissa_times_exponent():
    assert (decode_image("a", radiance()).pixels == (2, 1, 0.5, 1)).all()


def test_exr_keeps_values_above_one(tmp_path):
    pixels = np.array([[[8, 0.5, 0]], [[0, 0, 100]]], np.float32)
    OpenEXR.File({}, {"RGB": pixels}).write(str(tmp_path / "a.exr"))
    data = (tmp_path / "a.exr").read_bytes()
    assert decode_image("a", data).pixels[..., :3].tolist() == pixels.tolist()
    with pytest.raises(AssetError, match=r"a\.exr is damaged"):
        decode_image("a.exr", data[:-9])


@pytest.mark.parametrize(
    ("format", "texel", "expected"),
    [
        (9, np.uint8([7]), [7, 0, 0, 255]),
        (30, np.uint8([1, 2, 3]), [3, 2, 1, 255]),
        (50, np.uint8([1, 2, 3, 4]), [3, 2, 1, 4]),
        (38, np.int8([127, -127, 0, -128]), [1, -1, 0, -1]),
        (4, np.uint16([0xF800 | 21 << 5]), [255, 85, 0, 255]),
        (2, np.uint16([0xF051]), [255, 0, 85, 17]),
        (64, np.uint32([1 << 30 | 1023]), [255, 0, 0, 85]),
        (91, np.uint16([65535, 0, 257, 514]), [255, 0, 1, 2]),
        (83, np.float16([2, 3]), [2, 3, 0, 1]),
        (106, np.float32([0.5, 100, 1]), [0.5, 100, 1, 1]),
        (122, np.uint32([15 << 6 | 16 << 17 | 14 << 27]), [1, 2, 0.5, 1]),
        (123, np.uint32([17 << 27 | 256 | 128 << 9]), [2, 1, 0, 1]),
    ],
)
@pytest.mark.parametrize("scheme", [0, 2, 3])
def test_ktx2_texel_formats(format, texel, expected, scheme):
    assert decode_image("a", ktx2(format, (1, 1), [texel], scheme=scheme)).pixels.tolist() == [[expected]]


def test_ktx2_orientation_and_swizzle_are_applied():
    data = ktx2(9, (1, 2), [np.uint8([10, 20])], keys={"KTXorientation": "ru", "KTXswizzle": "rrr1"})
    assert decode_image("a", data).pixels[:, 0].tolist() == [[20, 20, 20, 255], [10, 10, 10, 255]]


def test_unread_ktx2_format_is_named():
    with pytest.raises(AssetError, match="HDR ASTC"):
        decode_image("a", ktx2(1000066000, (4, 4), [np.zeros(16, np.uint8)]))


def test_header_that_claims_gigabytes_is_refused():
    with pytest.raises(AssetError, match=r"big\.ktx2: the header claims"):
        decode_image("big.ktx2", ktx2(37, (16384, 16384), [np.zeros(16, np.uint8)], scheme=2))


def test_missing_codec_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "OpenEXR", None)
    with pytest.raises(AssetError, match=r"cinder-engine\[exr\]"):
        decode_image("a.exr", b"\x76\x2f\x31\x01")


@pytest.mark.parametrize(("use", "grey"), [(COLOR, 188), (DATA, 128)])
def test_mips_of_colours_are_means_in_linear_light(use, grey):
    image = prepared(decode_image("a", png([[[0, 0, 0, 255], [255] * 4]] * 2)), use)
    assert image.levels[1].ravel().tolist() == [grey, grey, grey, 255]


@pytest.mark.parametrize(("use", "grey"), [(COLOR, 255), (DATA, 128)])
def test_clear_texels_do_not_darken_the_mips_of_colours(use, grey):
    image = prepared(decode_image("a", png([[[0, 0, 0, 0], [255] * 4]] * 2)), use)
    assert image.levels[1].ravel().tolist() == [grey, grey, grey, 128]


def test_picture_past_the_portable_size_loses_its_top_level():
    assert prepared(Image.of("a", np.zeros((2, 16384, 3), np.uint8)), COLOR).size_at(0) == (8192, 1)


@given(st.integers(1, 12), st.integers(1, 12), st.sampled_from([COLOR, DATA, NORMALS]), st.booleans(), st.booleans())
def test_cooked_texture_reads_back_the_same(width, height, use, compress, floats):
    pixels = np.random.default_rng(width).integers(0, 256, (height, width, 4)).astype(float if floats else np.uint8)
    image = prepared(Image.of("a", pixels), use, compress=compress)
    again = decode_image("a", encode_ktx2(image))
    assert (again.format, again.srgb, len(again.levels)) == (
        *(image.format, use == COLOR and not floats),
        max(width, height).bit_length(),
    )
    assert all(np.array_equal(*pair) for pair in zip(image.levels, again.levels, strict=True))


@pytest.mark.parametrize(("use", "format", "channels"), [(COLOR, "bc7-rgba-unorm", 4), (NORMALS, "bc5-rg-unorm", 2)])
def test_compression_stays_close(use, format, channels):
    y, x = np.mgrid[:32, :64]
    pixels = np.dstack([2 * x, 2 * y, x + y, 255 - x]).astype(np.uint8)
    image = prepared(Image.of("a", pixels), use, compress=True)
    assert image.format == format
    assert np.abs(image.pixels.astype(int) - pixels)[..., :channels].max() <= 4


def test_corpus_variants_of_a_picture_agree(shared):
    images = {path.stem: decode_image(path.name, path.read_bytes()) for path in shared.glob("corpus/ktx2/*")}
    assert len(images) > 20 and all(prepared(image, COLOR).levels for image in images.values())
    for first, second, mean_error in [
        ("color_grid_zstd", "color_grid_uastc_zstd", 1),
        ("color_grid_zstd", "color_grid_basis", 4),
        ("cyan_rgba_reference_u", "cyan_rgb_reference_basis", 1),
        ("cyan_rgba_reference_u", "cyan_rgb_reference_uastc", 0),
        ("orient-down-metadata-u", "orient-up-metadata-u", 0),
    ]:
        assert np.abs(images[first].pixels.astype(int) - images[second].pixels).mean() <= mean_error, second


@pytest.fixture
def shown(start, write):
    """The radiance of a white plane with some fields of its Material."""
    app = start(width=8, height=8, pipeline="cinder:fast")
    app.world.spawn(Transform(position=(0, 1, 0), rotation=(-90, 0, 0)), Camera(fov=10))
    plane = app.world.spawn(Transform(), Mesh(shape="plane"))

    def shown(**fields):
        app.world.add(plane, Material(**{"base_color": (1, 1, 1), "unlit": True} | fields))
        return run(app).read_frame("hdr")[4, 4, :3]

    shown.app = app
    return shown


def test_blocks_draw_alike_whether_or_not_the_gpu_has_them(shown, write):
    for name, size in [("a", 4), ("b", 4), ("odd", 3)]:
        write(f"{name}.ktx2", ktx2(131, (size, size), [RED_BLOCK]))
    assert shown(texture="a.ktx2").tolist() == shown(texture="odd.ktx2").tolist() == [1, 0, 0]
    shown.app.get(Gpu).device.features.remove("texture-compression-bc")
    assert shown(texture="b.ktx2").tolist() == [1, 0, 0]


def test_shaders_see_arrays_cubes_and_volumes(shown, write):
    slices = np.array([[10 * n, 0, 0, 1] for n in range(1, 7)], np.float16)
    write("array.ktx2", ktx2(97, (1, 1), [slices], layers=6))
    write("cube.ktx2", ktx2(97, (1, 1), [slices], faces=6))
    write("volume.ktx2", ktx2(97, (1, 1), [slices], depth=6))
    textures = "\n".join(f'{name} = "{name}.ktx2"' for name in ("array", "cube", "volume"))
    write("a.toml", f'kind = "material"\nshader = "a.wgsl"\n[textures]\n{textures}')
    write(
        "a.wgsl",
        """
        fn surface(in: Fragment, standard: Surface) -> Surface {
            var result = standard;
            result.base_color.r = textureSample(array_texture, array_sampler, in.uv, 1).r;
            result.base_color.g = textureSample(cube_texture, cube_sampler, vec3f(0.0, 1.0, 0.0)).r;
            result.base_color.b = textureLoad(volume_texture, vec3i(0, 0, 4), 0).r;
            return result;
        }
        """,
    )
    assert shown(source="a.toml") == pytest.approx([20, 30, 50], rel=0.01)
    assert [shown(texture=f"{name}.ktx2")[0] for name in ("array", "cube", "volume")] == [10] * 3


def test_normal_map_of_two_channels_shades_like_one_of_three(shown, write):
    shown.app.world.spawn(Transform(rotation=(-40, 90, 0)), DirectionalLight())
    write("three.png", png([204, 128, 230]))  # (0.6, 0, 0.8)
    write("two.ktx2", ktx2(16, (1, 1), [np.uint8([204, 128])]))
    for name in ("three.png", "two.ktx2"):
        write(f"{name}.toml", f'kind = "material"\ntextures.normal = "{name}"')
    three, two, none = (shown(source=name, unlit=False) for name in ("three.png.toml", "two.ktx2.toml", ""))
    assert two == pytest.approx(three, rel=0.02) and two != pytest.approx(none, rel=0.05)


def test_exr_lights_the_world(start, write, tmp_path):
    OpenEXR.File({}, {"RGB": np.full((4, 8, 3), (3, 2, 1), np.float32)}).write(str(tmp_path / "sky.exr"))
    app = start(width=8, height=8, pipeline="cinder:fast")
    app.world.spawn(Environment(map="sky.exr"))
    assert run(app).read_frame("hdr")[4, 4, :3] == pytest.approx([3, 2, 1], rel=0.01)
