"""Format 1: keys, workspaces, records and the audit trail."""

from alembic import op
from sqlalchemy import BigInteger, Column, Double, Integer, LargeBinary, String, Text

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "guard_keys",
        Column("id", Integer, primary_key=True, autoincrement=False),
        Column("ledger", String(24), nullable=False),
        Column("sealed", LargeBinary, nullable=False),
    )
    op.create_table(
        "guard_workspaces",
        Column("workspace", String(24), primary_key=True),
        Column("head", BigInteger, nullable=False),
        Column("writers", Text, nullable=False),
        Column("sealed", LargeBinary, nullable=False),
    )
    op.create_table(
        "guard_records",
        Column("name", String(24), primary_key=True),
        Column("workspace", String(24), nullable=False),
        Column("serial", BigInteger, nullable=False),
        Column("sealed", LargeBinary, nullable=False),
    )
    op.create_index("guard_records_feed", "guard_records", ["workspace", "serial"], unique=True)
    op.create_table(
        "guard_audit",
        Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
        Column("workspace", String(24), nullable=False),
        Column("at", Double, nullable=False),
        Column("sealed", LargeBinary, nullable=False),
    )
    op.create_index("guard_audit_time", "guard_audit", ["workspace", "at"])
