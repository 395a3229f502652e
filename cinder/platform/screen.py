"""The size of the frame that a game is shown in, whether or not anything is drawn."""

from collections.abc import Callable

Size = tuple[int, int]


class Screen:
    def __init__(self, size: Size) -> None:
        self.headless_size = size
        self.window_size: Callable[[], Size] | None = None
        self.fixed_size: Size | None = None
        """In a run that is recorded or replayed, the frame has this size whatever the window's is."""

    @property
    def size(self) -> Size:
        return self.fixed_size or self.available_size

    @property
    def available_size(self) -> Size:
        """That of the window, or the one that a headless run was given."""
        return self.window_size() if self.window_size else self.headless_size
