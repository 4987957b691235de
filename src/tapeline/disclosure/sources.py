"""The tables that the disclosure is written from. They are apart from it so that declaring them imports nothing."""

READS = (
    *("label_units", "filings", "annotations", "annotator_labels", "consensus", "labels", "corrections"),
    *("llm_calls", "llm_prompts", "student_trainings", "cascade_audit", "filing_embeddings", "volatility_metrics"),
    *("gold_sets", "gold_labels", "gold_draws", "gold_codings", "gold_retirements", "coder_agreement"),
    *("instrument_versions", "versions_tried", "freezes", "test_looks"),
    *("label_status", "reference_verdicts", "reference_metrics", "probe_agreement"),
    *("study_events", "corrected_estimates", "robustness_summary", "lookahead_proof"),
    *("dictionaries", "tone", "tone_categories", "word_list_metrics", "text_peers"),
)
