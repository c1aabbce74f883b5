"""The nouns of Crewhall: their tables and operations. No request, no HTML."""
