"""The pipeline from transcripts to proposals."""
