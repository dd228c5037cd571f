"""Takes sealed interchanges to their ports, in order and once, and keeps the record of it."""

from edibatch.outbound.delivery.alarms import Alarm, send_alarms
from edibatch.outbound.delivery.dispatcher import DeliveryReport, Dispatcher
from edibatch.outbound.delivery.reassigning import reassign
from edibatch.outbound.delivery.receipts import receive_receipt
from edibatch.outbound.delivery.records import Delivery, KeptReceipt, Undelivered, history, undelivered
from edibatch.outbound.delivery.repairs import doubt_all, purge, redeliver, settle
from edibatch.outbound.delivery.sender import Delivered
from edibatch.transports import AlarmSettings

__all__ = [
    "Alarm",
    "AlarmSettings",
    "Delivered",
    "Delivery",
    "DeliveryReport",
    "Dispatcher",
    "KeptReceipt",
    "Undelivered",
    "doubt_all",
    "history",
    "purge",
    "reassign",
    "receive_receipt",
    "redeliver",
    "send_alarms",
    "settle",
    "undelivered",
]
