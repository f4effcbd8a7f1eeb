"""SQLite, the one record."""
