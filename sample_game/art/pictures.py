"""The dusk sky, and icons drawn from the models themselves."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from sample_game.art.palette import Array, Glow, linear, mix
from sample_game.art.shapes import Random, Shape

SKY_HEIGHT = 1024
SUN_BEARING, SUN_HEIGHT = -35, 9  # degrees to the right of -Z, and above the horizon
HEADROOM = 2  # the picture holds radiance divided by this, so `Environment.intensity` should be the same
ICON_SIZE = 128

_HEIGHTS = (-90, -25, -5, 0, 4, 10, 19, 34, 90)
_SUNWARD = ("3a3a66", "55507f", "b9808a", "ffb877", "fba56e", "d9837c", "8e6a96", "4a5088", "222c5c")
_AWAY = ("3a3a66", "484a7c", "6c6896", "9c83a8", "a881a4", "7d6fa3", "565c96", "38457e", "222c5c")


def encode_png(picture: Image.Image) -> bytes:
    picture.save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def _bytes(radiance: Array) -> Array:
    """As sRGB."""
    shares = radiance.clip(0, 1)
    return np.asarray(np.round(255 * np.where(shares < 0.0031308, 12.92 * shares, 1.055 * shares ** (1 / 2.4) - 0.055)))


def _gradient(codes: tuple[str, ...], height: Array) -> Array:
    """Through a colour for each of `_HEIGHTS`, blurred so that they leave no lines."""
    nearby = height + np.linspace(-2.5, 2.5, 9)
    channels = np.array([linear(code) for code in codes]).T
    return np.stack([np.interp(nearby, _HEIGHTS, channel).mean(axis=1, keepdims=True) for channel in channels], axis=-1)


def _ridge(random: Random, bearing: Array, peaks: int) -> Array:
    """A line of straight slopes from 0 to 1, which meets itself round the horizon."""
    corners = (np.arange(peaks) + random.uniform(0, 0.8, peaks)) * 360 / peaks
    return np.asarray(np.interp(bearing, corners, random.rand(peaks), period=360))


def _streaks(random: Random, radiance: Array, bearing: Array, height: Array, warmth: Array) -> None:
    """Paints long, flat clouds, lit from underneath."""
    lit, shaded = (
        mix(linear("b88cb0"), 1.25 * linear("ffb884"), warmth),
        mix(linear("5d5c92"), linear("a06c8c"), warmth),
    )
    for index in range(46):
        level, length = random.uniform(6, 30), random.uniform(10, 28)
        rows = np.abs(height[:, 0] - level) < 4
        body = np.maximum(1 - np.abs((bearing - 137.5 * index + 180) % 360 - 180) / length, 0)
        thickness = body * (0.5 + _ridge(random, bearing, 110)) * (0.7 + level / 18)
        rise = height[rows] - level
        cover = np.clip(5 * np.minimum(thickness - rise, rise + 0.25 * thickness), 0, 1)[..., None]
        color = mix(lit, shaded, (rise / (thickness + 0.1) + level / 50)[..., None])
        radiance[rows] = mix(radiance[rows], color, cover * (0.8 - level / 70))


def sky(random: Random) -> Image.Image:
    """Equirectangular, with -Z in the middle."""
    bearing = (np.arange(2 * SKY_HEIGHT) + 0.5) * 180 / SKY_HEIGHT - 180
    height = 90 - (np.arange(SKY_HEIGHT)[:, None] + 0.5) * 180 / SKY_HEIGHT
    aside = (bearing - SUN_BEARING + 180) % 360 - 180
    warmth = np.exp(-((aside / 70) ** 2))[:, None]
    radiance = mix(_gradient(_AWAY, height), _gradient(_SUNWARD, height), warmth)
    from_sun = np.hypot(aside, height - SUN_HEIGHT)[..., None]
    radiance += linear("ffa850") * (0.9 * np.exp(-from_sun / 6))
    radiance = mix(radiance, HEADROOM * linear("ffe9b8"), 4 * (2.6 - from_sun))
    rows, columns = random.randint(SKY_HEIGHT // 7, SKY_HEIGHT * 2 // 5, 700), random.randint(0, len(bearing), 700)
    radiance[rows, columns] += random.rand(700, 1) ** 4 * (1 - warmth[columns]) * height[rows] / 70
    _streaks(random, radiance, bearing, height, warmth)
    band = np.abs(height[:, 0] + 2) < 12
    haze, low = radiance[band], height[band]
    for tallest, peaks, darkness in [(7, 50, 0.3), (4.5, 64, 0.55), (2, 44, 0.75)]:
        crest = tallest - 5.5 * _ridge(random, bearing, peaks) + 0.7 * _ridge(random, bearing, 5 * peaks)
        stone = mix(
            haze, mix(linear("3c4274"), linear("6a4c7c"), warmth), darkness * np.clip(1 + low / 12, 0, 1)[..., None]
        )
        radiance[band] = mix(radiance[band], stone, 5 * (crest - low)[..., None])
    return Image.fromarray(_bytes(radiance / HEADROOM).astype(np.uint8))


def icon(model: Shape) -> Image.Image:
    """Paints its faces from back to front at four times the size, inside a dark outline."""
    shape, size = model.turned(y=20).turned(x=14), 4 * ICON_SIZE
    flat = shape.points[..., :2] * (1, -1)
    low, high = flat.min(axis=(0, 1)), flat.max(axis=(0, 1))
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
