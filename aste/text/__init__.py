"""Raw text to the words and pieces that a model reads, with offsets kept."""
