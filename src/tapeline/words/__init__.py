"""Text as counts of words: tokens, date-fenced search, text peers and year-on-year change."""
