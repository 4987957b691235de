"""Filing triage: which of the 8-Ks public before a day's open to read first, and how honestly that is measured."""
