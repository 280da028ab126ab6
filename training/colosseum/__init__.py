"""The Colosseum: language models write agents, mend them, and send them to a tournament."""
