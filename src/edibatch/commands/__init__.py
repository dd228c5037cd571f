"""What each command does, whichever interface it comes from."""
