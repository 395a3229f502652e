"""Sound: decoding, a compiled mixer, and sources that follow transforms."""
