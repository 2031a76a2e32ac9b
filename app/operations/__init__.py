"""What a user does to a model: build, update, roll back, forget, export and evaluate."""
