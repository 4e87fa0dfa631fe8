"""One group for each further library. Its cases were written before wend was first run on it."""
