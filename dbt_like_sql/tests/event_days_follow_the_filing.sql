-- Day 0 closes after the filing became public, and the entry day opens after it.
SELECT e.accession, e.public_at, e.day0, e.entry_date
FROM {{ ref('events') }} AS e
JOIN {{ ref('trading_days') }} AS reaction ON reaction.date = e.day0
JOIN {{ ref('trading_days') }} AS entry ON entry.date = e.entry_date
WHERE reaction.close_at <= e.public_at OR entry.open_at <= e.public_at OR e.entry_date < e.day0
