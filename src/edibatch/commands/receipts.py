from edibatch.commands.as2 import receive_mdn as receive_receipt

__all__ = ["receive_receipt"]
