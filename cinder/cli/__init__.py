"""The `cinder` command, one file per subcommand."""
