"""A player's hands."""

import cinder


def press(app, *controls):
    """Returns the events that it caused, but for those of the focus."""
    found = []
    for control in controls:
        for value in (1, 0):
            app.input.inject(control, value)
            app.run_frame()
            found += [event for event in app.events.read(cinder.UiEvent) if event.kind != "focus"]
    return found


def point(app, place):
    app.input.inject("mouse.position", app.ui.center(place) if isinstance(place, str) else place)
    app.run_frame()


def click(app, place):
    point(app, place)
    return press(app, "mouse.left")
