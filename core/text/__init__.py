"""Working with text: decoding files, validating input, parsing shell, removing secrets."""
