"""The one exception that means "the input is wrong", as opposed to "textodds is wrong"."""


class InputError(ValueError):
    """A mistake in a user's data, file or settings. The message says where, what was found and what to do."""


class ConvergenceWarning(UserWarning):
    """A solver stopped at its limit of passes before it reached its tolerance."""
