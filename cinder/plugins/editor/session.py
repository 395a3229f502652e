"""The editor without its panels: the selection, the modes, and every edit. This module does not import ImGui."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np

from cinder import Component, Entity, Scenes, World, fields
from cinder.extend import (
    Array,
    Content,
    GameReset,
    Hold,
    Log,
    Loop,
    ModelNode,
    Models,
    Record,
    UserFolder,
    field_of,
    fields_of,
    is_derived,
    item_of,
    refers,
    same_file,
    table_at,
)
from cinder.plugins.editor import changes, live
from cinder.plugins.editor.data import Data, Refusal, carried, with_value
from cinder.plugins.editor.draft import Draft
from cinder.plugins.editor.duplicates import duplicated
from cinder.plugins.editor.edited_scene import EditedScene, removed_nodes
from cinder.plugins.editor.history import History, Step, Write
from cinder.plugins.editor.recovery import Recovery, RecoveryCopy
from cinder.plugins.editor.scene_file import SceneFile
from cinder.plugins.editor.spelling import is_expression, spelt, spelt_path, spelt_triple

T = TypeVar("T")

_RECORDED = "A run that is being recorded or replayed cannot be changed."
_NO_FILE = "The world did not come from a scene's text file."


class Services(Protocol):
    log: Log

    def get(self, kind: type[T]) -> T: ...

    def find(self, kind: type[T]) -> T | None: ...


class Editor:
    """Entities are ids, and 0 stands for the resources. A method that raises `Refusal` has changed nothing."""

    def __init__(self, services: Services) -> None:
        self.world = services.get(World)
        self._content = services.get(Content)
        self.history = History()
        self.recovery = Recovery(services.get(UserFolder).path, self._content.root, services.log)
        self.scene: EditedScene | None = None
        self.is_editing = False
        self.message = ""
        self.message_age = 0.0
        self.is_refusal = False
        self.is_closing = False
        """Whether the user has asked to close the window, with edits unsaved."""
        self.control = services.get(GameReset)
        services.get(Loop).before_frame = self._before_frame
        self._services, self._scenes, self._hold = services, services.get(Scenes), services.get(Hold)
        self._selected: tuple[int, str | None] = (0, None)
        self._queue: list[Callable[[], object]] = []
        self._pending: tuple[Write, Any, Array] | None = None  # with the value as given, and the items that it changed
        self._has_edited = False
        self._world_number = self.world.replacements

    # The selection

    @property
    def selected(self) -> int:
        """It passes to the entity of the same name when the scene is made anew."""
        id, name = self._selected
        if not Entity(self.world, id).alive:
            id = (name and self.world.names.find(name)) or 0
            self._selected = id, name
        return id

    @selected.setter
    def selected(self, id: int) -> None:
        self._selected = id, self.world.names.of(id) if id else None

    # For panels, which draw in the middle of a frame

    def soon(self, action: Callable[[], object]) -> None:
        """Runs it before the next frame. A refusal becomes the message."""
        self._queue.append(action)

    def commit_soon(self) -> None:
        if self._pending:
            self.soon(self.commit)

    @contextmanager
    def telling(self) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            self.say(str(refusal))
            self.is_refusal = True

    def say(self, message: str) -> None:
        self.message, self.is_refusal, self.message_age = message, False, 0.0

    def _before_frame(self) -> None:
        self._follow()
        while self._queue:
            with self.telling():
                self._queue.pop(0)()

    def _follow(self) -> None:
        if self._world_number != self.world.replacements:
            self._world_number, self._pending = self.world.replacements, None
            self.history.forget_world()
            if self.scene and not (self.scene.is_in_world or self.scene.is_dirty or self._has_edited):
                self.scene, self.history = None, History()  # the editor goes where the game goes
        if self.scene:
            self.scene.follow()

    # Modes

    @property
    def is_paused(self) -> bool:
        return "pause" in self._hold.reasons

    @property
    def is_dirty(self) -> bool:
        return self.scene is not None and self.scene.is_dirty

    @property
    def other_scene(self) -> Path | None:
        """The scene that the game has gone on to, if that is not the edited one."""
        current = self._scenes.current_scene
        return current.path if current and self.scene and not self.scene.is_in_world else None

    def pause(self, paused: bool = True) -> None:
        (self._hold.reasons.add if paused and not self.is_editing else self._hold.reasons.discard)("pause")

    def step(self) -> None:
        """Pauses after one more tick."""
        if self.is_editing:
            self.play()
        self.pause()
        self._hold.step()

    def edit(self, path: Path | None = None) -> None:
        """Stops the game, and brings back the edited scene or else opens the one that the game is in."""
        if self.control.is_recording_or_replaying:
            raise Refusal(_RECORDED)
        self.commit()
        self._follow()
        if path is not None or (self.scene is None and self._scenes.current_scene is None):
            if (path := path or self.control.first_scene) is None:
                raise Refusal(_NO_FILE)
            if self.scene and self.scene.is_dirty:
                raise Refusal(f"Save or revert {self.scene.file.path.name} first.")
            self.scene, self.history = EditedScene(self._scenes, path, self.recovery), History()
        scene = self._opened()
        scene.check_disk()
        draft = scene.compiled(scene.data)
        self._hold.reasons.add("edit")
        self.pause(False)
        if not self.is_editing:
            self.is_editing = self._has_edited = True
            self.control.stop()
        self._load(draft)
        self.say("")

    def play(self) -> None:
        """From edit mode, it starts the game afresh in the edited scene. Otherwise it ends a pause."""
        self.pause(False)
        if self.is_editing:
            self.commit()
            draft = self._opened().draft
            self.control.stop()  # a reload may have started something meanwhile
            self._load(draft)
            self._hold.reasons.discard("edit")
            self.is_editing = False
            self.say("")
            self.control.start()

    def _load(self, draft: Draft) -> None:
        self._opened().load(draft)
        self._follow()

    def _opened(self) -> EditedScene:
        if self.scene is None:
            if (current := self._scenes.current_scene) is None:
                raise Refusal(_NO_FILE)
            self.scene = EditedScene(self._scenes, current.path, self.recovery)
        return self.scene

    # What the files say

    def why_unsaved(self, id: int, kind: type[Record] | None = None) -> str | None:
        """Why a change to an entity, or to one of its components, could not be written to the scene's file."""
        try:
            self._declared(id, kind)
        except Refusal as refusal:
            return str(refusal)
        return None

    def written(self, id: int, kind: type[Record]) -> Data:
        """The fields that the edited file gives, as it spells them."""
        name = self.world.names.of(id) if id else None
        with suppress(Refusal):
            if self.scene and self.scene.is_in_world and (name or not id):
                return table_at(self.scene.data, self.scene.draft.keys_of(name, kind))
        return {}

    def _draft(self) -> Draft:
        scene = self._opened()
        if not scene.is_in_world:
            raise Refusal(f"The game has left {scene.file.path.name}, the edited scene. Stop goes back to it.")
        if scene.draft.needs_migration:
            raise Refusal(f"{scene.file.path.name} awaits migration. Run `cinder migrate` first.")
        return scene.draft

    def _declared(self, id: int, kind: type[Record] | None = None) -> tuple[str | None, dict[str, Array]]:
        """An entity's name, and the values that the files give one of its components."""
        draft, world = self._draft(), self.world
        if not id:
            return None, draft.resource(kind) if kind else {}
        name, maker = world.names.of(id), Entity(world, id)
        while ModelNode in maker and maker[ModelNode].owner:
            maker = maker[ModelNode].owner
        if name is None or not draft.number(maker.name or ""):
            raise Refusal(f"The game spawned this entity, so it is not in {draft.file.path.name}.")
        if kind is None:
            return name, {}
        given, base = draft.values(draft.number(name)), {}
        if maker.id != id and (models := self._services.find(Models)):
            node = Entity(world, id)[ModelNode]
            base = dict(models.values_of(node.model, node.node))
        if kind not in given and kind not in base:
            raise Refusal(f"The game added this {kind.__name__}, so it is not in {draft.file.path.name}.")
        return name, {**base.get(kind, {}), **given.get(kind, {})}

    # Fields

    def set(self, id: int, kind: type[Record], name: str, value: Any) -> None:
        self.preview(id, kind, name, value)
        self.commit()

    def preview(self, id: int, kind: type[Record], name: str, value: Any) -> None:
        """Shows a value at once. All of a drag's become one step at the next `commit`."""
        field = field_of(kind, name)
        if self.control.is_recording_or_replaying:
            raise Refusal(_RECORDED)
        if refers(field) or is_derived(kind):
            raise Refusal(f"`{field.label}` is read-only.")
        if self._pending and (id, kind, name) != self._pending[0].place:
            self.commit()
        if self.is_editing:
            self._declared(id, kind)
        now, stored = live.read(self.world, id, kind)[name], live.checked(field, value, self._content)
        first, _, touched = self._pending or (Write(id, kind, name, now, now), None, np.zeros(field.shape, bool))
        self._pending = replace(first, after=stored), value, touched | (stored != now)
        live.write(self.world, self._pending[0])

    def cancel(self) -> None:
        if pending := self._pending:
            self._pending = None
            live.write(self.world, pending[0].reversed())

    def commit(self) -> None:
        if self._pending is None:
            return
        write, given, touched = self._pending
        label = f"Set {write.kind.__name__}.{write.field}"
        live.write(self.world, write.reversed())  # so that the patch, and a refusal, start from what the scene gave
        self._pending = None
        if np.array_equal(write.before, write.after) or not live.has(self.world, write):
            return
        with suppress(Refusal):
            self._opened().check_disk()
        if reason := self.why_unsaved(write.entity, write.kind):
            self.history.add(Step(label, None, write))
            self.say(f"{reason} The change lasts until Stop.")
        else:
            field, old = fields_of(write.kind)[write.field], self.written(write.entity, write.kind).get(write.field)
            data, write = self._with_field(write, given, touched, old)
            self._change(label, self._draft().holding(data), write)
            self.say(
                f"The value took the place of the expression {old}."
                * (is_expression(field, old) and isinstance(old, str))
            )
        live.write(self.world, write)

    def _with_field(self, write: Write, given: Any, touched: Array, old: Any) -> tuple[Data, Write]:
        """Of a vector, only the items that the user changed are written: the simulation may have moved the rest."""
        draft, field = self._draft(), fields_of(write.kind)[write.field]
        name, declared = self._declared(write.entity, write.kind)
        was = declared.get(field.name, field.default)
        folders = draft.file.path.parent, self._content.root
        if isinstance(field, fields.Asset):
            new: Any = spelt_path(field, write.after.item(), old, *folders)
        elif isinstance(item := item_of(field), fields.Asset):
            new = [spelt_path(item, each, None, *folders) for each in spelt(field, write.after)]
        elif isinstance(field, fields.Quat):
            new = (
                spelt_triple([float(each) for each in given], old)
                if len(given) == 3
                else spelt(field, write.after, old)
            )
            write = replace(write, after=field.coerce(new))
        else:
            new = spelt(field, np.where(touched, write.after, was) if field.shape else write.after, old, was)
        return changes.with_field(draft, name, write.kind, field.name, new), write

    # Entities and components

    def add_entity(self, name: str, entry: Data, parent: int = 0) -> None:
        draft, above = self._changing(parent)
        name = draft.free_name(name.strip() or "entity", set())
        while self.world.names.find(name):
            name = draft.free_name(name, {name})
        entry = {self.world.registry.spelling(key): value for key, value in entry.items()}
        data = with_value(draft.data, ("entities", name), ({"parent": above} if above else {}) | entry)
        self._change(f"Add {name}", draft.holding(data), select=name)

    def duplicate(self, id: int) -> None:
        draft, name = self._changing(id)
        if ModelNode in Entity(self.world, id):
            raise Refusal(f"`{name}` is a node of a model's file. Duplicate the entity that has the Model.")
        data, copy = duplicated(draft, name)
        self._change(f"Duplicate {name}", draft.holding(data), select=copy)

    def delete(self, id: int) -> None:
        draft, name = self._changing(id)
        if ModelNode in Entity(self.world, id) and not self.is_editing:
            raise Refusal("A model's node can be deleted only in edit mode.")
        self._change(f"Delete {name}", draft.holding(changes.without_entity(draft, name)), select="")

    def add_component(self, id: int, kind: type[Component]) -> None:
        draft, name = self._changing(id)
        if kind in Entity(self.world, id):
            raise Refusal(f"`{name}` has a {kind.__name__} already.")
        key = draft.key_of(kind, draft.entry(name))
        self._change(f"Add {key}", draft.holding(changes.with_key(draft.data, name, key, {})))

    def remove_component(self, id: int, kind: type[Component]) -> None:
        draft, name = self._changing(id, kind)
        is_node = ModelNode in Entity(self.world, id)
        self._change(f"Remove {kind.__name__}", changes.without_component(draft, name, kind, is_node=is_node))

    def _changing(self, id: int, kind: type[Record] | None = None) -> tuple[Draft, str]:
        if self.control.is_recording_or_replaying:
            raise Refusal(_RECORDED)
        self.commit()
        self._opened().check_disk()
        if id and not Entity(self.world, id).alive:
            raise Refusal("The entity is gone.")
        return self._draft(), self._declared(id, kind)[0] or ""

    def _change(self, label: str, draft: Draft, write: Write | None = None, select: str | None = None) -> None:
        names = (None, None) if select is None else (self._selected[1] or "", select)
        step = Step(label, (self._opened().data, draft.data), write, names)
        self._show(draft, select)
        self.history.add(step)
        self.say("")

    def _show(self, draft: Draft, select: str | None) -> None:
        scene, current = self._opened(), self._scenes.current_scene
        brings_node_back = current is not None and removed_nodes(draft.table) < removed_nodes(current.table)
        scene.show(draft)
        if brings_node_back and self.is_editing:  # which a patch cannot do
            self._load(draft)
        if select is not None:
            self._selected = 0, select or None

    # History and the file

    def undo(self) -> None:
        self.commit()
        if self.history.done:
            self._redo(step := self.history.done[-1].reversed())
            self.history.undone.append(self.history.done.pop())
            self.say(f"Undid: {step.label}")

    def redo(self) -> None:
        self.commit()
        if self.history.undone:
            self._redo(step := self.history.undone[-1])
            self.history.done.append(self.history.undone.pop())
            self.say(f"Redid: {step.label}")

    def _redo(self, step: Step) -> None:
        if step.versions:
            scene = self._opened()
            scene.check_disk()
            self._show(scene.compiled(carried(*step.versions, scene.data)), step.selected[1])
        if step.write and not self.is_editing:
            live.write(self.world, step.write)

    def save(self) -> None:
        self.commit()
        if not (self.scene and self.scene.is_dirty):
            self.say("There is nothing to save.")
            return
        self.scene.save()
        self.say(f"Saved {self.scene.file.path.name}.")

    def save_copy(self) -> None:
        scene = self._opened()
        self.say(f"Saved a copy as {scene.file.save_copy(scene.data).name}.")

    def merge(self) -> None:
        """Takes the file as it is now on disk, with the unsaved edits on top."""
        self.commit()
        self._opened().reread(keep_edits=True)
        self.say("Your edits are now on top of the new file, and are not saved yet.")

    def revert(self) -> None:
        """Takes the file as it is now on disk. Undo brings the edits back."""
        self.commit()
        scene = self._opened()
        versions = scene.file.data, scene.data
        scene.reread(keep_edits=False)
        if versions[0] != versions[1]:
            self.history.add(Step("Revert", versions[::-1]))
        if self.is_editing:
            self._load(scene.draft)
        self.say("")

    def quit_discarding(self) -> None:
        self.cancel()
        self.recovery.forget()
        self.control.quit()

    def restore(self, copy: RecoveryCopy) -> None:
        """Puts the edits that an earlier run left on top of their scene, as it is now."""
        original, edited = SceneFile(copy.original).data, SceneFile(copy.edited).data
        self.edit(None if self.scene and same_file(self.scene.file.path, copy.scene) else copy.scene)
        scene = self._opened()
        if original.get("version") != scene.data.get("version"):
            raise Refusal(f"{copy.scene.name} has been migrated since. Copy your edits over from {copy.edited}.")
        self._change("Restore", scene.compiled(carried(original, edited, scene.data)))
        self.recovery.offered.remove(copy)
        if not scene.is_dirty or self.recovery.keep(scene.file, scene.data):
            copy.remove()
        self.say("Your edits are back, and are not saved yet.")

    def discard(self, copy: RecoveryCopy) -> None:
        self.recovery.offered.remove(copy)
        copy.remove()
