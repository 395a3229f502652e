"""How a plug-in hands what it reads from the world to the renderer. Nothing here needs a GPU."""

import operator
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cinder.assets.image import Image
from cinder.core.arrays import Array
from cinder.core.errors import suggest
from cinder.core.subsystems import SubsystemContext, game_code
from cinder.ecs.directory import INDEX
from cinder.ecs.world import World
from cinder.manifest.functions import kind_of
from cinder.render.graph.pipeline import Pipeline
from cinder.render.pass_types import PassType
from cinder.scene.content import Content

if TYPE_CHECKING:
    from cinder.gfx.device import Device
    from cinder.gfx.resources import Texture
    from cinder.render.execute.views import CameraView

_NARROWER = {"f": np.float32, "i": np.int32, "u": np.uint32, "b": np.uint32}


class Extractor:
    """The base class of a plug-in's code that reads the world for the renderer. It must not change the world.

    Override what you need. The engine makes it with no arguments when its plug-in is first drawn.
    """

    variables: Mapping[str, Any] = {}
    """What it tells a pipeline's expressions as `scene.NAME`, each with its value for an empty world."""
    resources: Sequence[str] = ()
    """The pipeline's `keep` resources that it fills."""
    supplies: Sequence[str] = ()
    """The pipeline's resources that are textures of its own, which `supply` gives."""

    def init(self, context: SubsystemContext, device: "Device") -> None:
        """Called before its first frame."""

    def extract(self, world: World, frame: "Extraction") -> None:
        """Called once for each frame that is drawn, before any pass."""

    def supply(self, name: str) -> "Texture":
        """For each camera whose passes read it, once the renderer has taken in this frame's meshes."""
        raise NotImplementedError

    def shutdown(self) -> None:
        """Called at the end, to free what it has made on the device."""

    def preview(self, world: World, content: Content, frame: "Extraction") -> None:
        """Sets its variables for `cinder graph frame`, which starts nothing and so does not call `init`."""
        if type(self).init is Extractor.init:
            self.extract(world, frame)

    @classmethod
    def surfaces_in(cls, world: World) -> Collection[str]:
        """For `cinder graph frame` too: `flat` and `projected`, if it would add such meshes."""
        return ()


@dataclass(frozen=True, kw_only=True, eq=False)
class PluginDrawing:
    """What one plug-in draws with."""

    plugin: str
    extractors: Sequence[type[Extractor]]
    pass_types: Sequence[PassType]

    @cached_property
    def plain_forms(self) -> set[tuple[Any, ...]]:
        """The names and types of calls that have been checked, and need no converting."""
        return set()

    @cached_property
    def variables(self) -> dict[str, Any]:
        return {name: value for kind in self.extractors for name, value in kind.variables.items()}

    @cached_property
    def resources(self) -> list[str]:
        return [name for kind in self.extractors for name in kind.resources]

    @cached_property
    def types(self) -> dict[tuple[str, bool], PassType]:
        """By name, and whether it is for compute passes."""
        return {(kind.name, kind.is_compute): kind for kind in self.pass_types}

    def preview(self, world: World, content: Content, size: tuple[int, int]) -> "Extraction":
        frame = Extraction(self, size=size, time=0.0)
        for kind in self.extractors:
            with game_code(f"extractor `{kind.__name__}`"):
                kind().preview(world, content, frame)
        return frame


class Call(NamedTuple):
    """A draw of so many vertices and instances, or a dispatch of so many threads."""

    counts: tuple[int, ...]
    values: Mapping[str, Any]
    has_arrays: bool = True
    """False if every value is a buffer, a texture, an image or None."""
    unseen_by: int | None = None
    """As `Extraction.unseen_by` gives. None is for what belongs to no entity."""


class Viewing(NamedTuple):
    """Who looks at a frame."""

    cameras: Sequence["CameraView"] = ()
    lod_error: Callable[[], float] = lambda: 1.0
    unseen_by: Callable[[Array], Array | None] = lambda indices: None
    is_game_view: bool = True


_UNSEEN = Viewing()


