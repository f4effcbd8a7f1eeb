"""The facts behind `status`, `list`, `knowledge` and `doctor`."""
