"""What is drawn, what lights it, and what looks at it."""

from cinder.assets.shapes import SHAPES
from cinder.ecs import fields
from cinder.ecs.component import Component

SKY = "sky"


@fields.checked
class Camera(Component):
    """Looks along -Z. Every active camera draws, in `order`."""

    projection: fields.Enum = fields.Enum(["perspective", "orthographic"])
    fov: fields.Float = fields.Float(60.0, min=0.01, max=179, doc="Degrees from the bottom of the picture to the top.")
    height: fields.Float = fields.Float(
        10.0, min=1e-4, doc="Metres from the bottom of an orthographic picture to the top."
    )
    near: fields.Float = fields.Float(0.1, min=1e-5, doc="Nothing nearer is drawn.")
    far: fields.Float = fields.Float(
        1000.0, min=1e-4, doc="Where an orthographic view ends. A perspective view has no end."
    )
    exposure: fields.Float = fields.Float(1.0, min=0, doc="Multiplies radiance before tone mapping.")
    active: fields.Bool = fields.Bool(True)
    order: fields.Int = fields.Int(0, doc="A camera with a higher order draws later, and so on top.")
    viewport: fields.Vec4 = fields.Vec4(
        (0, 0, 1, 1), min=0, max=1, doc="Left, top, width and height, as shares of the frame."
    )
    texture_size: fields.Vec2 = fields.Vec2(
        0, min=0, max=8192, doc="If not 0, it draws a texture for `Material.camera` instead."
    )
    query: fields.String = fields.String(
        doc="`with` and `without` terms that pick what it draws. An entity follows its nearest tagged ancestor."
    )
    pipeline: fields.Asset = fields.Asset(doc="A pipeline manifest, in place of the project's.")
    clear: fields.Enum = fields.Enum(["all", "depth"], doc="With `depth`, it draws over the cameras before it.")
    auto_exposure: fields.Bool = fields.Bool(
        False, doc="Whether it adapts to how bright the scene is. `exposure` then brightens or darkens the result."
    )
    player: fields.Int = fields.Int(-1, min=-1, max=15, doc="The local player whose HUD and ears go with it, or -1.")
    shift: fields.Vec3 = fields.Vec3(doc="Moves the picture from the `Transform`, along its own axes. Shakes set it.")
    tilt: fields.Quat = fields.Quat(doc="Turns the picture in the same way.")
    widen: fields.Float = fields.Float(0.0, doc="Degrees that are added to `fov` in the same way.")


@fields.checked
class _Light(Component):
    color: fields.Color = fields.Color()


@fields.checked
class DirectionalLight(_Light):
    """A sun, shining along -Z."""

    intensity: fields.Float = fields.Float(1.0, min=0, doc="Lux.")
    shadows: fields.Bool = fields.Bool(False)
    shadow_distance: fields.Float = fields.Float(
        80.0, min=0.1, doc="Metres from a perspective camera that shadows reach. Less makes them sharper."
    )
    angle: fields.Float = fields.Float(
        0.0, min=0, max=90, doc="Degrees across its disc, which softens shadows with distance. The real sun's is 0.53."
    )


@fields.checked
class PointLight(_Light):
    """Shines in every direction."""

    intensity: fields.Float = fields.Float(1.0, min=0, doc="Candela.")
    range: fields.Float = fields.Float(20.0, min=0, doc="Metres at which it has faded to nothing. Less is faster.")
    shadows: fields.Bool = fields.Bool(False)
    radius: fields.Float = fields.Float(0.0, min=0, doc="Metres. A larger light has softer shadows.")


@fields.checked
class SpotLight(_Light):
    """Shines in a cone along -Z."""

    intensity: fields.Float = fields.Float(1.0, min=0, doc="Candela.")
    range: fields.Float = fields.Float(20.0, min=0, doc="Metres at which it has faded to nothing. Less is faster.")
    shadows: fields.Bool = fields.Bool(False)
    inner_angle: fields.Float = fields.Float(
        0.0, min=0, max=90, doc="Degrees from the axis within which it is at full strength."
    )
    outer_angle: fields.Float = fields.Float(
        45.0, min=0.01, max=90, doc="Degrees from the axis at which it has faded out."
    )
    radius: fields.Float = fields.Float(0.0, min=0, doc="Metres. A larger light has softer shadows.")


