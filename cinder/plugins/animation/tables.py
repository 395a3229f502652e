"""The records that the kernels read and write. `LAYER`, `LAG` and `PARAMETER` are saved, so they can never change."""

from typing import Annotated, Any

import numpy as np

from cinder.extend import Array, spelled

MAX_LAYERS, MAX_PARAMETERS, TRACKS = 8, 32, 6
MODES = ("loop", "once", "ping_pong")
PATHS = ("translation", "rotation", "scale", "weights")
INTERPOLATIONS = ("STEP", "LINEAR", "CUBICSPLINE")


def _record(**fields: Any) -> np.dtype[Any]:
    return np.dtype(list(fields.items()), align=True)


_INT, _FLOAT = np.int32, np.float32
_EACH_TRACK = (_FLOAT, (TRACKS,))

# What an animator remembers. A key stands for a name, so that a save outlives an edit of its graph; 0 is none.

PARAMETER = _record(key=_FLOAT, wanted=_FLOAT, value=_FLOAT)
LAYER = _record(
    fade_rate=_FLOAT,  # the weight that the first track gains in a second
    locked=_FLOAT,  # 1 while a fade that cannot be interrupted lasts
    elapsed=_FLOAT,
    progress=_FLOAT,
    finished=_FLOAT,
    leader=_FLOAT,  # the node whose events fire, counted from 1 within the state
    time=_FLOAT,  # what `Animator.time` was last set to; another value there is a seek
    key=_EACH_TRACK,  # the first track plays the current state, and the rest those that are fading out
    phase=_EACH_TRACK,  # 0 to 1
    weight=_EACH_TRACK,
    returning=_EACH_TRACK,  # 1 on the way back of a ping-pong
)

LAG = _record(elapsed=np.float64, progress=np.float64, phase=np.float64)
"""What rounding has taken from a layer's float32 sums, since its current state was entered."""
MOST_LAG = {"elapsed": 1 / 120, "progress": 1e-4}
"""A smaller lag is passed over: it could only move a transition to another tick than a recording has it on."""

# A graph. An `input` is a column of the evaluated expressions, and `first` and `end` bound a run of another table.

PLAN = _record(
    first_state=_INT, end_state=_INT, start=_INT, first_transition=_INT, end_transition=_INT, weight_input=_INT
)
STATE = _record(
    key=_FLOAT,
    mode=_INT,  # -1 is the animator's own
    speed_input=_INT,
    moves=_INT,  # whether it has root motion
    first_node=_INT,
    end_node=_INT,
    first_transition=_INT,
    end_transition=_INT,
)
TRANSITION = _record(target=_INT, input=_INT, fade=_FLOAT, interruptible=_INT, sync=_INT)
NODE = _record(
    clip=_INT,  # -1 for a blend
    first_child=_INT,
    end_child=_INT,
    x_input=_INT,
    y_input=_INT,
    x=_FLOAT,  # its place in its parent
    y=_FLOAT,
    backwards=_INT,
    length=_FLOAT,  # the clip's duration over the node's speed
    duration=_FLOAT,
    first_event=_INT,
    end_event=_INT,
    first_step=_INT,  # in the root's path
    end_step=_INT,
)

# Clips. A pose is a row of floats, in which each target (a node's translation, say) has `width` from `offset`.

TARGET = _record(node=_INT, path=_INT, offset=_INT, width=_INT)
CHANNEL = _record(target=_INT, interpolation=_INT, first_time=_INT, keys=_INT, first_value=_INT)

# One tick's work.

RUN = _record(
    row=_INT,  # of the animator, in its archetype
    wanted=_INT,  # a state that the game asked for, or -1
    current=_INT,
    waiting=_INT,  # whether a transition may be due that this tick could not take
    mode=_INT,
    speed=_FLOAT,
    fade=_FLOAT,
    time=_FLOAT,
    plays=_INT,
    moving=_FLOAT,  # the weight of the states that have root motion
    x=np.float64,  # this tick's root motion, in the model's space
    z=np.float64,
    yaw=np.float64,
)
PLAY = _record(layer=_INT, layer_weight=_FLOAT, clip=_INT, time=_FLOAT, weight=_FLOAT)

Layers = Annotated[Array, spelled(LAYER, ":, ::1")]
Lags = Annotated[Array, spelled(LAG, ":, ::1")]
Parameters = Annotated[Array, spelled(PARAMETER, ":, ::1")]
Plans = Annotated[Array, spelled(PLAN)]
States = Annotated[Array, spelled(STATE)]
Transitions = Annotated[Array, spelled(TRANSITION)]
Nodes = Annotated[Array, spelled(NODE)]
Targets = Annotated[Array, spelled(TARGET)]
Channels = Annotated[Array, spelled(CHANNEL)]
Runs = Annotated[Array, spelled(RUN)]
Plays = Annotated[Array, spelled(PLAY, ":, ::1")]
Mask2 = Annotated[Array, "boolean[:, ::1]"]
Numbers = Annotated[Array, "int32[::1]"]
