"""Jobs on text: the word count and the inverted index."""
