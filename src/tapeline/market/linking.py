"""The fixed rule that gives each filing one security."""

PRICE_GAP_DAYS = 7  # a filing can come on a weekend, or just before today's prices

PICK_SECURITY = f"""
WITH candidates AS (
    SELECT f.accession, f.ticker, coalesce(f.filing_date, f.period) AS day, l.*,
        greatest(l.start_date - day, day - l.end_date, 0) AS days_away
    FROM placed AS f
    JOIN ticker_links AS l ON l.cik IS NOT DISTINCT FROM f.cik AND (f.cik IS NOT NULL OR l.symbol = f.ticker)
),
picked AS (
    SELECT accession, security, symbol, source AS link_source
    FROM candidates
    -- The link file has the last word on an issuer that it lists, and on the dates outside its spells too.
    WHERE CASE
        WHEN cik IN (SELECT cik FROM ticker_links WHERE source = 'link_file')
            THEN source = 'link_file' AND days_away = 0
        ELSE reused_from IS NULL OR day < reused_from
    END
    QUALIFY 1 = row_number() OVER (
        PARTITION BY accession
        ORDER BY
            (day BETWEEN priced_from - {PRICE_GAP_DAYS} AND priced_until + {PRICE_GAP_DAYS}) IS NOT TRUE,
            (symbol = ticker) IS NOT TRUE,
            source = 'edgar',
            days_away,
            list_position(['link_file', 'price_file', 'filings', 'edgar'], source),
            length(symbol),  -- common stock has a shorter ticker than preferred stock, warrants and notes
            symbol,
            named_until DESC,
            security
    )
)
SELECT * REPLACE (coalesce(ticker, nullif(regexp_extract(symbol, '^\\D.*'), '')) AS ticker)
FROM placed
LEFT JOIN picked USING (accession)
"""
"""Adds security and link_source to the filings in `placed`, whose tickers are spelt like BRK-B."""
