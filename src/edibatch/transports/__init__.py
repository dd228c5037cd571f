"""Ports and inboxes. Each transport is a package here, and is listed in registry.py.

Importing this loads their settings, but none of their libraries.
"""

from edibatch.transports.http import AlarmSettings
from edibatch.transports.registry import AnyInbox, AnyPort, inbox_settings, port_settings
from edibatch.transports.settings import InboxSettings, PortSettings

__all__ = ["AlarmSettings", "AnyInbox", "AnyPort", "InboxSettings", "PortSettings", "inbox_settings", "port_settings"]
