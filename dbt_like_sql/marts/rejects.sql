-- Nothing that was given is dropped in silence: it is part of a filing, or it is here.
-- group: filings
SELECT
    s.source,
    s.accession,
    coalesce(
        s.error, e.error, 'no filing date or period in a year that Tapeline holds; give it one in an index file'
    ) AS reason
FROM {{ ref('filing_sources') }} AS s
LEFT JOIN {{ ref('filing_catalog') }} AS c USING (accession)
LEFT JOIN {{ ref('extractions') }} AS e ON e.accession = s.accession AND e.document_sha256 = s.document_sha256
WHERE s.error IS NOT NULL OR e.error IS NOT NULL OR c.accession IS NULL
