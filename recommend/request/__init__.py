"""The request pipeline: from a shopper's ids to a filtered, varied list with reasons."""
