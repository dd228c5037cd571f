"""What partners send us: telling it from what we are to send, checking it, acknowledging it, and making its rows."""
