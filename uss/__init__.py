"""USS (Chen et al., SIGIR 2023): summarizes a document with text, images or video beside it."""
