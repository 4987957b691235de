-- A paragraph has 20 to 500 words.
SELECT paragraph_id, accession, item, words
FROM {{ ref('paragraphs') }}
WHERE fiscal_year IN $years AND words NOT BETWEEN 20 AND 500