class _Map(fields.Asset):
    keywords = ("", SKY)


@fields.checked
class Environment(Component):
    """The surroundings. A world has at most one that counts; without it they are black."""

    background: fields.Color = fields.Color((0, 0, 0), doc="The radiance where nothing is drawn, if no map is shown.")
    ambient: fields.Color = fields.Color(
        (0, 0, 0), doc="Radiance that arrives evenly from all sides, besides the map's."
    )
    map: _Map = _Map(
        doc='Lights the scene: an equirectangular .hdr or image, a KTX2 cube map, or "sky" for a clear sky.'
    )
    intensity: fields.Float = fields.Float(1.0, min=0, doc="Multiplies the map.")
    rotation: fields.Float = fields.Float(0.0, doc="Degrees that a map from a file is turned about Y.")
    show_map: fields.Bool = fields.Bool(True, doc="Whether the map is drawn in place of the background.")
    fog_color: fields.Color = fields.Color((0.6, 0.7, 0.8))
    fog_density: fields.Float = fields.Float(0.0, min=0, doc="The share of light lost in each metre, at `fog_height`.")
    fog_height: fields.Float = fields.Float(0.0)
    fog_falloff: fields.Float = fields.Float(
        0.0, min=0, doc="The density falls by a factor of e for each 1 / this metres up."
    )
    fog_scattering: fields.Float = fields.Float(
        0.0,
        min=0,
        doc="The share of the light that fog takes from suns and lamps which it sends on, as shafts and glows.",
    )
    fog_anisotropy: fields.Float = fields.Float(
        0.4, min=-0.95, max=0.95, doc="At 0 fog sends light every way alike. Towards 1 it sends most of it straight on."
    )


@fields.checked
class Mesh(Component):
    """A built-in shape, one metre across and centred. A capsule is two metres tall, and a plane faces +Y."""

    shape: fields.Enum = fields.Enum(SHAPES)
    source: fields.Asset = fields.Asset(
        doc="In place of the shape: a mesh from `add_mesh`, or all the triangles of a model, without its materials."
    )


@fields.checked
class Appearance(Component):
    """Hides or tints an entity and all its descendants."""

    visible: fields.Bool = fields.Bool(True, doc="What is hidden casts no shadow, and its lights do not shine.")
    tint: fields.Color = fields.Color(doc="Multiplies the base colour. An alpha below 1 makes it translucent.")


@fields.checked
class Material(Component):
    """glTF's metallic-roughness model. On a model, or on one of its nodes, it replaces the file's materials."""

    base_color: fields.Color = fields.Color((0.8, 0.8, 0.8), doc="An alpha below 1 makes it translucent.")
    metallic: fields.Float = fields.Float(0.0, min=0, max=1)
    roughness: fields.Float = fields.Float(0.5, min=0, max=1)
    emissive: fields.Color = fields.Color(
        (0, 0, 0), doc="Radiance that it gives off. It lights other things only with `render.gi`."
    )
    emissive_strength: fields.Float = fields.Float(1.0, min=0, doc="Multiplies `emissive`.")
    unlit: fields.Bool = fields.Bool(False, doc="Its radiance is its base colour plus `emissive`, whatever the lights.")
    double_sided: fields.Bool = fields.Bool(False)
    casts_shadows: fields.Bool = fields.Bool(True)
    texture: fields.Asset = fields.Asset(doc="An image that multiplies the base colour. Its clear parts are clear.")
    camera: fields.Entity = fields.Entity(
        doc="A camera with a `texture_size`, whose picture takes the place of `texture`."
    )
    source: fields.Asset = fields.Asset(doc="A material manifest, for more textures, masking and WGSL.")
