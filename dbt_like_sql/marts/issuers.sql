-- Each fact comes from the latest filing that gives it.
-- group: catalog
SELECT
    cik,
    arg_max(
        COLUMNS(['company', 'sic', 'fiscal_year_end', 'shares_outstanding']),
        (filing_date IS NOT NULL, filing_date, accession)
    ),
    max(filing_date) FILTER (shares_outstanding IS NOT NULL) AS shares_filed_on,
    max(filing_date) AS last_filed_on
FROM {{ ref('filing_catalog') }}
WHERE cik IS NOT NULL
GROUP BY cik
