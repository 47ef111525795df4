"""llama.cpp's server on loopback, with the default local model rewritten into its file format."""

import json
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager, suppress

import gguf
import numpy as np
from safetensors import safe_open


@contextmanager
def llama_server(program, model_folder, folder):
    config = json.loads((model_folder / "config.json").read_text())
    with safe_open(model_folder / "model.safetensors", "np") as weights:
        _write_text_model(folder / "text.gguf", weights, config["text_config"], model_folder)
        _write_vision_model(folder / "vision.gguf", weights, config)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    files = ["--model", folder / "text.gguf", "--mmproj", folder / "vision.gguf"]
    limits = ["--threads", "1", "--parallel", "1", "--ctx-size", "4096", "--no-warmup"]
    with (folder / "server.log").open("w") as log:
        server = subprocess.Popen(
            [program, *files, *limits, "--host", "127.0.0.1", "--port", str(port)], stdout=log, stderr=log
        )
    try:
        while not _is_ready(port):
            assert server.poll() is None, (folder / "server.log").read_text()[-3000:]
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.kill()
        server.wait()


def _is_ready(port):
    with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health"):
        return True
    return False


def _write_text_model(path, weights, config, model_folder):
    writer, heads = gguf.GGUFWriter(path, "llama"), config["num_attention_heads"]
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

    tokenizer = json.loads((model_folder / "tokenizer.json").read_text())
    special = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | special
    tokens = sorted(ids, key=ids.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges(
        [each if isinstance(each, str) else " ".join(each) for each in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(ids["<|im_start|>"])
    writer.add_eos_token_id(ids["<end_of_utterance>"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(json.loads((model_folder / "chat_template.json").read_text())["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name in weights.keys():  # noqa: SIM118
        if "text_model" in name or "lm_head" in name:
            tensor = weights.get_tensor(name)
            if "q_proj" in name or "k_proj" in name:
                # llama.cpp rotates neighbouring rows, where transformers pairs the two halves of a head.
                halves = tensor.reshape(-1, 2, config["head_dim"] // 2, tensor.shape[1])
                tensor = halves.swapaxes(1, 2).reshape(tensor.shape)
            _add(writer, names, name.replace("text_model.", ""), tensor)
    _finish(writer)


def _write_vision_model(path, weights, config):
    writer, vision, blocks = gguf.GGUFWriter(path, "clip"), config["vision_config"], 12
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type(gguf.VisionProjectorType.IDEFICS3)
    writer.add_vision_projection_dim(config["text_config"]["hidden_size"])
    writer.add_vision_projector_scale_factor(config["scale_factor"])
    writer.add_vision_image_size(vision["image_size"])
    writer.add_vision_preproc_image_size(vision["image_size"])
    writer.add_vision_patch_size(vision["patch_size"])
    writer.add_vision_embedding_length(vision["hidden_size"])
    writer.add_vision_feed_forward_length(4 * vision["hidden_size"])
    writer.add_vision_block_count(blocks)
    writer.add_vision_head_count(vision["num_attention_heads"])
    writer.add_vision_attention_layernorm_eps(1e-6)
    writer.add_vision_image_mean([0.5] * 3)
    writer.add_vision_image_std([0.5] * 3)
    writer.add_vision_use_gelu(True)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.MMPROJ, blocks)
    for name in weights.keys():  # noqa: SIM118
        if "vision_model" in name or "connector" in name:
            _add(writer, names, name, weights.get_tensor(name))
    _finish(writer)


def _add(writer, names, name, tensor):
    new_name = names.get_name(name, try_suffixes=(".weight", ".bias"))
    if tensor.ndim == 2 and "position" not in name:
        kind = gguf.GGMLQuantizationType.Q8_0
        writer.add_tensor(new_name, gguf.quantize(tensor, kind), raw_dtype=kind)
    else:
        writer.add_tensor(new_name, tensor.astype(np.float32))


def _finish(writer):
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
