"""From what the arm senses to its motors' speeds. The game and train.py share this."""

import numpy as np

JOINTS = ("turret", "shoulder", "elbow")
TOP_SPEED = 90  # degrees a second, as in lab/environment.toml
WAYS, POSES = ("side", "up", "out"), ("always", "sin_upper", "cos_upper", "sin_fore", "cos_fore")
FEATURES = [f"{way}_{pose}" for way in WAYS for pose in POSES]


def features(angles: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """Each way to the goal, as the turret faces, times each measure of the arm's pose. (..., 3) twice to (..., 15)."""
    turn, upper, elbow = np.moveaxis(np.radians(angles), -1, 0)
    x, y, z = np.moveaxis(offset, -1, 0)
    ways = np.stack([x * np.cos(turn) - z * np.sin(turn), y, x * np.sin(turn) + z * np.cos(turn)], axis=-1)
    fore = upper + elbow
    poses = np.stack([np.ones_like(upper), np.sin(upper), np.cos(upper), np.sin(fore), np.cos(fore)], axis=-1)
    return (ways[..., :, None] * poses[..., None, :]).reshape(*turn.shape, len(FEATURES))


def act(weights: np.ndarray, angles: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """`weights` is (15, 3), or (copies, 15, 3) for a policy in each copy."""
    return TOP_SPEED * np.tanh(np.einsum("...f,...fj->...j", features(angles, offset), weights))
