-- For each model and window, every filing is in cars or in car_exclusions, and never in both.
WITH outcomes AS (
    SELECT accession, model, window_start, window_end FROM {{ ref('cars') }} WHERE fiscal_year IN $years
    UNION ALL
    SELECT accession, model, window_start, window_end FROM {{ ref('car_exclusions') }} WHERE fiscal_year IN $years
), due AS (
    SELECT accession FROM {{ ref('events') }} WHERE fiscal_year IN $years
), counted AS (
    SELECT accession, count(*) AS found, count(DISTINCT (model, window_start, window_end)) AS different
    FROM outcomes GROUP BY accession
)
SELECT accession, found
FROM due FULL JOIN counted USING (accession)
WHERE due.accession IS NULL OR found IS NULL OR found != different
    OR found != (SELECT count(DISTINCT (model, window_start, window_end)) FROM outcomes)
