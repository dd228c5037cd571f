"""Takes sealed interchanges to their ports, in order and once."""

from edibatch.ledger.alarms import Alarm
from edibatch.ledger.deliveries.repairs import redeliver, settle
from edibatch.outbound.delivery.alarms import send_alarms
from edibatch.outbound.delivery.dispatcher import DeliveryReport, Dispatcher
from edibatch.outbound.delivery.reassigning import reassign
from edibatch.outbound.delivery.sender import Delivered

__all__ = [
    "Alarm",
    "Delivered",
    "DeliveryReport",
    "Dispatcher",
    "reassign",
    "redeliver",
    "send_alarms",
    "settle",
]
