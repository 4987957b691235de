-- Everything here is a ratio or a dollar amount, so no later split can be read from it.
-- group: market
SELECT
    security,
    date,
    ret,
    volume,
    -- A day's open and close share one adjustment, so this is the adjusted open over the previous adjusted close.
    CASE WHEN NOT is_delisting THEN (1 + ret) * open / close - 1 END AS overnight_ret,
    CASE WHEN high >= low THEN (high - low) / close END AS high_low_range,
    close * volume AS dollar_volume,
    is_delisting
FROM {{ ref('prices') }}
WHERE ret IS NOT NULL
