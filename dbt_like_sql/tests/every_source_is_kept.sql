-- There is one source for each file, each index row and each finished download of the sample.
SELECT *
FROM (SELECT count(*) AS sources FROM {{ ref('filing_sources') }}),
    (SELECT count(*) AS files FROM {{ ref('documents') }}),
    (SELECT count(*) AS index_rows FROM {{ ref('filing_index') }}),
    (
        SELECT count(*) AS downloads
        FROM {{ ref('edgar_downloads') }} SEMI JOIN {{ ref('edgar_listings') }} USING (accession)
        WHERE status != 'pending'
    )
WHERE sources != files + index_rows + downloads
