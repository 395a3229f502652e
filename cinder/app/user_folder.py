"""Where a game keeps its player's settings, bindings and saves."""

import re
from pathlib import Path

import platformdirs


def user_folder_of(game: str) -> Path:
    folder = "-".join(re.findall(r"\w+", game.casefold()))[:60] or "game"
    return platformdirs.user_config_path("cinder", appauthor=False) / folder
