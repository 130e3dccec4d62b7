"""The ledger: who said what, where, who could read it, whom it is about, and on what terms.

The store holds encrypted records, numbered within each workspace, and an encrypted index of the messages.
A process keeps rosters and grants in memory, and looks the rest up through a bounded cache. Before every
decision it follows the changes, so replicas share nothing but the database.
"""
