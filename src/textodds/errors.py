"""The one exception that means "the input is wrong", as opposed to "textodds is wrong"."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A mistake in a user's data, file or settings. The message says where, what was found and what to do."""


class MissingExtra(InputError):
    """An optional dependency is not installed."""


class ConvergenceWarning(UserWarning):
    """A solver stopped at its limit of passes before it reached its tolerance."""


@contextmanager
def requiring(extra: str) -> Iterator[None]:
    """Around the imports that an extra provides, so that their absence gives the command that installs them."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtra(f'This needs {error.name}. Install it with: pip install "textodds[{extra}]"') from None
