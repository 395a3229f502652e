import pytest


@pytest.fixture
def bind(write, start):
    """Starts a game whose input manifest has these lines."""

    def bind(lines, **options):
        write("input.toml", f'kind = "input"\n{lines}')
        return start(render=False, subsystems=["input", "gameplay"], overrides={"input": "input.toml"}, **options)

    return bind
