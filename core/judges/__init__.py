"""Judges read episodes and word lessons. The gate checks what they propose."""
