"""From text to ids and back: by characters, by pieces learned here, or by a published tokenizer."""

from gptcore.tokens.base import Tokens
from gptcore.tokens.published import PublishedTokens
from gptcore.tokens.vocabulary import Vocabulary

__all__ = ["PublishedTokens", "Tokens", "Vocabulary"]
