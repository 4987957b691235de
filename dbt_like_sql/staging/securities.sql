-- A CRSP security keeps its permno while its ticker changes, so it can have several rows.
-- group: market
SELECT security, ticker, share_class, cik, min(date) AS start_date, max(date) AS end_date
FROM {{ ref('prices') }}
GROUP BY ALL
