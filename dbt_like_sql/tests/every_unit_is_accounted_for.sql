-- Every unit has a label, or a reason why it has none.
SELECT units.rubric, units.unit_id
FROM {{ ref('consensus') }} AS decided
RIGHT JOIN {{ ref('label_units') }} AS units USING (rubric, unit_id)
WHERE units.fiscal_year IN $years
    AND (agreement IS NULL OR (label IS NULL) <> (agreement IN ('disputed', 'failed', 'waiting')))
