"""The time zone of EDGAR and the NYSE."""

NEW_YORK = "America/New_York"
