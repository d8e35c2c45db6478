"""`luna bench`: Luna beside plain llama-cpp-python, as ratios in one run."""
