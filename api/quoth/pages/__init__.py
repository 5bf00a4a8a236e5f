"""What a page is: its model, addresses, passages, words and languages."""
