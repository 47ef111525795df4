"""The two kinds of fault, which must never be recorded as each other."""


class InputError(Exception):
    """Something is wrong with one video. It becomes a rejected row and the run goes on."""


class RunError(Exception):
    """Something is wrong with the settings or the machine. The message says what, and the job fails."""
