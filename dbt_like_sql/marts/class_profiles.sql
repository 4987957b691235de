-- A mean can come from a few large moves, or from earnings released on the same days.
-- group: event_study
SELECT
    study,
    dimension,
    label,
    count(*) AS events,
    median(car) AS median_car,
    median(abs(car)) AS median_abs_car,
    avg(is_near_earnings::INTEGER) AS share_near_earnings,
    -- Summed in a fixed order, so that every run gives the same last digit.
    avg(abs(car) ORDER BY event_id) FILTER (is_near_earnings) AS abs_car_near_earnings,
    avg(abs(car) ORDER BY event_id) FILTER (NOT is_near_earnings) AS abs_car_otherwise,
    avg(is_filed_late::INTEGER) AS share_filed_late,
    avg((NOT is_time_known)::INTEGER) AS share_time_unknown
FROM {{ ref('study_events') }}
WHERE reason IS NULL
GROUP BY ALL
