-- EDGAR accepts a filing within days of its filing date. A wider gap points to a mistyped date or time.
-- severity: warn
SELECT accession, filing_date, accepted_at
FROM {{ ref('filings') }}
WHERE fiscal_year IN $years AND abs(filing_date - accepted_at::DATE) > 30
