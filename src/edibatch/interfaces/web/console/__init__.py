"""The operator's console: pages rendered on the server, which work without their one small script."""
