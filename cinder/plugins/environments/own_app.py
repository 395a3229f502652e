"""A copy that has an App to itself. Any game can run so."""

from cinder import App, Game, Physics, Saves
from cinder.extend import Array
from cinder.plugins.environments.source import Source
from cinder.plugins.environments.stage import Stage


class OwnApp(Stage):
    def __init__(self, source: Source, app: App) -> None:
        super().__init__(source, 1)
        self._use(app)
        project, randomness = app.simulation.project, app.simulation.ctx.randomness
        # A snapshot would hold one seed's start, and need not hold what these keep in Python.
        has_hidden_state = type(app.game) is not Game or project.own_subsystems or project.manifest.data.get("plugins")
        self._start = None if has_hidden_state or randomness.take_snapshot().states else app.snapshot()

    def reset(self, rows: Array, seeds: Array) -> None:
        if self._start is None or self.app.get(Saves).names():  # one episode must not find another's saves
            self.app.close()
            self._use(self.source.start(int(seeds[0])))
            self._start = self._start and self.app.snapshot()
        else:
            self.app.restore(self._start)
            self.app.simulation.ctx.randomness.reseed(int(seeds[0]))
            self.app.simulation.ctx.quitting = False
            self.cameras.forget()
        self._vary(rows, seeds)
        if physics := self.app.simulation.subsystems.find(Physics):
            physics.take_as_placed()
