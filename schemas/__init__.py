"""One JSON Schema per manifest kind."""
