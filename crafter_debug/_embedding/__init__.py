"""Where a C library that was built by release 0.1.0 looks for what is now in `_capi`."""
