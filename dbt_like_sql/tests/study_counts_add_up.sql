-- Each classified event is counted in the table of reactions, or is left out with a reason.
WITH counted AS (
    SELECT study, dimension, label, events FROM {{ ref('reactions') }}
    WHERE specification = 'means' AND clustering = 'firm' AND outcome = 'car'
), outcomes AS (
    SELECT study, dimension, label, count(reason) AS left_out FROM {{ ref('study_events') }} GROUP BY ALL
), classified AS (
    SELECT study, dimension, label, count(*) AS classified FROM {{ ref('event_classes') }} GROUP BY ALL
)
SELECT *
FROM classified
FULL JOIN outcomes USING (study, dimension, label)
FULL JOIN counted USING (study, dimension, label)
WHERE classified IS DISTINCT FROM left_out + coalesce(events, 0)
