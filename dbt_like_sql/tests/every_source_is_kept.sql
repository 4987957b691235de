-- There is one source for each file and each index row.
SELECT *
FROM (SELECT count(*) AS sources FROM {{ ref('filing_sources') }}),
    (SELECT count(*) AS files FROM {{ ref('documents') }}),
    (SELECT count(*) AS index_rows FROM {{ ref('filing_index') }})
WHERE sources != files + index_rows
