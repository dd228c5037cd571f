"""The stages that a document of ours goes through: intake, routing, release, delivery and acknowledgment."""
