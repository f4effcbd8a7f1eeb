from signkeeper.core.domain.sign import Layout, Sign


def sign(id="a1", **fields):
    words = {
        "title": "Use the wrapper",
        "problem": "`frob` is not on the PATH.",
        "solution": "Run `./frobw`.",
        "origin": "3 sessions",
    }
    return Sign(id=id, **(words | fields))


def bullet(id="b1", **fields):
    return sign(id, layout=Layout.BULLET, **fields)


def learning(id="l1", **fields):
    usual = {"learning": "success", "date": "2026-01-19", "problem": "", "origin": ""}
    return sign(id, layout=Layout.LEARNING, **(usual | fields))


def lay_out(root, files):
    """Makes files from {name: text}; a text such as "-> other.md" makes a link."""
    for name, text in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if text.startswith("-> "):
            path.symlink_to(text[3:])
        else:
            path.write_bytes(text.encode())
