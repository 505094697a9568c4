"""The `crafter-debug` command. A verb sends one request and shows the answer."""
