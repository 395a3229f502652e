"""The window, its events and gamepads, through SDL. The only place with per-OS branches."""
