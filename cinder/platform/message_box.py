"""Shows a player a message, with no game running."""

import ctypes
import textwrap

from cinder.platform.pads import sdl2

_COLUMNS, _MARGIN, _FONT_SIZE = 80, 24, 15
_DISMISSING = (sdl2.SDLK_RETURN, sdl2.SDLK_KP_ENTER, sdl2.SDLK_ESCAPE)  # the player may be holding another


def show_message(title: str, text: str, *, is_error: bool = True) -> None:
    """Returns once it is dismissed, or at once where there is no display."""
    kind = sdl2.SDL_MESSAGEBOX_ERROR if is_error else sdl2.SDL_MESSAGEBOX_INFORMATION
    text = "\n".join(part for line in text.splitlines() for part in textwrap.wrap(line, _COLUMNS) or [""])
    if sdl2.SDL_ShowSimpleMessageBox(kind, title.encode(errors="replace"), text.encode(errors="replace"), None):
        _show_in_window(title, f"{text}\n\nPress Enter to close this.")


def _show_in_window(title: str, text: str) -> None:
    """On Linux, SDL's box needs zenity or X11's old fonts, and many systems have neither."""
    from PIL import Image, ImageDraw, ImageFont

    sdl2.SDL_SetHint(b"SDL_FRAMEBUFFER_ACCELERATION", b"0")  # the GPU may be what failed
    if sdl2.SDL_Init(sdl2.SDL_INIT_VIDEO) or sdl2.SDL_GetCurrentVideoDriver() == b"offscreen":
        return
    font = ImageFont.load_default(_FONT_SIZE)
    _, _, right, bottom = ImageDraw.Draw(Image.new("L", (1, 1))).multiline_textbbox((_MARGIN, _MARGIN), text, font)
    picture = Image.new("RGBA", size := (int(right) + _MARGIN, int(bottom) + _MARGIN), "#f4f4f4")
    ImageDraw.Draw(picture).multiline_text((_MARGIN, _MARGIN), text, "#202020", font)
    pixels, middle, event = picture.tobytes(), sdl2.SDL_WINDOWPOS_CENTERED, sdl2.SDL_Event()
    source = sdl2.SDL_CreateRGBSurfaceWithFormatFrom(pixels, *size, 32, 4 * size[0], sdl2.SDL_PIXELFORMAT_RGBA32)
    window = sdl2.SDL_CreateWindow(title.encode(errors="replace"), middle, middle, *size, 0)
    while window and event.type != sdl2.SDL_QUIT and (surface := sdl2.SDL_GetWindowSurface(window)):
        sdl2.SDL_BlitSurface(source, None, surface, None)
        sdl2.SDL_UpdateWindowSurface(window)
        sdl2.SDL_WaitEvent(ctypes.byref(event))
        if event.type == sdl2.SDL_KEYDOWN and event.key.keysym.sym in _DISMISSING:
            break
    sdl2.SDL_Quit()
