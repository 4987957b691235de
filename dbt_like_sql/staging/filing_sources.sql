-- A document's accession comes from its header, else from the index row that names the file, else from the file's or
-- folder's name, else from an identical file. With none of those it is named after its content.
-- group: catalog
WITH indexed AS (
    SELECT path, arg_min(accession, (file_order, "row")) AS accession
    FROM {{ ref('filing_index') }}
    GROUP BY path
),

named AS (
    SELECT d.* REPLACE (coalesce(d.accession, indexed.accession, d.named_accession) AS accession)
    FROM {{ ref('documents') }} AS d
    LEFT JOIN indexed USING (path)
),

files AS (
    SELECT * REPLACE (
        coalesce(
            accession,
            min(accession) FILTER (document_sha256 IS NOT NULL) OVER (PARTITION BY document_sha256),
            'local-' || left(document_sha256, 14)
        ) AS accession
    )
    FROM named
),

index_rows AS (
    SELECT i.* REPLACE (coalesce(files.accession, i.accession) AS accession)
    FROM {{ ref('filing_index') }} AS i
    LEFT JOIN files USING (path)
),

-- A download counts while the settings ask for it. One that is pending is no filing yet.
downloads AS (
    SELECT d.* EXCLUDE (fiscal_year) REPLACE (coalesce(d.size_bytes, listed.size_bytes) AS size_bytes)
    FROM {{ ref('edgar_downloads') }} AS d
    JOIN (
        SELECT accession, max(size_bytes) AS size_bytes FROM {{ ref('edgar_listings') }} GROUP BY accession
    ) AS listed USING (accession)
    WHERE d.status != 'pending'
)

SELECT path AS source, if(is_submission, 0, 1000000) AS authority, * FROM files
UNION ALL BY NAME
SELECT 'EDGAR ' || accession AS source, 0 AS authority, * FROM downloads
UNION ALL BY NAME
SELECT
    file || ', row ' || "row" AS source,
    1 + file_order AS authority,
    * REPLACE (
        coalesce(error, if(accession IS NULL, 'no accession, and no usable document at its path', NULL)) AS error
    )
FROM index_rows
