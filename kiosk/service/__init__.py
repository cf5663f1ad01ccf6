"""The rules, in one place for the screens, the till API and the command line.

`service.Service` is the way in. Its `visits` are in `visits/calls.py`, and its `signers` in
`signer_admin/calls.py`. `signers/` lies below both: a signer's record, and comparing ink with it.
What signers and operators share, such as `lockout` and `history`, is at this level.
"""
