"""Alembic's entry point. The store runs it on start, inside its own transaction."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table="guard_version")
context.run_migrations()
