"""The backend on pybullet, with what Cinder adds to it: sweeps, damping, locks and snapshots."""
