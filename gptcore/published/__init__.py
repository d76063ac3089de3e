"""Published models of the GPT-2 and Llama families, in our own GPT."""
