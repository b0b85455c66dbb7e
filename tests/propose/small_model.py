"""A real llama.cpp server on loopback, with SmolLM2-135M-Instruct (Hugging Face, Apache 2.0)."""

import json
import shutil
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import numpy as np
import pytest

from tests.servers import background, free_port, wait_until

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@contextmanager
def llama_server(folder, key):
    """Its address. The test is skipped where the server or the model cannot be had."""
    if not (program := shutil.which("llama-server")):
        pytest.skip("llama-server is not on PATH; install llama.cpp from conda-forge")
    from huggingface_hub import snapshot_download

    try:
        source = snapshot_download(MODEL, allow_patterns=["config.json", "tokenizer*", "model.safetensors"])
    except Exception as error:
        pytest.skip(f"{MODEL} cannot be downloaded: {type(error).__name__}")
    model, port = folder / "model.gguf", free_port()
    write_gguf(Path(source), model)
    options = f"--host 127.0.0.1 --port {port} --api-key {key} -c 1024 -n 40 -t 1 -np 1 --temp 0 --no-warmup"
    with background([program, "-m", model, *options.split()], folder / "llama.log") as process:

        def is_ready():
            assert process.poll() is None, (folder / "llama.log").read_text()
            with suppress(httpx.TransportError):
                return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success

        wait_until(is_ready)
        yield f"http://127.0.0.1:{port}/v1"
    model.unlink()


def write_gguf(source, target):
    """The publisher's weights in llama.cpp's format. Its own converter would need PyTorch."""
    import gguf
    import safetensors

    config, tokenizer, chat = (
        json.loads((source / f"{name}.json").read_bytes())
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    vocabulary, special = tokenizer["model"]["vocab"], {token["id"] for token in tokenizer["added_tokens"]}
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(vocabulary, key=vocabulary.get))
    kinds = gguf.TokenType
    writer.add_token_types([kinds.CONTROL if n in special else kinds.NORMAL for n in range(len(vocabulary))])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_chat_template(chat["chat_template"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in safetensors.deserialize((source / "model.safetensors").read_bytes()):
        # A bfloat16 is the upper half of a float32.
        bits = np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16
        weights = bits.view(np.float32).reshape(tensor["shape"])
        if count := heads.get(name.split(".")[-2]):  # llama.cpp rotates neighbouring pairs, not halves.
            weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), weights)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
