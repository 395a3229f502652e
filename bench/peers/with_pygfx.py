"""The cube field in pygfx, with an object for each cube or instanced by hand."""

import itertools
import math

import cube_field as common
import numpy as np
from cube_field import CubeField


def _srgb(color):
    return tuple(1.055 * part ** (1 / 2.4) - 0.055 for part in color)


def start(field: CubeField, instanced: bool = False):
    import pygfx as gfx
    from rendercanvas.offscreen import RenderCanvas

    canvas = RenderCanvas(size=common.SIZE, pixel_ratio=1)
    renderer = gfx.WgpuRenderer(canvas, pixel_ratio=1, ppaa="none")
    aspect = common.SIZE[0] / common.SIZE[1]
    # Its field of view is across the mean of the width and the height.
    fov = 2 * math.atan(math.tan(math.radians(common.FIELD_OF_VIEW) / 2) * (1 + aspect) / 2)
    camera = gfx.PerspectiveCamera(math.degrees(fov), aspect, depth_range=(0.1, 10 * field.width))
    camera.local.position = field.eye
    camera.look_at((0, 0, 0))
    sun = gfx.DirectionalLight(intensity=common.SUN, cast_shadow=True)
    sun.local.position = common.TOWARDS_SUN * field.width
    sun.shadow.camera.width = sun.shadow.camera.height = 1.5 * field.width
    box, places = gfx.box_geometry(), field.places
    ground = gfx.Mesh(box, gfx.MeshStandardMaterial(color=_srgb(common.GROUND), roughness=0.5))
    ground.local.position, ground.local.scale = (0, -0.5, 0), (field.width, 1, field.width)
    materials = [gfx.MeshStandardMaterial(color=_srgb(color), roughness=0.5) for color in common.COLORS]
    if instanced:
        shares = [np.arange(number, field.count, 8) for number in range(8)]
        cubes = [gfx.InstancedMesh(box, material, len(own)) for material, own in zip(materials, shares, strict=True)]
        for mesh, own in zip(cubes, shares, strict=True):
            mesh.instance_buffer.data["matrix"][:, 3, :3] = places[own]
    else:
        cubes = [gfx.Mesh(box, materials[index % 8]) for index in range(field.count)]
        for cube, place in zip(cubes, places.tolist(), strict=True):
            cube.local.position = place
    for mesh in (ground, *cubes):
        mesh.cast_shadow = mesh.receive_shadow = True
    background = gfx.Background.from_color(_srgb(common.BACKGROUND))
    scene = gfx.Scene().add(background, gfx.AmbientLight(intensity=math.pi * common.AMBIENT), sun, ground, *cubes)
    canvas.request_draw(lambda: renderer.render(scene, camera))
    ticks = itertools.count()

    def frame():
        now = next(ticks) / 60
        for index, cube in enumerate(cubes if field.moving else ()):
            if instanced:
                cube.instance_buffer.data["matrix"][:, 3, 1] = 1.5 + np.sin(2 * now + shares[index] * 0.37)
                cube.instance_buffer.update_full()
            else:
                cube.local.y = 1.5 + math.sin(2 * now + index * 0.37)
        return np.asarray(canvas.draw())

    return frame
