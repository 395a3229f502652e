"""Turns a URDF robot into a scene, for use as a prefab. Its Z, which is up, becomes Y."""

import math
import os
import re
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from cinder import AssetSource
from cinder.extend import Array, Code, Document, Keys, Span, math3d, read_text, suggest
from cinder.plugins.physics.urdf_elements import Element, parse, turn_about

_Z_UP = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1.0]])
_TYPES = {
    "revolute": "hinge",
    "continuous": "hinge",
    "prismatic": "slider",
    "spherical": "ball",
    "fixed": "",
    "floating": "",
}
_LEAST_MASS = 0.002  # of the robot's, for a link that moves. Files give none to the links between a wrist's axes
_LOCKED = 1e-4  # the range of a joint whose limits are equal, since to a `Joint` that means none
_LEAST_RADIUS = 0.01  # metres, of gyration


class _Weight(NamedTuple):
    """In the space of the link that has the body."""

    mass: float
    center: Array
    inertia: Array


def read_urdf(source: AssetSource) -> Document:
    """Raises `ManifestError`."""
    text = read_text(source.path)
    scene = _Scene(parse(source.path, text))
    return Document(source.path, {"kind": "scene", "entities": scene.entities}, text, scene.spans.copy)


class _Scene:
    def __init__(self, robot: Element) -> None:
        if robot.tag != "robot" or not robot.all("link"):
            raise robot.fault(Code.KIND, "a URDF file is a `<robot>` with at least one `<link>`")
        self.entities: dict[str, dict[str, Any]] = {}
        self.spans: dict[Keys, Span] = {}
        self._links, self._joints = _by_name(robot, "link"), _by_name(robot, "joint")
        self._materials = {each.attributes.get("name"): each for each in _all_materials(robot) if each.all("color")}
        self._names = {name: self._add(name, link) for name, link in self._links.items()}
        self._root = self._add("robot", robot, Transform={})
        self._weights: dict[str, list[_Weight]] = defaultdict(list)
        self._moving: dict[str, str] = {}  # the entity of each joint that has one
        self._place_links()
        for name, joint in self._joints.items():
            if joint.all("mimic") and name in self._moving:
                self._follow(name, joint.child("mimic"))
        total = math.fsum(weight.mass for weights in self._weights.values() for weight in weights) or 1.0
        for name, weights in self._weights.items():
            self.entities[name]["RigidBody"] |= _weighed(weights, _LEAST_MASS * total) | {"family": self._root}

    def _add(self, name: str, element: Element, **entry: Any) -> str:
        """Returns the name that it has got."""
        name = re.sub(r"[/\[\]#]", "_", name)
        while name in self.entities:
            name += f"_{element.tag}"
        self.entities[name], self.spans["entities", name] = entry, Span(element.offset, element.offset)
        return name

    def _place_links(self) -> None:
        """Each link that moves is a child of the root. One on a fixed joint is a part of the link that it is on."""
        below: dict[str, list[tuple[Element, str]]] = defaultdict(list)
        above: dict[str, str] = {}
        for joint in self._joints.values():
            parent, child = (self._link_named(joint.child(end)) for end in ("parent", "child"))
            if child in above:
                raise joint.fault(Code.CONFLICT, f"the link `{child}` is already the child of `{above[child]}`")
            below[parent].append((joint, child))
            above[child] = joint.word("name")
        roots = [name for name in self._links if name not in above]
        if len(roots) > 1:
            raise self._links[roots[1]].fault(
                Code.CONFLICT, f"no joint leads to `{roots[1]}`, and `{roots[0]}` is the root"
            )
        placed = [(name, name, _Z_UP, np.eye(4)) for name in roots]  # a link, its body's link, and its pose on each
        for name, holder, in_robot, in_body in placed:
            self._fit_link(name, holder, in_robot, in_body, is_root=name in roots)
            for joint, child in below[name]:
                if (type := joint.word("type")) not in _TYPES:
                    raise joint.fault(Code.CHOICE, f"a joint cannot be `{type}`", suggest(type, _TYPES))
                pose = joint.origin()
                if _TYPES[type]:
                    fields: dict[str, Any] = _joint_fields(joint, type) | {"other": self._names[name]}
                    if type == "revolute" and (start := min(max(0, fields["limits"][0]), fields["limits"][1])):
                        zero = _transform(pose)  # a knee cannot be straight, so it begins bent as little as it may
                        fields |= {"bound": True, "other_anchor": zero["position"], "other_rotation": zero["rotation"]}
                        pose, fields["position"] = pose @ turn_about(fields["axis"], math.radians(start)), start
                    entry = {"parent": self._names[child], "Transform": {}, "Joint": fields}
                    self._moving[joint.word("name")] = self._add(joint.word("name"), joint, **entry)
                on_body = (holder, in_body @ pose) if type == "fixed" else (child, np.eye(4))
                placed.append((child, on_body[0], in_robot @ pose, on_body[1]))
        if len(placed) < len(self._links):
            lost = min(self._links.keys() - {each[0] for each in placed})
            raise self._joints[above[lost]].fault(Code.CYCLE, f"the joints above `{lost}` form a loop")

    def _follow(self, name: str, mimic: Element) -> None:
        if (leader := mimic.word("joint")) not in (others := self._moving.keys() - {name}):
            raise mimic.fault(Code.UNKNOWN_NAME, f"`{leader}` is no other joint that moves", suggest(leader, others))
        own, theirs = (self.entities[self._moving[each]]["Joint"] for each in (name, leader))
        unit, their_unit = (1.0 if each["type"] == "slider" else math.degrees(1) for each in (own, theirs))
        own.pop("motor", None)
        own.pop("target", None)
        own["follows"], own["offset"] = self._moving[leader], mimic.number("offset", 0.0) * unit
        own["ratio"] = mimic.number("multiplier", 1.0) * unit / their_unit
        if self._joints[name].child("limit").number("effort", 0.0) <= 0:
            own["strength"] = theirs.get("strength", 1000.0)

    def _link_named(self, end: Element) -> str:
        if (name := end.word("link")) not in self._links:
            raise end.fault(Code.UNKNOWN_NAME, f"unknown link `{name}`", suggest(name, self._links))
        return name

    def _fit_link(self, name: str, holder: str, in_robot: Array, in_body: Array, *, is_root: bool) -> None:
        link, own, entry = self._links[name], self._names[name], self.entities[self._names[name]]
        inertial = link.child("inertial")
        mass, moments = inertial.child("mass").number("value", 0.0), inertial.child("inertia")
        if mass < 0:
            raise inertial.child("mass").fault(Code.RANGE, "a mass cannot be negative")
        if name == holder:
            is_fixed = is_root and (name == "world" or (bool(link.all("inertial")) and mass == 0))
            entry |= {
                "parent": self._root,
                "Transform": _transform(in_robot),
                "RigidBody": {"type": "static"} if is_fixed else {},
            }
        else:
            entry |= {"parent": self._names[holder], "Transform": _transform(in_body)}
        tensor = np.array([[moments.number("i" + "".join(sorted(a + b)), 0.0) for b in "xyz"] for a in "xyz"])
        frame = in_body @ inertial.origin()
        self._weights[self._names[holder]].append(_Weight(mass, frame[:3, 3], frame[:3, :3] @ tensor @ frame[:3, :3].T))
        for part in [*link.all("visual"), *link.all("collision")]:
            self._add(f"{name}_{part.tag}", part, parent=own, **self._part(part))

    def _part(self, part: Element) -> dict[str, Any]:
        geometry, pose = part.child("geometry"), part.origin()
        shape = next(iter(geometry.children), geometry)
        kind, scale, stretch = shape.tag, np.ones(3), np.ones(3)
        if kind == "box":
            scale = shape.numbers("size", 3)
        elif kind == "sphere":
            scale *= 2 * shape.number("radius")
        elif kind in ("cylinder", "capsule"):  # these lie along Z
            width, length, pose = 2 * shape.number("radius"), shape.number("length"), pose @ _Z_UP.T
            stretch = np.array([width, length if kind == "cylinder" else (length + width) / 2, width])
        elif kind == "mesh":
            scale = shape.numbers("scale", (1, 1, 1))
        else:
            raise shape.fault(Code.CHOICE, "`<geometry>` holds a box, a cylinder, a sphere, a capsule or a mesh")
        if part.tag == "collision":
            solid = (
                {"shape": "hull", "source": _file(shape)}
                if kind == "mesh"
                else {"shape": kind, "size": stretch.tolist()}
            )
            return {"Transform": _transform(pose, scale), "Collider": solid}
        drawn = (
            {"Model": {"source": _file(shape)}} if kind == "mesh" else {"Mesh": {"shape": kind.replace("box", "cube")}}
        )
        material = part.child("material")
        material = material if material.all("color") else self._materials.get(material.attributes.get("name"), material)
        if material.all("color"):
            *color, alpha = material.child("color").numbers("rgba", 4).clip(0, 1).tolist()
            drawn["Material"] = {"base_color": [*math3d.srgb_to_linear(np.array(color)).tolist(), alpha]}  # type: ignore[dict-item]
        return {"Transform": _transform(pose, scale * stretch), **drawn}


