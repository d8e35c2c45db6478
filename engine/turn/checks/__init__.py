"""What a draft goes through before it is saved. `verdict.py` says what a check is."""
