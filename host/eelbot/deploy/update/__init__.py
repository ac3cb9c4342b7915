"""Update a sealed robot through its head and bus 2. docs/reference/protocol.md has the protocol.

`procedure` has the steps, `client` the requests, and `rollcall` finds the boards.
"""
