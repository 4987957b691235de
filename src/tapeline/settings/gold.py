"""[gold]: gold sets and validation."""

from tapeline.settings.toml_file import FilePaths, Section


class Gold(Section):
    """Gold sets and validation. `tapeline gold` draws a set and takes it through coding."""

    files: FilePaths = ()
    """Ready-made gold labels, a set per file: rubric, unit_id, dimension, label, and optionally source (person, filer,
    model), inclusion_probability and split (development, test)."""
