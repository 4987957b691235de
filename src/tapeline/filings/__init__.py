"""From the bytes of one filing to its metadata, sections and paragraphs."""
