-- A study's CARs are those of cars. They differ only while some years of cars await a run with new prices or settings.
-- severity: warn
SELECT study, dimension, event_id, car
FROM {{ ref('study_events') }} AS studied
ANTI JOIN {{ ref('cars') }} AS stored ON stored.accession = event_id AND abs(stored.car - studied.car) < 1e-9
WHERE studied.car IS NOT NULL AND study != 'event-list'
