"""The editor: a model as the judge. Nothing here calls it; `learn/editing.py` does.

`digest` groups episodes into items, and `question` chooses what fits in one prompt. `answer`
checks the reply and adds it to the editor's state, from which `findings` makes lessons.
"""
