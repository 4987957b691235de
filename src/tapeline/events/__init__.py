"""Event studies: abnormal returns around events, and inference on them."""
