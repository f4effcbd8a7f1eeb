"""Wording and JSON that the command line, Telegram and the API share."""
