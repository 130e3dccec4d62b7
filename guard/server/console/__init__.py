"""The admin's console: pages rendered on the server, with no script and nothing from another host.

No page is given real people's words, except those that `Rights` has just revealed and audited.
"""
