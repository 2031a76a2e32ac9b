"""What several stages know of Chinese text: its script, filler, quantities and volume numbers."""