def _by_name(robot: Element, tag: str) -> dict[str, Element]:
    found: dict[str, Element] = {}
    for element in robot.all(tag):
        if found.setdefault(name := element.word("name"), element) is not element:
            raise element.fault(Code.DUPLICATE, f"there is already a {tag} called `{name}`")
    return found


def _all_materials(robot: Element) -> list[Element]:
    visuals = [visual for link in robot.all("link") for visual in link.all("visual")]
    return [
        material for holder in [*visuals, robot] for material in holder.all("material") if "name" in material.attributes
    ]


def _transform(matrix: Array, scale: Array | None = None) -> dict[str, Any]:
    placed = {"position": matrix[:3, 3].tolist(), "rotation": math3d.quat_from_matrix(matrix[:3, :3]).tolist()}
    return placed if scale is None else placed | {"scale": scale.tolist()}


def _joint_fields(joint: Element, type: str) -> dict[str, Any]:
    """One with an `effort` holds its position, or for a wheel its speed. Another is loose but for its friction."""
    limit, dynamics, unit = (
        joint.child("limit"),
        joint.child("dynamics"),
        1.0 if type == "prismatic" else math.degrees(1),
    )
    fields = {"type": _TYPES[type], "axis": joint.child("axis").numbers("xyz", (1, 0, 0)).tolist()}
    fields["damping"], (effort, friction) = (
        dynamics.number("damping", 0.0),
        (limit.number("effort", 0.0), dynamics.number("friction", 0.0)),
    )
    if type == "spherical":
        return fields
    low, high = (limit.number(end, 0.0) * unit * (type != "continuous") for end in ("lower", "upper"))
    if low > high:
        raise limit.fault(Code.RANGE, "`lower` is more than `upper`", 'for no limit, use the type "continuous"')
    if type != "continuous" and not joint.all("limit"):
        raise joint.fault(
            Code.MISSING_KEY, f"a {type} joint needs a `<limit>`", 'one that turns freely is "continuous"'
        )
    high += _LOCKED * (low == high and type != "continuous")
    fields |= {"limits": [low, high], "max_speed": max(limit.number("velocity", 0.0), 0) * unit}
    if effort > 0 and type != "continuous":
        return fields | {"motor": "position", "strength": effort, "target": min(max(0, low), high)}
    return fields | ({"motor": "speed", "strength": max(effort, friction)} if max(effort, friction) > 0 else {})


