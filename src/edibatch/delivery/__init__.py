"""Takes sealed interchanges to their ports, in order and once, and keeps the record of it."""

from edibatch.delivery.alarms import Alarm, send_alarms
from edibatch.delivery.convoy import Delivered
from edibatch.delivery.courier import Courier, DeliveryReport
from edibatch.delivery.reassigning import reassign
from edibatch.delivery.receipts import receive_receipt
from edibatch.delivery.records import Delivery, KeptReceipt, Undelivered, history, undelivered
from edibatch.delivery.repairs import doubt_all, purge, redeliver, settle
from edibatch.ports import AlarmSettings

__all__ = [
    "Alarm",
    "AlarmSettings",
    "Courier",
    "Delivered",
    "Delivery",
    "DeliveryReport",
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
