"""The one error that users are meant to see."""


class HlsError(Exception):
    """Bad input or a missing resource. The message names the cause and, where known, the fix."""