def _weighed(weights: list[_Weight], least: float) -> dict[str, Any]:
    """By the parallel axis theorem. A body has no products of inertia, so those are dropped."""
    if not (mass := math.fsum(each.mass for each in weights)):
        return {"mass": least, "inertia": [least * (5 * _LEAST_RADIUS) ** 2] * 3}
    center = sum(each.mass * each.center for each in weights) / mass
    squares = sum(each.mass * (each.center - center) ** 2 for each in weights)
    moments = sum(np.diag(each.inertia) for each in weights) + np.sum(squares) - squares
    mass = max(mass, least)
    inertia = np.maximum(moments, mass * _LEAST_RADIUS**2 * 1e-2) if np.any(moments) else np.zeros(3)
    return {"mass": mass, "center_of_mass": np.asarray(center).tolist(), "inertia": inertia.tolist()}


def _file(mesh: Element) -> str:
    """Relative to the URDF file. A package is looked for in the folders above that, with or without its own name."""
    given, folder = mesh.word("filename").replace("\\", "/").removeprefix("file://"), mesh.path.parent
    if not given.startswith("package://"):
        return given
    whole = given.removeprefix("package://")
    places = (above / name for above in (folder, *folder.parents) for name in (whole, whole.partition("/")[2]))
    found = next((place for place in places if os.path.isfile(place)), folder / whole)  # noqa: PTH113 - never raises
    return os.path.relpath(found, folder).replace(os.sep, "/")
