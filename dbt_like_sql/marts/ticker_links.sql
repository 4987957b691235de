-- A stated ticker leads to the permnos that had it at the time, where the prices are CRSP's, and otherwise to itself.
-- group: market
WITH stated AS (
    SELECT cik, symbol, start_date, end_date, source FROM {{ ref('stated_tickers') }}
    UNION ALL
    SELECT cik, security, min(start_date), max(end_date), 'price_file'
    FROM {{ ref('securities') }}
    WHERE cik IS NOT NULL
    GROUP BY ALL
),

-- CRSP keeps the class apart: its BRK of class B is BRK-B, and its GOOGL of class A is GOOGL.
other_names AS (
    SELECT security, unnest([ticker, ticker || '-' || share_class]) AS symbol, start_date, end_date
    FROM {{ ref('securities') }}
    WHERE security != ticker
),

resolved AS (
    SELECT s.*, coalesce(n.security, s.symbol) AS security, max(n.end_date) AS named_until
    FROM stated AS s
    LEFT JOIN other_names AS n
        ON n.symbol = s.symbol
        AND n.start_date <= coalesce(s.end_date, n.start_date)
        AND n.end_date >= coalesce(s.start_date, n.end_date)
    GROUP BY ALL
),

priced AS (
    SELECT security, min(start_date) AS priced_from, max(end_date) AS priced_until
    FROM {{ ref('securities') }}
    GROUP BY ALL
),

holders AS (
    SELECT cik, symbol, min(start_date) AS start_date, max(end_date) AS end_date, bool_or(source = 'edgar') AS is_listed
    FROM stated
    WHERE source IN ('filings', 'edgar')
    GROUP BY ALL
),

filers AS (SELECT cik, min(filing_date) AS first_filed FROM {{ ref('filing_catalog') }} GROUP BY ALL),

-- Vendors file a company's whole history under its latest ticker, in place of an earlier holder's. Only some years
-- are fetched from EDGAR, so the history of a holder that EDGAR lists may go back any distance.
reused AS (
    SELECT
        earlier.cik,
        earlier.symbol AS security,
        min(CASE WHEN later.is_listed THEN DATE '1900-01-01' ELSE filers.first_filed END) AS reused_from
    FROM holders AS earlier
    JOIN holders AS later
        ON later.symbol = earlier.symbol AND later.cik != earlier.cik AND later.start_date > earlier.end_date
    LEFT JOIN filers ON filers.cik = later.cik
    GROUP BY ALL
)

SELECT
    resolved.*,
    priced_from,
    priced_until,
    CASE WHEN source IN ('filings', 'edgar') THEN reused_from END AS reused_from
FROM resolved
LEFT JOIN priced USING (security)
LEFT JOIN reused USING (cik, security)
WHERE source != 'edgar' OR cik IN (SELECT cik FROM filers)
