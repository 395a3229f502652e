"""The backend on Rapier."""
