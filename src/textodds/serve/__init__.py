"""A model behind HTTP."""

from textodds.errors import requiring

with requiring("serve"):
    from textodds.serve.app import create_app
    from textodds.serve.listening import address, listen, run
from textodds.serve.served import ModelFile

__all__ = ["ModelFile", "address", "create_app", "listen", "run"]
