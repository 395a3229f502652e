"""Animation: clips, and graphs of states that blend them."""
