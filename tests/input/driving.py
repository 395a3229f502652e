"""Feeding an App's input in tests."""


def step(app, *changes, frames=1):
    """`"key.w"` presses, `"-key.w"` releases, and a pair gives a value. Then it runs."""
    for change in changes:
        app.input.inject(*((change.lstrip("-"), change[0] != "-") if isinstance(change, str) else change))
    app.run(frames)
    return app.input


def frames_pressed(app, action, script, frames):
    """The frames in which the action is just pressed. `script` holds the changes before each frame."""
    return [frame for frame in range(frames) if step(app, *script.get(frame, "").split()).just_pressed(action)]
