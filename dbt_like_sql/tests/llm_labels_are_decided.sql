-- These units have no label, as no majority or no usable reply was given. They wait for review.
-- severity: warn
SELECT rubric, agreement, count(DISTINCT unit_id) AS units
FROM {{ ref('consensus') }}
WHERE fiscal_year IN $years AND agreement IN ('disputed', 'failed')
GROUP BY ALL
