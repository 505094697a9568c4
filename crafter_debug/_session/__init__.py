"""What a host calls: `Session`, and the module-level functions that find the open one."""
