"""Every table's declaration, a module per subject."""
