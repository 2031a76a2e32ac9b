"""Make a page of shelves for one shopper. A shelf is a list with a heading."""
