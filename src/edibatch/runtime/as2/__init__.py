"""What AS2 partners post to `serve`: their messages, and the MDNs that answer ours."""
