"""Pure judgements about lessons: confidence, duplicates, proof."""
