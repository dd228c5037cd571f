"""Takes documents in, from maps, files and inboxes, and stores a checked copy for each partner."""
