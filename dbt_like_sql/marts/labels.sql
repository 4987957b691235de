-- The label that the models decided on.
-- group: labels
SELECT
    decided.* EXCLUDE (fiscal_year),
    units.accession,
    units.fiscal_year
FROM {{ ref('consensus') }} AS decided
JOIN {{ ref('label_units') }} AS units USING (rubric, unit_id)
WHERE units.fiscal_year IN $years AND label IS NOT NULL
