-- EDGAR lists only today's tickers. Name a company that it no longer lists by CIK, or link it in [inputs] links.
-- severity: warn
SELECT count(*) AS not_found, string_agg(named_as, ' ' ORDER BY named_as) AS names
FROM (SELECT DISTINCT named_as FROM {{ ref('edgar_universe') }} WHERE cik IS NULL)
HAVING count(*) > 0
