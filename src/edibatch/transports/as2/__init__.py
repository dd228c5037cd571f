"""AS2 (RFC 4130), with compression (RFC 5402)."""
