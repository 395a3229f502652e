"""Writes the assets."""

from pathlib import Path

from sample_game.art.catalog import assets

FOLDER = Path(__file__).parents[2] / "content" / "assets"

for name, data in assets():
    (FOLDER / name).parent.mkdir(parents=True, exist_ok=True)
    (FOLDER / name).write_bytes(data)
    print(f"{len(data) / 1000:7.1f} kB  {name}")
