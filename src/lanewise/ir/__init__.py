"""A small SSA representation: read from LLVM's text, rewritten by the vectorizer's passes."""
