"""Reports on executions. An execution is one agent session, or one run of a build agent."""
