"""The game's own interface: a HUD and menus from a manifest."""
