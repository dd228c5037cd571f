"""The workspace that `demo` serves. All in it is invented, and all went through the real engine."""

from edibatch.interfaces.web.demo.history import populate
from edibatch.interfaces.web.demo.partners import answering

__all__ = ["answering", "populate"]
