"""Reports on one run of an agent or of a task runner."""
