"""Words, sentences, languages and vocabularies."""
