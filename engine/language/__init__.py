"""Reading and writing plain English by rule: numbers, times, places, sums. Pure functions, with no model."""
