"""Small models, labelled sentences and process helpers that the tests share."""

import random
import subprocess
import sys
import time

from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers

from aste.formats.labels import to_json
from aste.records import Example, Label, Span
from aste.settings import preset_settings

ASTE = [sys.executable, "-m", "aste"]
ASPECTS = ["soup", "wine list", "screen", "battery life", "waiter", "terrace", "keyboard", "bread"]
OPINIONS = {"great": "positive", "lovely": "positive", "awful": "negative", "not good": "negative"}
OPENINGS = ["", "honestly ", "I think ", "last week ", "for us ", "as usual "]
TINY = {
    "word_width": 16,
    "table_width": 16,
    "feed_forward_width": 32,
    "dropout": 0,
    "variations": 0,
    "min_steps": 0,
    "freeze_embeddings": False,
    "compact": False,
    "precision": "fp32",
    "encoder_learning_rate": 3e-3,
    "table_learning_rate": 1e-2,
}

TINY_TT = {"architecture": "tt", "heads": 2, "block_width": 2}
TINY_PTGCN = {"architecture": "ptgcn", "channel_width": 8}


def tiny_settings(encoder, **changes):
    return preset_settings("fast").override({**TINY, "encoder": encoder, **changes})


def examples(count, seed=0):
    """Distinct sentences of one or two clauses, each with its triplet."""
    chance, made = random.Random(seed), {}
    while len(made) < count:
        text, labels = chance.choice(OPENINGS), []
        for index, aspect in enumerate(chance.sample(ASPECTS, chance.choice([1, 2]))):
            opinion = chance.choice(list(OPINIONS))
            text += f"{' but ' if index else ''}the {aspect}"
            aspect_span = Span(len(text) - len(aspect), len(text))
            text += f" was {opinion}"
            opinion_span = Span(len(text) - len(opinion), len(text))
            labels.append(Label(aspect_span, opinion_span, OPINIONS[opinion]))
        made[text] = Example(text + ".", tuple(labels))
    return list(made.values())


def write_labels(path, labelled):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(to_json(example) + "\n" for example in labelled))
    return path


def write_encoder(kind, folder):
    import torch
    from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

    markers = ["<s>", "<pad>", "</s>", "<unk>"]
    if kind == "bert":
        tokenizer = Tokenizer(models.WordPiece(unk_token="<unk>"))
        tokenizer.normalizer = normalizers.BertNormalizer()
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        trainer = trainers.WordPieceTrainer(special_tokens=markers, show_progress=False)
    else:
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        trainer = trainers.BpeTrainer(special_tokens=markers, show_progress=False)
    tokenizer.train_from_iterator([f" {example.text}" for example in examples(200)], trainer)
    tokenizer.add_special_tokens(["<mask>"])
    tokenizer.post_processor = processors.TemplateProcessing(
        single="<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    torch.manual_seed(0)
    dropouts = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
    config = AutoConfig.for_model(
        kind,
        vocab_size=300,
        hidden_size=64,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=256,
        max_position_embeddings=514,
        pad_token_id=1,
        bos_token_id=0,
        eos_token_id=2,
        **({"cls_token_id": 0, "sep_token_id": 2} if kind == "modernbert" else dropouts),
    )
    AutoModel.from_config(config).save_pretrained(folder)
    return folder


def set_options(changes):
    return [f"--set={name}={value}" for name, value in changes.items()]


def run(*arguments, **options):
    return subprocess.run(
        [*ASTE, *map(str, arguments)], capture_output=True, text=True, timeout=600, **options
    )


def wait_until(condition, process, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert process.poll() is None, "the job ended first"
        assert time.monotonic() < deadline
        time.sleep(0.01)
