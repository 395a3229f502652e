"""From a game's files to its plans. Nothing here is live, so simulations can share it."""
