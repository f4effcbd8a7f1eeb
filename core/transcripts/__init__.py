"""One reader for each agent, all giving the same `Session`."""
