"""`cinder pack`: a game, the engine and Python in one folder that can be given to players."""
