from fake_edgar import sec  # noqa: F401
