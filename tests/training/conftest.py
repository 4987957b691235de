import os
from importlib.util import find_spec

import pytest
from training.lessons import FILLER, LEVELS, RUBRIC, TOPICS

from tapeline.instruments.rubric import load_rubric


@pytest.fixture(scope="session")
def rubric(tmp_path_factory):
    path = tmp_path_factory.mktemp("rubric") / "risk.toml"
    path.write_text(RUBRIC)
    return load_rubric(path)


@pytest.fixture(scope="session")
def extra():
    """In CI the extra must be there: its absence fails the tests instead of skipping them."""
    if not all(map(find_spec, ["torch", "transformers", "onnxscript", "datasets"])) and not os.environ.get("CI"):
        pytest.skip("the extra `neural` is not installed")


@pytest.fixture(scope="session")
def encoder(extra, tmp_path_factory):
    """The folder of a tiny BERT."""
    import torch
    from transformers import BertConfig, BertForMaskedLM, BertTokenizer

    folder = tmp_path_factory.mktemp("models") / "tiny-bert"
    topics = [word for words in TOPICS.values() for word in words]
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", *FILLER, *topics, *LEVELS.values()]
    words += [f"unused{n}" for n in range(200)]
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2, "num_hidden_layers": 1}
    torch.manual_seed(0)
    config = BertConfig(vocab_size=len(words), max_position_embeddings=64, initializer_range=0.1, **sizes)
    network = BertForMaskedLM(config).requires_grad_(False)
    # In place of real pre-training: each meaning has a direction of its own, and attention sums the text's words.
    for direction, synonyms in enumerate([FILLER, *TOPICS.values(), *([word] for word in LEVELS.values())]):
        network.get_input_embeddings().weight[[words.index(word) for word in synonyms], direction] = 10
    attention = network.bert.encoder.layer[0].attention
    attention.self.query.weight.zero_()
    attention.self.value.weight.copy_(torch.diag(torch.tensor([0.0] + [5] * 31)))
    attention.output.dense.weight.copy_(torch.eye(32))
    network.save_pretrained(folder)
    BertTokenizer(vocab={word: place for place, word in enumerate(words)}).save_pretrained(folder)
    return folder
