"""One extractor for each kind of lesson."""
