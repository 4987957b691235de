-- There was no consensus behind these labels: a single LLM gave them.
-- severity: warn
SELECT rubric, source, count(DISTINCT unit_id) AS units
FROM {{ ref('consensus') }}
WHERE fiscal_year IN $years AND agreement = 'single' AND contains(source, '/')
GROUP BY ALL
