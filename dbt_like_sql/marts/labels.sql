-- The label that the models decided on, unless a reviewer has corrected it. A correction holds for the text that the
-- reviewer saw.
-- group: labels
WITH latest AS (
    SELECT rubric, unit_id, text_hash, dimension, arg_max(label, corrected_at) AS label
    FROM {{ ref('corrections') }}
    GROUP BY ALL
)
SELECT
    rubric,
    rubric_version,
    unit_id,
    dimension,
    coalesce(latest.label, decided.label) AS label,
    units.accession,
    units.fiscal_year,
    if(latest.label IS NULL, confidence, NULL) AS confidence,
    if(latest.label IS NULL, source, 'correction') AS source,
    if(latest.label IS NULL, agreement, 'corrected') AS agreement
FROM {{ ref('consensus') }} AS decided
JOIN {{ ref('label_units') }} AS units USING (rubric, unit_id)
LEFT JOIN latest USING (rubric, unit_id, text_hash, dimension)
WHERE units.fiscal_year IN $years AND coalesce(latest.label, decided.label) IS NOT NULL
