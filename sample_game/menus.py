"""What the buttons of content/ui.toml do, where setting a value is not enough."""

from cinder import CinderError, Context, OrbitCamera, UiEvent
from sample_game.components import Player
from sample_game.rules import notify

SLOT = "journey"


def open_game(ctx: Context) -> None:
    set_volumes(ctx)
    ctx.audio.play_music("assets/sounds/music.ogg", fade=2)
    ctx.ui.values["has_save"] = SLOT in ctx.saves


def set_volumes(ctx: Context) -> None:
    for bus in ("master", "music", "sfx"):
        ctx.audio.bus(bus).volume = ctx.settings[f"volume.{bus}"] ** 2  # squared, a slider sounds even


def tune_camera(ctx: Context, orbit: OrbitCamera) -> None:
    sensitivity = ctx.settings["sensitivity"]
    orbit.sensitivity[:] = sensitivity, -sensitivity if ctx.settings["invert"] else sensitivity


def obey_menus(ctx: Context) -> None:
    for event in ctx.events.read(UiEvent):
        ctx.audio.play("assets/sounds/click.wav", volume=0.3 if event.kind == "focus" else 0.7)
        if event.kind == "change":
            set_volumes(ctx)
        elif event.kind == "press":
            press(ctx, event.action)


def press(ctx: Context, action: str) -> None:
    match action:
        case "begin":
            ctx.scenes.load("opening.toml")
        case "hall":
            ctx.scenes.load("hall.toml")
        case "title":
            ctx.scenes.load("title.toml")
        case "save":
            ctx.state = "playing"  # a save holds the state, and should not open in a menu
            ctx.saves.write(SLOT)
            ctx.ui.values["has_save"] = True
            notify(ctx, ctx.translate("Saved"), 2)
        case "load":
            load(ctx)
        case "reset_controls":
            ctx.input.reset_bindings()
            ctx.input.save_bindings()
        case "quit":
            ctx.quit()


def load(ctx: Context) -> None:
    try:
        ctx.saves.load(SLOT)
    except CinderError as error:  # a damaged save changes nothing, so the game can go on
        ctx.log.warning(str(error))
        notify(ctx, ctx.translate("The saved game cannot be read"))


def celebrate(ctx: Context) -> None:
    ctx.animation.set(ctx.world.single(Player), cheering=True)
    ctx.world.single(OrbitCamera)[OrbitCamera].spin = 12