class Extraction:
    """What an `Extractor` is given in each frame, to tell the pipeline what to draw. It copies the arrays it gets."""

    def __init__(self, drawing: PluginDrawing, *, size: tuple[int, int], time: float, viewing: Viewing = _UNSEEN):
        self.size = size
        self.time = time
        self.viewing = viewing
        self.is_game_view = viewing.is_game_view
        """False while a tool's camera takes the place of the game's."""
        self.variables: dict[str, Any] = {}
        self.camera_variables: dict[int, dict[str, Any]] = {}
        self.fills: dict[str, Array] = {}
        self.calls: dict[tuple[str, bool], list[Call]] = {}
        self._drawing = drawing

    def set(self, variable: str, value: Any, *, camera: int | None = None) -> None:
        """Sets `scene.VARIABLE` for this frame. With `camera`, an id, only that camera's passes see the value.

        A variable that is not set has its value for an empty world.
        """
        known = self._drawing.variables
        if variable not in known:
            raise ValueError(f"`{variable}` is not in the `variables` of an extractor; {suggest(variable, known)}")
        plain = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
        if type(plain) is not type(known[variable]) or isinstance(plain, list | tuple):
            wanted = kind_of(known[variable])
            if wanted and kind_of(plain) is not wanted:
                raise TypeError(f"`scene.{variable}` must be {wanted.value}, not {value!r}")
        (self.variables if camera is None else self.camera_variables.setdefault(camera, {}))[variable] = plain

    def fill(self, resource: str, values: Any) -> None:
        """Fills a `keep` resource, which holds the values until it is filled again.

        A buffer takes its first elements, and the rest are zeros. A texture takes (height, width, channels).
        """
        if resource not in (known := self._drawing.resources):
            raise ValueError(f"`{resource}` is not in the `resources` of an extractor; {suggest(resource, known)}")
        if (array := np.array(values)).dtype.kind not in _NARROWER:
            raise TypeError(f"`{resource}` is filled with numbers, not {array.dtype}")
        self.fills[resource] = array

    def unseen_by(self, ids: Array) -> Array | None:
        """Returns a number for each entity that says which cameras leave it out. Give that to `draw`.

        The number is -1 for a hidden entity. The result is None while all cameras show everything.
        """
        return self.viewing.unseen_by(ids & INDEX)

    def draw(
        self, pass_type: str, vertices: int, instances: int = 1, /, *, unseen_by: int | None = None, **bindings: Any
    ) -> None:
        """Adds a draw to each pass of this type. The keywords give the values of the type's `bindings`.

        A buffer takes an array or a `Buffer`. A texture takes an image, a `Texture` or None, and an array of textures
        takes a tuple of images.
        """
        self._add(pass_type, False, (vertices, instances), bindings, unseen_by)

    def dispatch(self, pass_type: str, threads: int, /, **bindings: Any) -> None:
        """Adds a dispatch to each compute pass that has `threads = PASS_TYPE`."""
        self._add(pass_type, True, (threads,), bindings, None)

    def _add(
        self, name: str, is_compute: bool, counts: tuple[int, ...], values: dict[str, Any], unseen_by: int | None
    ) -> None:
        form = (name, is_compute, *values, *map(type, (*counts, *values.values())))
        if form in self._drawing.plain_forms and 0 < min(counts) <= max(counts) < 2**32:
            self.calls.setdefault((name, is_compute), []).append(Call(counts, values, False, unseen_by))
            return
        if (kind := self._drawing.types.get((name, is_compute))) is None:
            known = [each for each, computes in self._drawing.types if computes == is_compute]
            verb = "computes" if is_compute else "draws"
            raise ValueError(f"the plug-in has no pass type `{name}` that {verb}; {suggest(name, known)}")
        if values.keys() != (wanted := kind.given).keys():
            raise TypeError(f"pass type `{name}` takes the bindings ({', '.join(wanted)}), not ({', '.join(values)})")
        if not 0 <= min(counts := tuple(map(operator.index, counts))) <= max(counts) < 2**32:
            raise ValueError(f"a count must be from 0 to {2**32 - 1}, not {' and '.join(map(str, counts))}")
        if all(counts):
            ready = {binding: _bindable(binding, text, values[binding]) for binding, text in wanted.items()}
            self.calls.setdefault((name, is_compute), []).append(Call(counts, ready, True, unseen_by))
            is_plain = not any(isinstance(each, np.ndarray) for each in ready.values())
            if is_plain and form[-len(values) - len(counts) :][: len(counts)] == (int,) * len(counts):
                self._drawing.plain_forms.add(form)


def supplied_variables(
    pipeline: Pipeline, extracted: Mapping[str, Extraction], camera: int | None = None
) -> dict[str, Any]:
    """Those that have been set for all cameras or else for one, by the names that the pipeline has for them."""
    return {
        name: value
        for plugin, frame in extracted.items()
        for own_name, value in (frame.variables if camera is None else frame.camera_variables.get(camera, {})).items()
        if (name := pipeline.supplied_variables.get((plugin, own_name)))
    }


def _bindable(name: str, declaration: str, value: Any) -> Any:
    if declaration.startswith("texture_2d_array"):
        if isinstance(value, tuple) and all(isinstance(each, Image) for each in value):
            return value
        raise TypeError(f"`{name}` takes a tuple of images, not {type(value).__name__}")
    if declaration.startswith("texture"):
        if value is None or isinstance(value, Image) or hasattr(value, "spec"):
            return value
        raise TypeError(f"`{name}` takes an image, a Texture or None, not {type(value).__name__}")
    if hasattr(value, "binding"):
        return value
    array = np.asarray(value)
    if array.dtype.names:
        return array.copy()
    if array.dtype.kind not in _NARROWER:
        raise TypeError(f"`{name}` takes numbers or a Buffer, not {type(value).__name__}")
    return array.astype(_NARROWER[array.dtype.kind], order="C")


def fault_in_extractor(kind: type[Extractor]) -> str:
    """What is wrong with its declaration, or ""."""
    if not isinstance(kind.variables, Mapping):
        return "must have a dictionary for `variables`"
    for name, value in kind.variables.items():
        if not (isinstance(name, str) and name.isidentifier()):
            return f"has the variable {name!r}, which is not a plain name; `scene.` is put before it"
        if kind_of(value) is None:
            return f"gives the variable `{name}` {value!r}, which is not a number, a vector, a string or a truth value"
    if not (isinstance(kind.resources, list | tuple) and all(isinstance(name, str) for name in kind.resources)):
        return "must have a list of names for `resources`"
    return ""
