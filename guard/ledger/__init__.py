"""The ledger: who said what, where, who could read it, whom it is about, and on what terms.

The store is a feed of encrypted records, numbered within each workspace. A process keeps an indexed
view of each workspace in memory and catches it up before every decision, so replicas share nothing
but the database, and the database learns nothing but sizes and times.
"""
