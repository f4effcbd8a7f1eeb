#!/bin/sh
# Whatever goes wrong with signkeeper, the session must start as usual.
signkeeper unmerged --hook 2>/dev/null
exit 0
