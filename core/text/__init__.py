"""Text tools that several stages share: Chinese script, keyness, patterns and volume numbers."""
