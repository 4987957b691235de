-- One accession seen twice is one filing: each fact comes from the most authoritative source that gives it. The fiscal
-- year is the one on the cover, else the one that the issuer's year end implies, else the calendar year.
-- group: catalog
WITH merged AS (
    SELECT
        accession,
        arg_min(
            COLUMNS([
                'cik', 'company', 'form', 'form_family', 'items', 'filing_date', 'accepted_at', 'period', 'sic',
                'size_bytes', 'stated_fiscal_year', 'fiscal_year_end', 'shares_outstanding'
            ]),
            (authority, source)
        ),
        -- A ticker in an index was chosen to match the user's prices, so it beats the filing's own.
        arg_min(ticker, (document_sha256 IS NOT NULL, authority, source)) AS ticker,
        arg_min(document_sha256, (authority, form_family IS NULL, -document_bytes, source)) AS document_sha256
    FROM {{ ref('filing_sources') }}
    WHERE error IS NULL
    GROUP BY accession
),

dated AS (
    SELECT
        *,
        coalesce(filing_date, timezone('America/New_York', accepted_at)::DATE) AS filed,
        -- A report belongs to the period that it covers, and an 8-K to the day that it was filed.
        if(form_family = '8-K' OR period IS NULL, coalesce(filed, period), period) AS placed_on,
        try_strptime('2000' || fiscal_year_end, '%Y%m%d')::DATE AS own_year_end
    FROM merged
),

year_ends AS (
    SELECT
        *,
        -- Years of 52 or 53 weeks end up to a week from the stated day, and one that ends on 2 January is last year's.
        coalesce(
            own_year_end,
            last_value(own_year_end IGNORE NULLS) OVER earlier,
            first_value(own_year_end IGNORE NULLS) OVER later
        ) - 7 AS year_end,
        placed_on - if(form_family = '8-K', 7, 14) AS day,
        year(day) + (strftime(day, '%m%d') > strftime(year_end, '%m%d'))::INTEGER AS ending_year
    FROM dated
    WINDOW
        earlier AS (PARTITION BY coalesce(cik::VARCHAR, accession) ORDER BY placed_on, accession),
        later AS (earlier ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)
),

years AS (
    SELECT
        *,
        -- Some retailers name a year after its start. The issuer's covers show whether it does.
        ending_year + coalesce(
            mode(stated_fiscal_year - ending_year ORDER BY accession)
            FILTER (stated_fiscal_year - ending_year IN (-1, 0) AND form_family != '8-K')
            OVER (PARTITION BY coalesce(cik::VARCHAR, accession), month(year_end)),
            0
        ) AS implied_year,
        coalesce(year(placed_on), year(try_strptime(regexp_extract(accession, '^\d{10}-(\d\d)', 1), '%y'))) AS calendar_year,
        CASE
            WHEN abs(stated_fiscal_year - coalesce(calendar_year, stated_fiscal_year)) <= 1 THEN 'stated'
            WHEN implied_year IS NOT NULL THEN 'year_end'
            ELSE 'calendar'
        END AS fiscal_year_basis,
        CASE fiscal_year_basis
            WHEN 'stated' THEN stated_fiscal_year WHEN 'year_end' THEN implied_year ELSE calendar_year
        END AS fiscal_year
    FROM year_ends
)

SELECT * FROM years WHERE fiscal_year IN $all_years
