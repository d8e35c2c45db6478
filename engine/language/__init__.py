"""Reading English by rule (numbers, times, places, sums), and writing in six languages. No model."""
