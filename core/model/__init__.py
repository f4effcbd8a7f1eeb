"""The optional model. It is asked, never trusted, and not even imported unless it is configured."""
