-- The last rung's decisions stay the same when every input after them is corrupted. Fix or remove the features named.
SELECT cut_date, changed_features, changed_filings, changed_training, changed_scores
FROM {{ ref('lookahead_proof') }}
WHERE stage = 5 AND NOT passed
