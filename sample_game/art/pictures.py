"""The dusk sky, and icons drawn from the models themselves."""

import io
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from sample_game.art.palette import Array, Glow, linear, mix
from sample_game.art.shapes import Random, Shape

SKY_HEIGHT = 1024
HEADROOM = 2  # the picture holds radiance divided by this, so `Environment.intensity` should be the same
ICON_SIZE = 128

_HEIGHTS = (-90, -25, -5, 0, 4, 10, 19, 34, 90)


@dataclass(frozen=True)
class Hour:
    """Each pair is what is seen away from the sun or moon, and then towards it."""

    bearing: float  # of the sun or moon, in degrees to the right of -Z
    height: float
    disc: str
    halo: str
    stars: float
    gradients: tuple[str, str]  # a colour for each of `_HEIGHTS`
    lit_clouds: tuple[str, str]
    shaded_clouds: tuple[str, str]
    mountains: tuple[str, str]


DUSK = Hour(
    bearing=-35,
    height=9,
    disc="fff2cc",
    halo="ffa850",
    stars=1,
    gradients=(
        "3a3a66 484a7c 6c6896 9c83a8 a881a4 7d6fa3 565c96 38457e 222c5c",
        "3a3a66 55507f b9808a ffb877 fba56e d9837c 8e6a96 4a5088 222c5c",
    ),
    lit_clouds=("c898bc", "ffcc94"),
    shaded_clouds=("5d5c92", "a06c8c"),
    mountains=("3c4274", "6a4c7c"),
)
NIGHT = Hour(
    bearing=30,
    height=17,
    disc="d8ecff",
    halo="4c80a8",
    stars=3,
    gradients=(
        "1c2444 283058 4c4878 94648c 785888 484878 2c3868 202c58 141c40",
        "1c2444 243860 386084 5898b0 4880a4 346090 284878 203464 141c40",
    ),
    lit_clouds=("806c9c", "88b8d8"),
    shaded_clouds=("303864", "305080"),
    mountains=("202850", "1c3458"),
)


def _between(pair: tuple[str, str], share: Array) -> Array:
    return mix(linear(pair[0]), linear(pair[1]), share)


def encode_png(picture: Image.Image) -> bytes:
    picture.save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def _bytes(radiance: Array) -> Array:
    """As sRGB."""
    shares = radiance.clip(0, 1)
    return np.asarray(np.round(255 * np.where(shares < 0.0031308, 12.92 * shares, 1.055 * shares ** (1 / 2.4) - 0.055)))


def _gradient(codes: str, height: Array) -> Array:
    """Through a colour for each of `_HEIGHTS`, blurred so that they leave no lines."""
    nearby = height + np.linspace(-2.5, 2.5, 9)
    channels = np.array([linear(code) for code in codes.split()]).T
    return np.stack([np.interp(nearby, _HEIGHTS, channel).mean(axis=1, keepdims=True) for channel in channels], axis=-1)


def _ridge(random: Random, bearing: Array, peaks: int) -> Array:
    """A line of straight slopes from 0 to 1, which meets itself round the horizon."""
    corners = (np.arange(peaks) + random.uniform(0, 0.8, peaks)) * 360 / peaks
    return np.asarray(np.interp(bearing, corners, random.rand(peaks), period=360))


def _streaks(random: Random, hour: Hour, radiance: Array, bearing: Array, height: Array, warmth: Array) -> None:
    """Paints long, flat clouds, lit from underneath."""
    lit, shaded = _between(hour.lit_clouds, warmth), _between(hour.shaded_clouds, warmth)
    for index in range(46):
        level, length = random.uniform(6, 30), random.uniform(10, 28)
        rows = np.abs(height[:, 0] - level) < 4
        body = np.maximum(1 - np.abs((bearing - 137.5 * index + 180) % 360 - 180) / length, 0)
        thickness = body * (0.5 + _ridge(random, bearing, 110)) * (0.7 + level / 18)
        rise = height[rows] - level
        cover = np.clip(5 * np.minimum(thickness - rise, rise + 0.25 * thickness), 0, 1)[..., None]
        color = mix(lit, shaded, (rise / (thickness + 0.1) + level / 50)[..., None])
        radiance[rows] = mix(radiance[rows], color, cover * (0.8 - level / 70))


def sky(random: Random, hour: Hour) -> Image.Image:
    """Equirectangular, with -Z in the middle."""
    bearing = (np.arange(2 * SKY_HEIGHT) + 0.5) * 180 / SKY_HEIGHT - 180
    height = 90 - (np.arange(SKY_HEIGHT)[:, None] + 0.5) * 180 / SKY_HEIGHT
    aside = (bearing - hour.bearing + 180) % 360 - 180
    warmth = np.exp(-((aside / 70) ** 2))[:, None]
    radiance = mix(_gradient(hour.gradients[0], height), _gradient(hour.gradients[1], height), warmth)
    from_sun = np.hypot(aside * np.cos(np.radians(hour.height)), height - hour.height)[..., None]
    radiance += linear(hour.halo) * (0.9 * np.exp(-from_sun / 6))
    radiance = mix(radiance, HEADROOM * linear(hour.disc), 6 * (2.2 - from_sun))
    rows, columns = random.randint(SKY_HEIGHT // 7, SKY_HEIGHT * 2 // 5, 700), random.randint(0, len(bearing), 700)
    radiance[rows, columns] += hour.stars * random.rand(700, 1) ** 4 * (1 - 0.8 * warmth[columns]) * height[rows] / 70
    _streaks(random, hour, radiance, bearing, height, warmth)
    band = np.abs(height[:, 0] + 2) < 12
    haze, low = radiance[band], height[band]
    for tallest, peaks, darkness in [(7, 50, 0.3), (4.5, 64, 0.55), (2, 44, 0.75)]:
        crest = tallest - 5.5 * _ridge(random, bearing, peaks) + 0.7 * _ridge(random, bearing, 5 * peaks)
        stone = mix(haze, _between(hour.mountains, warmth), darkness * np.clip(1 + low / 12, 0, 1)[..., None])
        radiance[band] = mix(radiance[band], stone, 5 * (crest - low)[..., None])
    return Image.fromarray(_bytes(radiance / HEADROOM).astype(np.uint8))


def icon(model: Shape, framed_like: Shape | None = None) -> Image.Image:
    """Paints its faces from back to front at four times the size, inside a dark outline."""
    shape, frame = (each.turned(y=20).turned(x=14) for each in (model, framed_like or model))
    flat, extent = (each.points[..., :2] * (1, -1) for each in (shape, frame))
    size, low, high = 4 * ICON_SIZE, extent.min(axis=(0, 1)), extent.max(axis=(0, 1))
    flat = size * (0.5 + 0.88 * (flat - (low + high) / 2) / (high - low).max())
    light = 0.9 + 0.7 * shape.normals @ np.array([[-0.7], [0.5], [0.4]])
    glows = np.array([linear(Glow[name].value[0]) for name in shape.glows])
    colors = _bytes((shape.colors.mean(axis=1) + glows) * light).astype(int)
    picture = Image.new("RGBA", (size, size))
    for face in np.argsort(shape.points[..., 2].mean(axis=1).round(6), kind="stable"):
        if shape.normals[face, 2] > 1e-6:
            ImageDraw.Draw(picture).polygon(flat[face].round(3).ravel().tolist(), tuple(colors[face].tolist()))
    picture = picture.reduce(4)
    outline = Image.new("RGBA", picture.size, "#1a1424")
    outline.putalpha(picture.getchannel("A").filter(ImageFilter.MaxFilter(7)))
    return Image.alpha_composite(outline, picture)
