"""Random models of both families, saved as transformers saves them."""

import torch
from tokenizers import ByteLevelBPETokenizer

from gptcore import Corpus


def save_tiny(folder, family, **settings):
    import transformers

    sizes = {"vocab_size": 320, "hidden_size": 24, "num_hidden_layers": 2, "num_attention_heads": 4}
    sizes |= {"max_position_embeddings": 160, "bos_token_id": 0, "eos_token_id": 0}
    sizes |= {"intermediate_size": 40} if family == "llama" else {}
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(family, **sizes | settings)
    model = transformers.AutoModelForCausalLM.from_config(config, attn_implementation="eager")
    for weight in model.parameters():
        weight.detach().add_(0.2 * torch.randn_like(weight))
    model.save_pretrained(folder, max_shard_size="40kB" if family == "llama" else "1GB")
    tokenizer, corpus = ByteLevelBPETokenizer(), Corpus.tiny_shakespeare()
    tokenizer.train_from_iterator([corpus.decode(corpus.ids[:5000])], 310, show_progress=False)
    tokenizer.save(str(folder / "tokenizer.json"))
    return model.eval()
