"""The routes under `/public`, which shoppers' browsers call, and the script that calls them."""
