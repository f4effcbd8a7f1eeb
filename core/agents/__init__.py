"""The coding agents, one file each. `base.py` says what a file holds; `registry.py` lists them."""
