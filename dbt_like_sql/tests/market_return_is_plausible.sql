-- The market's worst day lost 20%. A larger move is a bad price, and would reach every abnormal return around it.
-- severity: warn
SELECT date, ret FROM {{ ref('market_returns') }} WHERE abs(ret) > 0.25
