# ruff: noqa
# fmt: off
from edibatch.edi.delimiters import *
