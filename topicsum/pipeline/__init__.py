"""Read, select, write and ground: the steps of a call, for every model family."""
