"""Everything that a session does, with no socket: `dispatch.handle` in, an `Exchange` out.

A request is checked (`dispatch`), entered in the `requests`, and run by one of the `handlers`:
at once, or from the pump in `loop`. `run_state` says whether the game runs, and the `gate` decides
from that which ticks begin. `core` holds the parts.
"""
