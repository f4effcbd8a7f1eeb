"""The back ends that put one question to a model: Claude Code, Codex, or an HTTP endpoint."""
