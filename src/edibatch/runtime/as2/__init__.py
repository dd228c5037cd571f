"""The AS2 work of `serve`: messages from partners, the MDNs that answer them, and the MDNs that answer ours."""
