"""The binding language and the state of actions."""
