"""What all cameras share on the GPU: the world's instances, lights and materials, and the kept resources."""

from collections.abc import Container
from typing import Any

import numpy as np

from cinder.core.profile import Profiler
from cinder.gfx.blit import Blitter
from cinder.gfx.device import Device, GrowingBuffer
from cinder.gfx.resources import Buffer
from cinder.gfx.timers import PassTimers
from cinder.render.execute.atlas import ShadowAtlas
from cinder.render.execute.batches import Batches
from cinder.render.execute.candidates import Candidates, Wanted
from cinder.render.execute.fills import Fills
from cinder.render.execute.givens import Givens
from cinder.render.execute.inputs import FrameInput, Lighting
from cinder.render.execute.instances import Instances
from cinder.render.execute.memory import Memory
from cinder.render.execute.programs import Programs
from cinder.render.execute.supplies import Supplies
from cinder.render.execute.textures import Textures
from cinder.render.execute.uniforms import SAMPLERS, TILE
from cinder.render.light_limits import MAX_TILES


class GpuScene:
    def __init__(self, device: Device, programs: Programs, profiler: Profiler) -> None:
        self.profiler = profiler
        self.device = device
        self.programs = programs
        self.blitter = Blitter(device)
        self.timers = PassTimers(device)
        self.textures = Textures(device, self.blitter)
        self.givens = Givens(device, self.textures)
        self.batches = Batches(device, self.textures, programs)
        self.instances = Instances(device, self.batches)
        self._candidates: dict[Wanted, Candidates] = {}
        self.atlas = ShadowAtlas()
        self.kept = Memory(device)
        self.drawn: dict[Any, Any] = {}
        """What each cached pass, or tile of one, last drew from."""
        self.runs: dict[str, int] = {}
        """How often each cached pass has run."""
        self.stepped: dict[Any, int] = {}
        """The frame in which each pass that writes only kept resources last ran."""
        self.lines = GrowingBuffer(device, "debug lines", "VERTEX")
        self.line_instance = device.buffer("the debug lines' draw list", 4, "VERTEX")
        self._samplers = [device.raw.create_sampler(**options) for options in SAMPLERS.values()]
        self.supplies = Supplies(device, self.textures, self._samplers[list(SAMPLERS).index("linear_clamp")])
        self.fills = Fills(device)
        self._lights = GrowingBuffer(device, "lights", "STORAGE")
        self._tiles = device.buffer("shadow tiles", MAX_TILES * TILE.dtype.itemsize, "UNIFORM|COPY_DST")
        self._sent: tuple[Lighting | None, bytes, bytes] = (None, b"", b"")
        self._allotted: object = None
        self._panorama: object = None

    @property
    def bound(self) -> tuple[Any, ...]:
        """What `shared_groups`, and every step's commands, depend on."""
        return *self.instances.buffers, self._lights.buffer, self.textures.environment, self.timers.timestamps

    def sync(self, frame: FrameInput) -> None:
        if frame.lighting.panorama is not self._panorama:
            self._panorama = frame.lighting.panorama
            self.textures.set_environment(self._panorama)
        sizes = {camera.id: camera.size for camera in frame.cameras if camera.to_texture}
        if (sizes or self.textures.cameras) and self.textures.set_cameras(sizes):
            self.batches.forget_groups()
        if self.textures.live and self.textures.follow_live():
            self.batches.forget_groups()
            self.supplies.forget_images()
        self.givens.value_of = frame.given
        fits_cascades = bool(frame.lighting.shadowed_suns) and any(camera.orthographic for camera in frame.cameras)
        measures_all = fits_cascades or len(frame.lighting.shadowed) > 0
        disturbed = self.instances.sync(frame.poses, self.atlas.spheres, measures_all=measures_all)
        if len(disturbed):
            self.atlas.disturb(disturbed)
        if len(frame.lines):
            self.lines.fill(frame.lines)

    def candidates(self, wanted: Wanted) -> Candidates:
        if wanted not in self._candidates:
            self._candidates[wanted] = Candidates(wanted, self.device, self.instances, self.batches)
        return self._candidates[wanted]

    def forget_candidates(self, kept: Container[Any]) -> None:
        for wanted in [each for each in self._candidates if each not in kept]:
            self._candidates.pop(wanted).close()

    def sweep(self, kept: set[Any]) -> None:
        """Frees the meshes and images that are not in `kept`, and that no instance uses."""
        self.batches.free_unused(kept)
        drawn = {texture.image for batch in self.batches.items.values() for _, texture in batch.look.textures}
        self.textures.free_all_but(kept | drawn)
        self.instances.forget_meshes()
        self.supplies.forget_images()
        for candidates in self._candidates.values():
            candidates.members = []

    def allot_shadows(self, frame: FrameInput, atlas_side: int) -> None:
        lighting = frame.lighting
        before, self._allotted = self._allotted, (frame.cameras, atlas_side)
        if lighting is self._sent[0] and (not len(lighting.shadowed) or before == self._allotted):
            return
        if not (len(lighting.shadowed) or len(self.atlas.spheres) or self.atlas.unserved):
            self._lights.fill(lighting.lights)
            self._sent = (lighting, b"", self._sent[2])
            return
        first_tiles = self.atlas.allot(lighting, frame.cameras, atlas_side)
        sending = (lighting, first_tiles.tobytes(), self.atlas.records.tobytes())
        if lighting is not self._sent[0] or sending[1] != self._sent[1]:
            lights = lighting.lights.copy()
            lights["first_tile"] = first_tiles
            self._lights.fill(lights)
        if sending[2] and sending[2] != self._sent[2]:
            self.device.write(self._tiles, np.frombuffer(sending[2], np.uint8))
        self._sent = sending

    def shared_groups(self, frame: Buffer, output: dict[str, Any], *, for_geometry: bool) -> tuple[Any, Any]:
        """Bind group 0, for each of the instances' turns."""
        first, second, instances = (each.binding() for each in self.instances.buffers[:3])
        own = {"frame": frame.binding(), "output": output, "instances": instances}
        even, odd = (
            self.group_with(**own, transforms=turn, lights=self._lights.buffer.binding(), for_geometry=for_geometry)
            for turn in ((first, second), (second, first))
        )
        return even, odd

    def group_with(
        self, *, frame: Any, output: Any, transforms: tuple[Any, Any], instances: Any, lights: Any, for_geometry: bool
    ) -> Any:
        """Bind group 0, in the order of `SHARED_BINDINGS`. `transforms` are this frame's and the last one's."""
        joints, deformations, tiles = (each.binding() for each in (*self.instances.buffers[3:], self._tiles))
        own = [frame, frame, output, *self._samplers, *transforms, instances, joints, deformations, lights, tiles]
        own += [] if for_geometry else [self.textures.environment.view()]
        layout = self.programs.geometry_layout if for_geometry else self.programs.shared_layout
        return self.device.bind_group(layout, own)

    def close(self) -> None:
        self.forget_candidates(())
        for part in (self.timers, self.textures, self.batches, self.instances, self.supplies, self.kept, self.givens):
            part.close()
        for buffer in (self.lines, self.line_instance, self._lights, self._tiles):
            buffer.free()
