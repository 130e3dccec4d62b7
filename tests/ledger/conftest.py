from tests.ledger.stores import place, postgres

__all__ = ["place", "postgres"]
