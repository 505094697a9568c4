"""The session inside a C or C++ host: `building` makes the library, and `bridge` runs in it."""
