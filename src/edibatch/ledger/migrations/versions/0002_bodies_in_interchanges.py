"""A pack may leave its bodies to their interchanges. No table changes, but an earlier release must stay away."""

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    """The packs that are there are read as they are."""
