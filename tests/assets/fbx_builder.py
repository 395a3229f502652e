# ruff: noqa: E501
"""Writes small FBX files, as text."""

import numpy as np

SECOND = 46186158000
Z_UP = {"UpAxis": 2, "UpAxisSign": 1, "FrontAxis": 1, "FrontAxisSign": -1, "CoordAxis": 0, "CoordAxisSign": 1}


def array(name, values):
    values = np.ravel(values).tolist()
    return f"{name}: *{len(values)} {{\na: {','.join(map(str, values))}\n}}\n"


def properties(given):
    def line(name, value):
        if isinstance(value, str):
            return f'P: "{name}", "KString", "", "U", "{value}"\n'
        return f'P: "{name}", "{"Vector3D" if np.ndim(value) else "double"}", "", "A", {",".join(map(str, np.ravel(value)))}\n'

    return "Properties70: {\n" + "".join(line(*each) for each in given.items()) + "}\n"


class Fbx:
    def __init__(self, centimetres=100, **axes):
        self.settings, self.objects, self.links, self.layer = {"UnitScaleFactor": centimetres, **axes}, [], [], 0

    def add(self, kind, name, subtype, body, parent=None, slot=""):
        id = 100 + len(self.objects)
        self.objects.append(f'{kind}: {id}, "{kind}::{name}", "{subtype}" {{\n{body}}}\n')
        if parent is not None:
            self.link(id, parent, slot)
        return id

    def link(self, child, parent, slot=""):
        self.links.append(f'C: "OP",{child},{parent}, "{slot}"\n' if slot else f'C: "OO",{child},{parent}\n')

    def node(self, name, parent=0, subtype="Mesh", **given):
        return self.add("Model", name, subtype, properties({k.replace("_", " "): v for k, v in given.items()}), parent)

    def mesh(self, node, points, faces):
        corners = np.array(faces)
        corners[:, -1] = ~corners[:, -1]
        uvs = 'LayerElementUV: 0 {\nName: "map"\nMappingInformationType: "ByVertice"\nReferenceInformationType: "Direct"\n'
        body = (
            array("Vertices", points)
            + array("PolygonVertexIndex", corners)
            + uvs
            + array("UV", np.array(points)[:, :2])
        )
        return self.add("Geometry", "", "Mesh", body + "}\n", node)

    def material(self, node, maps=None, **given):
        id = self.add("Material", "paint", "", 'ShadingModel: "phong"\n' + properties(given), node)
        for slot, file in (maps or {}).items():
            self.add("Texture", slot, "", f'FileName: "{file}"\nRelativeFilename: "{file}"\n', id, slot)

    def shape(self, mesh, vertices, offsets):
        channel = self.add(
            "Deformer",
            "smile",
            "BlendShapeChannel",
            array("FullWeights", [100]),
            self.add("Deformer", "", "BlendShape", "", mesh),
        )
        self.add("Geometry", "smile", "Shape", array("Indexes", vertices) + array("Vertices", offsets), channel)
        return channel

    def animate(self, target, slot, part, first, last):
        """Linearly over a second, in a take called `Take`."""
        self.layer = self.layer or self.add(
            "AnimationLayer", "", "", "", self.add("AnimationStack", "Take", "", properties({"LocalStop": SECOND}))
        )
        node = self.add("AnimationCurveNode", "", "", properties({f"d|{part}": first}), self.layer)
        self.link(node, target, slot)
        keys = array("KeyTime", [0, SECOND]) + array("KeyValueFloat", [first, last]) + array("KeyAttrFlags", [4])
        self.add(
            "AnimationCurve",
            "",
            "",
            keys + array("KeyAttrDataFloat", [0] * 4) + array("KeyAttrRefCount", [2]),
            node,
            f"d|{part}",
        )

    def text(self):
        head = "; FBX 7.4.0 project file\nFBXHeaderExtension: {\nFBXHeaderVersion: 1003\nFBXVersion: 7400\n}\n"
        parts = {
            "GlobalSettings": properties(self.settings),
            "Objects": "".join(self.objects),
            "Connections": "".join(self.links),
        }
        return head + "".join(f"{name}: {{\n{body}}}\n" for name, body in parts.items())
