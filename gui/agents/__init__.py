"""The Agents page: the library, and the engines that run."""
