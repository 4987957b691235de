"""Tables in users' files: one reader and one writer."""
