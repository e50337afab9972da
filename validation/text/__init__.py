"""Numbers, tables and findings as words, for the terminal and the page alike."""
