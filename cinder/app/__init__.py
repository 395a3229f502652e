"""Projects, the list of subsystems, and the App that owns them."""
