# /// script
# dependencies = ["gguf", "huggingface-hub", "numpy"]
# ///
"""Fetches a SmolLM2 from Hugging Face, and writes it in llama.cpp's format, at 8 bits a weight."""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import hf_hub_download

repository, target = sys.argv[1:]


def fetched(name):
    return Path(hf_hub_download(repository, name)).read_bytes()


config, tokenizer = json.loads(fetched("config.json")), json.loads(fetched("tokenizer.json"))
heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
writer = gguf.GGUFWriter(target, "llama")
writer.add_block_count(config["num_hidden_layers"])
writer.add_context_length(config["max_position_embeddings"])
writer.add_embedding_length(config["hidden_size"])
writer.add_feed_forward_length(config["intermediate_size"])
writer.add_head_count(heads["q_proj"])
writer.add_head_count_kv(heads["k_proj"])
writer.add_rope_freq_base(config["rope_theta"])
writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
tokens = sorted(vocabulary, key=vocabulary.get)
special = {token["content"] for token in tokenizer["added_tokens"]}
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("smollm")
writer.add_token_list(tokens)
writer.add_token_types([gguf.TokenType["CONTROL" if t in special else "NORMAL"] for t in tokens])
writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
writer.add_bos_token_id(config["bos_token_id"])
writer.add_eos_token_id(config["eos_token_id"])
writer.add_add_bos_token(False)
writer.add_chat_template(json.loads(fetched("tokenizer_config.json"))["chat_template"])

content = fetched("model.safetensors")
start = 8 + int.from_bytes(content[:8], "little")
listed = json.loads(content[8:start])
listed.pop("__metadata__", None)
names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
for name, about in listed.items():
    assert about["dtype"] == "BF16"
    first, last = (start + offset for offset in about["data_offsets"])
    halves = np.frombuffer(content[first:last], "<u2")
    weights = (halves.astype(np.uint32) << 16).view(np.float32).reshape(about["shape"])
    # llama.cpp rotates neighbouring rows of a head, where Transformers rotates its two halves.
    if count := heads.get(name.split(".")[-2]):
        weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2)
        weights = weights.reshape(about["shape"])
    kind = gguf.GGMLQuantizationType["Q8_0" if weights.ndim == 2 else "F32"]
    new_name = names.get_name(name, try_suffixes=(".weight",))
    writer.add_tensor(new_name, gguf.quantize(weights, kind), raw_dtype=kind)

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
