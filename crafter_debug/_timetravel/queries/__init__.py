"""`history` and `why`: `service` takes the request, and `replay_queries` answers it in a replay."""
