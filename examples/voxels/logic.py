"""Digging, building and saving. The blocks live in components, so a saved game holds them with no code of ours."""

import math

import island
import numpy as np

from cinder import (
    Appearance,
    CharacterController,
    Collider,
    Component,
    Context,
    Mesh,
    Record,
    Resource,
    Transform,
    UiEvent,
    fields,
)

SAVE = "island"


class Block(Record):
    """A row of blocks.toml."""

    top = fields.Color()
    side = fields.Color()


class Chunk(Component):
    """A column of the island, which has one mesh. An edit builds only the meshes near it again."""

    number = fields.Int(min=0)
    blocks = fields.Array(fields.Int(), math.prod(island.CHUNK))


class Meshed(Component, derived=True):
    """The chunk's mesh is up to date. A save holds no meshes and no derived components, so loading builds them all."""


class Builder(Component):
    block = fields.Int(island.BRICK, min=1, doc="What it builds with.")
    reach = fields.Float(6.0, min=0, doc="Metres.")


class Star(Component):
    """Spins until the player comes near."""


class Progress(Resource):
    stars = fields.Int()


def read_island(ctx: Context) -> tuple[np.ndarray, np.ndarray]:
    """The chunks' ids in the order of their numbers, and a copy of all their blocks as one array."""
    ids = ctx.world.query("Chunk").entities
    ids = ids[ctx.world.gather(ids, Chunk.number).argsort()]
    return ids, island.join(ctx.world.gather(ids, Chunk.blocks))


def create_island(ctx: Context, chunk: Chunk) -> None:
    blocks = island.generate(ring_at=ctx.world.entity("buried_star")[Transform].position)
    chunk.blocks = island.split(blocks)[chunk.number]


def build_meshes(ctx: Context, chunk: Chunk) -> None:
    (_, blocks), kinds = read_island(ctx), ctx.table("blocks.toml").columns
    names = [
        ctx.assets.add_mesh(
            f"chunk{number}", **island.triangles(island.surround(blocks, number), kinds.top, kinds.side)
        )
        for number in chunk.number
    ]
    ctx.commands.add(ctx.entities, Mesh(source=names), Collider(shape="mesh"), Meshed())


def set_block(ctx: Context, cell: np.ndarray, block: int) -> bool:
    """Returns whether the cell is within the island's bounds."""
    if (cell < 0).any() or (cell >= island.SIZE).any():
        return False
    ids, blocks = read_island(ctx)
    blocks[tuple(cell)] = block
    ctx.world.scatter(ids, Chunk.blocks, island.split(blocks))
    from_corner = cell - ctx.world.gather(ids, Transform.position)
    ctx.commands.remove(ids[((from_corner >= -1) & (from_corner <= island.CHUNK)).all(axis=1)], Meshed)
    return True


def dig_and_build(ctx: Context) -> None:
    player, cursor, eye = ctx.world.single(Builder), ctx.world.entity("cursor"), ctx.world.entity("camera")[Transform]
    builder = player[Builder]
    step = ctx.input.just_pressed("next") - ctx.input.just_pressed("previous")
    builder.block = (builder.block - 1 + step) % len(ctx.table("blocks.toml")) + 1

    hit = ctx.physics.raycast(eye.position, eye.forward, builder.reach, ignore=player)
    cursor[Appearance].visible = hit is not None and Chunk in hit.entity
    if hit is None:
        return
    behind, in_front = (np.floor(hit.point + side * hit.normal / 2).astype(int) for side in (-1, 1))
    cursor[Transform].position = behind + 0.5
    ctx.world.jump(cursor)
    if ctx.input.just_pressed("dig") and set_block(ctx, behind, island.AIR):
        ctx.audio.play("art/dig.wav", pitch_variation=0.15)
    elif ctx.input.just_pressed("build"):
        is_free = player not in ctx.physics.overlap("box", in_front + 0.5, size=0.95)
        if is_free and set_block(ctx, in_front, builder.block):
            ctx.audio.play("art/build.wav", pitch_variation=0.15)


def walk(ctx: Context, body: CharacterController) -> None:
    right = ctx.world.entity("camera")[Transform].right
    across, ahead = ctx.input.value("move")
    body.move = 5 * (across * right + ahead * np.cross((0, 1, 0), right))
    body.jump = 8 * (body.grounded & ctx.input.pressed("jump"))


def collect(ctx: Context, transform: Transform) -> None:
    transform.rotate((0, 1, 0), 90 * ctx.dt)
    chest = ctx.world.entity("player")[Transform].to_world((0, 0.9, 0))
    if len(near := ctx.entities[np.linalg.norm(transform.position - chest, axis=1) < 1.3]):
        progress = ctx.world.resource(Progress)
        progress.stars += len(near)
        ctx.commands.despawn(near)
        ctx.audio.play("art/star.wav")
        if len(near) == len(ctx.entities):
            ctx.state = "won"


def menu(ctx: Context) -> None:
    buttons = {event.name for event in ctx.events.read(UiEvent) if event.kind == "press"}
    if "save" in buttons or ctx.input.just_pressed("save"):
        ctx.state = "playing"
        ctx.saves.write(SAVE)
        show_note(ctx, "Saved")
    elif "load" in buttons or ctx.input.just_pressed("load"):
        if SAVE in ctx.saves:
            ctx.saves.load(SAVE)
        else:
            show_note(ctx, "Nothing has been saved yet")
    elif "quit" in buttons:
        ctx.quit()


def show_note(ctx: Context, text: str) -> None:
    ctx.ui.values["note"], ctx.ui.values["noted_at"] = text, ctx.time
