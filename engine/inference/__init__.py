"""The model seam, and llama.cpp behind it."""
