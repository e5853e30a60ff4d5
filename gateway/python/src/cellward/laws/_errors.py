class Refused(ValueError):
    """Input breaks a law. The message says how."""
