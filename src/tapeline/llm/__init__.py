"""Language-model annotators: providers, batches, the budget and the audit log."""
