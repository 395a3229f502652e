"""Reading TOML and YAML with positions, checking them, and the expression language."""
