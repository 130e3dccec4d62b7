"""Format 2: the two indexes. Filling them needs the key, so `guard.ledger.upgrade` does that."""

from alembic import op
from sqlalchemy import BigInteger, Column, Double, Integer, LargeBinary, String

revision = "2"
down_revision = "1"


def upgrade() -> None:
    # A running replica of format 1 would add messages that nothing indexes. This makes it fail closed.
    op.alter_column("guard_workspaces", "writers", new_column_name="recent_writers")
    op.add_column("guard_workspaces", Column("indexed_to", BigInteger))
    op.execute("UPDATE guard_workspaces SET indexed_to = 0")
    op.add_column("guard_records", Column("arrival", BigInteger))
    op.create_index("guard_records_arrival", "guard_records", ["workspace", "arrival"])
    op.create_table(
        "guard_index",
        Column("term", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=False),
        Column("sealed", LargeBinary, nullable=False),
    )
    op.create_table(
        "guard_audit_index",
        Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
        Column("workspace", String(24), nullable=False),
        Column("at", Double, nullable=False),
        Column("term", BigInteger, nullable=False),
    )
    op.create_index("guard_audit_index_time", "guard_audit_index", ["workspace", "at"])
    op.create_index("guard_audit_index_term", "guard_audit_index", ["term"])
