"""The retriever: a dual encoder, and the indexes that it searches."""
