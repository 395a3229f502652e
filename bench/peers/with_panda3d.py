"""The cube field in Panda3D with simplepbr, with a node for each cube. Its Z is up."""

import itertools
import math

import cube_field as common
import numpy as np
from cube_field import CubeField


def _z_up(point):
    return point[0], -point[2], point[1]


def _cube(p3d):
    data = p3d.GeomVertexData("cube", p3d.GeomVertexFormat.get_v3n3(), p3d.Geom.UH_static)
    vertex, normal = p3d.GeomVertexWriter(data, "vertex"), p3d.GeomVertexWriter(data, "normal")
    triangles = p3d.GeomTriangles(p3d.Geom.UH_static)
    for face, (axis, sign) in enumerate(itertools.product(range(3), (1, -1))):
        out, across, up = np.roll(np.eye(3), axis, axis=1) * [[sign], [sign], [1]]
        for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1)):
            vertex.add_data3(*(out + x * across + y * up) / 2)
            normal.add_data3(*out)
        for corners in ((0, 1, 2), (0, 2, 3)):
            triangles.add_vertices(*(4 * face + corner for corner in corners))
    geom = p3d.Geom(data)
    geom.add_primitive(triangles)
    node = p3d.GeomNode("cube")
    node.add_geom(geom)
    return p3d.NodePath(node)


def start(field: CubeField):
    import panda3d.core as p3d
    import simplepbr
    from direct.showbase.ShowBase import ShowBase

    settings = ["load-display p3headlessgl", "window-type offscreen", "audio-library-name null", "sync-video 0"]
    p3d.load_prc_file_data("", "\n".join([*settings, "win-size {} {}".format(*common.SIZE), "notify-level error"]))
    base = ShowBase()
    simplepbr.init(msaa_samples=0, max_lights=field.lamps or 1, enable_shadows=not field.lamps)
    base.set_background_color(*common.BACKGROUND)
    base.disable_mouse()
    base.camLens.set_min_fov(common.FIELD_OF_VIEW)
    base.camLens.set_near_far(1, 10 * field.width)
    base.camera.set_pos(_z_up(field.eye))
    base.camera.look_at(0, 0, 0)

    def shine(light, level, place=(0, 0, 0)):
        light.set_color((level, level, level, 1))
        path = base.render.attach_new_node(light)
        path.set_pos(_z_up(place))
        base.render.set_light(path)
        return path

    shine(p3d.AmbientLight("ambient"), common.AMBIENT)
    for place in field.lamp_places if field.lamps else ():
        lamp = p3d.PointLight("lamp")
        lamp.attenuation, lamp.max_distance = (0, 0, 1), field.lamp_range
        shine(lamp, field.lamp_intensity / 4, place)  # its light has no end, so less gives the same brightness
    if not field.lamps:
        sun = p3d.DirectionalLight("sun")
        sun.set_shadow_caster(True, common.SHADOW_SIZE, common.SHADOW_SIZE)
        sun.get_lens().set_film_size(1.5 * field.width)
        sun.get_lens().set_near_far(0.3 * field.width, 1.7 * field.width)
        shine(sun, common.SUN, common.TOWARDS_SUN * field.width).look_at(0, 0, 0)

    def material_of(color):
        material = p3d.Material()
        material.base_color, material.roughness, material.metallic = (*color, 1), 0.5, 0
        return material

    model, materials = _cube(p3d), [material_of(color) for color in common.COLORS]
    ground = model.copy_to(base.render)
    ground.set_pos_hpr_scale((0, 0, -0.5), (0, 0, 0), (field.width, field.width, 1))
    ground.set_material(material_of(common.GROUND))
    cubes = [model.copy_to(base.render) for _ in range(field.count)]
    for index, (cube, place) in enumerate(zip(cubes, field.places, strict=True)):
        cube.set_pos(_z_up(place))
        cube.set_material(materials[index % 8])
    picture = p3d.Texture()
    base.win.add_render_texture(picture, p3d.GraphicsOutput.RTM_copy_ram)
    ticks = itertools.count()

    def frame():
        now = next(ticks) / 60
        for index, cube in enumerate(cubes if field.moving else ()):
            cube.set_z(1.5 + math.sin(2 * now + index * 0.37))
        base.task_mgr.step()
        return np.asarray(picture.get_ram_image()).reshape(common.SIZE[1], common.SIZE[0], -1)[::-1, :, 2::-1]

    return frame
