"""What the commands do with a project besides playing it: validate, cook, graph, view and doctor."""
