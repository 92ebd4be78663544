from Testing.support.mrml import session  # noqa: F401
