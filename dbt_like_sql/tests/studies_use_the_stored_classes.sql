-- A study holds every classified event, in the class that event_classes gives it.
SELECT study, dimension, event_id, studied.label, classes.label AS class
FROM {{ ref('study_events') }} AS studied
FULL JOIN {{ ref('event_classes') }} AS classes USING (study, dimension, event_id)
WHERE studied.label IS DISTINCT FROM classes.label
