# ruff: noqa
# fmt: off
from edibatch.edi.notation import *
from edibatch.edi import usual_delimiters as usual_delimiters
