"""Turn SEC filings into validated measurements, and test them against the market."""
