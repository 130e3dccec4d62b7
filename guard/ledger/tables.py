"""The tables. Every `sealed` column is encrypted, and every name is a keyed hash."""

from sqlalchemy import BigInteger, Column, Double, Index, Integer, LargeBinary, MetaData, String, Table, Text

metadata = MetaData()

keys = Table(
    "guard_keys",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("ledger", String(24), nullable=False),
    Column("sealed", LargeBinary, nullable=False),
)
workspaces = Table(
    "guard_workspaces",
    metadata,
    Column("workspace", String(24), primary_key=True),
    Column("head", BigInteger, nullable=False),
    Column("recent_writers", Text, nullable=False),
    Column("sealed", LargeBinary, nullable=False),
    # Set only during an upgrade: the messages up to this one are in the index.
    Column("indexed_to", BigInteger),
)
records = Table(
    "guard_records",
    metadata,
    Column("name", String(24), primary_key=True),
    Column("workspace", String(24), nullable=False),
    Column("serial", BigInteger, nullable=False),
    Column("sealed", LargeBinary, nullable=False),
    # A message's number in the order of arrival. See `rows.arrival_of` for other records.
    Column("arrival", BigInteger),
    Index("guard_records_feed", "workspace", "serial", unique=True),
    Index("guard_records_arrival", "workspace", "arrival"),
)
index = Table(
    "guard_index",
    metadata,
    Column("term", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=False),
    Column("sealed", LargeBinary, nullable=False),
)
audit = Table(
    "guard_audit",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("workspace", String(24), nullable=False),
    Column("at", Double, nullable=False),
    Column("sealed", LargeBinary, nullable=False),
    Index("guard_audit_time", "workspace", "at"),
)
# It points to times, since a restore numbers the trail afresh.
audit_index = Table(
    "guard_audit_index",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("workspace", String(24), nullable=False),
    Column("at", Double, nullable=False),
    Column("term", BigInteger, nullable=False),
    Index("guard_audit_index_time", "workspace", "at"),
    Index("guard_audit_index_term", "term"),
)
