"""Guards: rules that an agent's hook enforces, by denying a call before it runs."""
