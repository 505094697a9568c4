"""The Debug Adapter Protocol: our `adapter` for editors, and a `client` for other debuggers."""
