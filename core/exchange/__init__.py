"""Lessons in other programs' formats: backlog files and improvement-loop learnings."""
