"""Small finished games, each a project that `cinder new --template` can start from."""
