-- Labels that miss their pass mark are kept out of the studies; the report's validation page says why.
-- severity: warn
SELECT rubric, dimension FROM {{ ref('label_status') }} WHERE status = 'failed'
