"""Formats beyond the web's, 16 bits, orientation, and alpha in mips."""

import io
import struct
import zlib

import numpy as np
import PIL.Image
import pytest

from cinder import AssetError
from cinder.assets.image import Image
from cinder.assets.image_files import decode_image
from cinder.assets.texture import COLOR, DATA, NORMALS, SOLID, prepared, use_of
from tests.assets.files import ktx2, load
from tests.gltf_builder import square

PIXELS = np.random.default_rng(0).integers(0, 256, (4, 8, 4), np.uint8)


def saved(pixels, format, **options):
    PIL.Image.fromarray(pixels).save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def png16(words, kind, key=b""):
    def chunk(name, data):
        return struct.pack(">I4s", len(data), name) + data + struct.pack(">I", zlib.crc32(name + data))

    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in words)
    head = chunk(b"IHDR", struct.pack(">IIBB3x", words.shape[1], len(words), 16, kind)) + chunk(b"tRNS", key) * bool(
        key
    )
    return b"\x89PNG\r\n\x1a\n" + head + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


@pytest.mark.parametrize(
    ("format", "channels", "options"),
    [
        ("TGA", 4, {}),
        ("TGA", 3, {"compression": "tga_rle"}),
        ("BMP", 3, {}),
        ("TIFF", 4, {"compression": "tiff_lzw"}),
        ("GIF", 3, {}),
        ("DDS", 4, {}),
    ],
)
def test_format_gives_its_pixels(format, channels, options):
    data = saved(PIXELS[..., :channels].copy(), format, **options)
    assert (decode_image("a", data).pixels[..., :channels] == PIXELS[..., :channels]).all()
    with pytest.raises(AssetError, match=r"a\.tga"):
        decode_image("a.tga", data[: len(data) // 2])


def test_tga_whose_fourth_byte_is_only_padding_is_opaque():
    assert (decode_image("a.tga", saved(PIXELS * np.uint8([1, 1, 1, 0]), "TGA")).pixels[..., 3] == 255).all()


def test_svg_is_drawn_with_its_words_and_fetches_nothing():
    text = (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 16"><rect width="16" height="16" fill="red"/>%s</svg>'
    )
    pixels = decode_image(
        "a.svg", (text % '<text x="18" y="14" font-family="Arial">é</text>').encode("utf-8-sig")
    ).pixels
    assert pixels.shape == (256, 512, 4) and (pixels[:, :256] == (255, 0, 0, 255)).all()
    assert 0.05 < (pixels[:, 256:, 3] > 128).mean() < 0.5
    for wrong, words in (
        (text % '<image href="b.png"/>', "embed"),
        (text.replace("viewBox", 'width="9e9" viewBox'), "limit"),
    ):
        with pytest.raises(AssetError, match=words):
            decode_image("a.svg", wrong.encode())


@pytest.mark.parametrize(
    ("format", "block", "color"),
    [
        (148, bytes([0xFF, 0x88, 0, 0, 0, 0, 0, 0]), (255, 138, 2, 255)),  # both halves one colour, plus 2
        (
            166,
            struct.pack("<2I4H", 0xFFFFFDFC, 0xFFFFFFFF, 0xFFFF, 0x8080, 0, 0x4040),
            (255, 128, 0, 64),
        ),  # a void extent
    ],
)
def test_etc2_and_astc_blocks_have_the_colours_that_their_specifications_give(format, block, color):
    image = decode_image("a", ktx2(format, (7, 3), [np.frombuffer(block * count, np.uint8) for count in (2, 1)]))
    assert [level.shape[1:3] for level in image.levels] == [(3, 7), (1, 3)] and (image.pixels == color).all()


@pytest.mark.parametrize(("kind", "channels"), [(0, 1), (4, 2), (2, 3), (6, 4)])
def test_sixteen_bits_are_kept_for_data(kind, channels):
    words = np.arange(1000, 1008 + 8 * (channels - 1)).reshape(1, 8, channels)
    image = decode_image("a", png16(words, kind))
    assert prepared(image, DATA).pixels[0, :, 0] == pytest.approx(words[0, :, 0] / 65535, rel=5e-4)
    assert prepared(image, COLOR).pixels[0, :, 0].tolist() == [3] * 6 + [int(each) >> 8 for each in words[0, 6:, 0]]


def test_sixteen_bit_key_is_clear():
    assert decode_image("a", png16(np.array([[300, 301]]), 0, struct.pack(">H", 300))).pixels[0, :, 3].tolist() == [
        0,
        255,
    ]


@pytest.mark.parametrize(("format", "data"), [(17, bytes(32)), (142, bytes(16))], ids=["RG8", "BC5"])
def test_signed_normal_map_of_zeros_is_flat(format, data):
    image = prepared(decode_image("a", ktx2(format, (4, 4), [np.frombuffer(data, np.uint8)])), NORMALS)
    assert image.pixels[..., :2] == pytest.approx(np.full((4, 4, 2), 0.5), abs=0.005)


@pytest.mark.parametrize(("format", "alpha"), [(131, 255), (133, 0)])
def test_black_in_bc1_is_clear_only_in_the_format_with_alpha(format, alpha):
    assert (decode_image("a", ktx2(format, (4, 4), [np.uint8([0] * 4 + [255] * 4)])).pixels == (0, 0, 0, alpha)).all()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_photograph_is_upright_except_on_a_model(write, tmp_path, orientation):
    from PIL.ImageOps import exif_transpose

    (exif := PIL.Image.Exif())[0x0112] = orientation
    path = write("a.jpg", saved(PIXELS[..., :3].copy(), "JPEG", exif=exif))
    with PIL.Image.open(path) as stored:
        assert (decode_image("a", path.read_bytes()).pixels[..., :3] == np.asarray(exif_transpose(stored))).all()
        look = load(square(tmp_path / "a.gltf", texture="a.jpg")).nodes[0].primitives[0].look
        assert (look.textures[0][1].image.pixels[..., :3] == np.asarray(stored)).all()


def test_colours_under_clear_texels_reach_no_mip_unless_alpha_does_not_count():
    pixels = np.random.default_rng(0).integers(0, 99, (16, 16, 4), np.uint8) * np.uint8([1, 1, 1, 0])
    pixels[::2, ::2] = 255
    assert all((level[..., :3] >= 254).all() for level in prepared(Image.of("", pixels), COLOR).levels)
    assert (prepared(Image.of("", pixels), SOLID).pixels == pixels).all()


@pytest.mark.parametrize("cutoff", [0.3, 0.5, 0.8])
def test_mask_covers_as_much_in_each_mip(cutoff):
    pixels = np.full((256, 256, 4), 255, np.uint8)
    pixels[..., 3] = np.random.default_rng(0).random((256, 256)) ** 3 * 255
    levels = prepared(Image.of("", pixels), use_of("base_color", True, "mask", cutoff)).levels[:4]
    assert [(each[..., 3] >= 255 * cutoff).mean() for each in levels] == pytest.approx(
        [1 - cutoff ** (1 / 3)] * 4, abs=0.03
    )
