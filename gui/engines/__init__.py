"""The engines that run, and a window that watches one."""
