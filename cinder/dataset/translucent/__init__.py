"""A plug-in that only a data set's games list. It adds what is labelled and translucent to `entity_id`."""

import cinder


class LabelledInDataset(cinder.Component):
    """The entity is an instance of one of a data set's categories."""


plugin = cinder.Plugin(components=[LabelledInDataset], pipeline="pipeline.toml")
