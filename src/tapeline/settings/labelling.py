"""[labelling]: rubrics and their annotators."""

from tapeline.settings.toml_file import Section


class Labelling(Section):
    """Rubrics and their annotators."""
