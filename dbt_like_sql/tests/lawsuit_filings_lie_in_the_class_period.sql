-- A case is studied through filings of its class period, or is left out with a reason.
SELECT case_id, accession, reason
FROM {{ ref('lawsuits') }}
LEFT JOIN {{ ref('lawsuit_filings') }} USING (case_id)
WHERE (accession IS NULL) = (reason IS NULL) OR filing_date NOT BETWEEN class_start AND class_end
