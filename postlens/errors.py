"""The one exception that pages and commands show to the user instead of a traceback."""


class PostlensError(Exception):
    """Something the user can put right. The message is one plain sentence."""
