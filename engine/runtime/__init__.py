"""Running models: the scheduler, the loaded model, which one answers, and lending it."""
