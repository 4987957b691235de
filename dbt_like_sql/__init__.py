"""SQL models (staging/, marts/) and SQL tests (tests/), one SELECT per file."""
