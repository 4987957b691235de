"""Which of the filings public before a day's open should be read first."""
