# ruff: noqa
# fmt: off
from edibatch.edi.writing.protocol import *
Address = EnvelopeAddress
