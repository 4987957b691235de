"""The SEC's EDGAR service: finding filings and fetching them within its fair-access rules."""
