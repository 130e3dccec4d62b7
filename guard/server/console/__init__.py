"""The admin's console: pages rendered on the server, with no script and nothing from another host.

No page is given real people's words, except the one that `Rights.reveal` fills after auditing it.
"""
