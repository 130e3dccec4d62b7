"""People's rights over what the ledger holds: consent, correction, access and erasure.

It is reached as `Guard.rights`. One rule runs through all of it: nobody is shown, or asked about, what they
could not read where it was said.
"""

from guard.rights.audit import AuditFilter
from guard.rights.service import Rights
from guard.rights.values import Consent, ConsentRequest, Correction, Disclosure, Withheld

__all__ = ["AuditFilter", "Consent", "ConsentRequest", "Correction", "Disclosure", "Rights", "Withheld"]
