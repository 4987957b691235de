"""From files and index rows to one record per accession."""
