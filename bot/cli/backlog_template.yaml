# Lessons for signkeeper to offer for review. Keep this file at .claude/learnings/backlog.yaml,
# and check it with `signkeeper backlog validate`.
version: 1
extracted-from: # a session or a sprint; optional

learnings:
# Copy these lines for each lesson, without the "# " at their start.
# - id: migrate-before-tests
#   status: pending # pending, approved, rejected or applied; each arrives pending
#   title: Migrate before testing
#   problem: The tests fail with "no such table" in a fresh checkout.
#   solution: Run `make migrate` before `make test`.
#   target: CLAUDE.md # optional: an instruction file or a folder, from the project's root
#   confidence: medium # low, medium or high; a high one is sent as a card
#   source: # optional
#     tool: Bash
#     command: make test
#     error: "no such table: orders"
