-- Every published score enters at an open after its filing became public.
SELECT accession, public_at, open_at
FROM {{ ref('ranking_scores') }} AS scores
JOIN {{ ref('events') }} USING (accession)
JOIN {{ ref('trading_days') }} AS days ON days.date = scores.entry_date
WHERE coalesce(open_at <= public_at, scores.entry_date <= filing_date)
