# ruff: noqa
# fmt: off
from edibatch.edi.writing.spelling import *
