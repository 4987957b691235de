-- Every row of a gold file has a label, and names a unit that is in label_units.
-- severity: warn
SELECT gold_set, rubric, dimension, split, units - labelled AS rows_left_out
FROM {{ ref('gold_sets') }}
WHERE NOT is_drawn AND labelled < units
