-- Each filing has the sections and paragraphs that its extraction recorded, and no others.
SELECT *
FROM (SELECT accession, sections, paragraphs FROM {{ ref('extractions') }} WHERE fiscal_year IN $years)
FULL JOIN (
    SELECT accession, count(*) AS section_rows FROM {{ ref('sections') }} WHERE fiscal_year IN $years GROUP BY ALL
) USING (accession)
FULL JOIN (
    SELECT accession, count(*) AS paragraph_rows FROM {{ ref('paragraphs') }} WHERE fiscal_year IN $years GROUP BY ALL
) USING (accession)
WHERE sections IS DISTINCT FROM coalesce(section_rows, 0) OR paragraphs IS DISTINCT FROM coalesce(paragraph_rows, 0)
