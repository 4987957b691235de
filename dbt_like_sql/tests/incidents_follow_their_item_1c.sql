-- An incident's reaction is explained only by a 10-K that was public before its window, which opens on day -1.
SELECT reactions.accession, reactions.annual_accession
FROM {{ ref('incident_reactions') }} AS reactions
JOIN {{ ref('filings') }} AS annual ON annual.accession = reactions.annual_accession
WHERE annual.cik <> reactions.cik OR annual.filing_date > reactions.filing_date - 5
