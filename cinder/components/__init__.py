"""The components that more than one feature uses."""
