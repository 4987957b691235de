-- No label of a dimension that missed its pass mark is released to the studies.
SELECT DISTINCT rubric, dimension
FROM {{ ref('study_labels') }}
SEMI JOIN (SELECT * FROM {{ ref('label_status') }} WHERE status = 'failed') USING (rubric, dimension)
