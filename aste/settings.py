"""What a model is made of, how it is trained, and the named presets of both."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from aste.errors import AsteError
from aste.records import SENTIMENTS, Sentiment

# Settings that only one architecture reads. The other refuses a change to them.
ONLY_FOR = {
    "loop_shift": "tt",
    "attention": "tt",
    "prompt": "ptgcn",
    "prompt_attention": "ptgcn",
    "channel_width": "ptgcn",
    "prune_below": "pruned",
}
ATTENTION_SIZES = ("heads", "block_width", "window_width")
PROMPTS = {
    "sentiments": (
        "positive _ _ , negative _ _ , neutral _ _",
        ("positive", "negative", "neutral"),
    ),
    "no_sentiment": ("_ _ , _ _ , _ _", ("first slots", "second slots", "third slots")),
    "single": ("aspect _ , opinion _ .", ("any sentiment",)),
    "none": ("", ()),
}
"""Each of PT-GCN's templates, and its channels."""


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class ModelSettings(Section):
    """The architecture. The defaults are T-T as published."""

    architecture: Literal["tt", "ptgcn", "pruned"] = "tt"
    """A paper's table formula and relation encoder, or a table of the likely cells alone."""
    task: Literal["triplet", "pair"] = "triplet"
    """`pair` has a two-class head and gives no sentiment. Epochs are compared by this F1."""
    implicit_aspects: bool = False
    """Learn opinions that name no aspect, if the training data or a teacher marks any."""
    encoder: str = "google-bert/bert-base-uncased"
    """Hugging Face id or folder of a BERT, RoBERTa or ModernBERT encoder."""
    word_width: int = Field(default=0, ge=0)
    """d. Word vectors are projected to this width; 0 keeps the encoder's."""
    table_width: int = Field(default=1024, ge=1)
    """d', the width of a table cell."""
    distance_embedding: bool = False
    """Add to each cell a learned vector for the signed distance between its two words."""
    layers: int = Field(default=2, ge=0)
    """T-T layers, an even number or 0 for the convolution alone; or graph or cell layers."""
    heads: int = Field(default=16, ge=1)
    feed_forward_width: int = Field(default=4096, ge=1)
    block_width: int = Field(default=7, ge=1)
    """b, the side of an attention block in cells."""
    window_width: int = Field(default=3, ge=1)
    """w, the side of a block's neighbourhood in blocks."""
    attention: Literal["stripe", "full"] = "stripe"
    """With `full`, each cell attends to its whole table, at a cost that grows as n⁴."""
    loop_shift: bool = True
    """Shift the blocks of every second T-T layer. Full attention cannot see the shift."""
    prompt: Literal["sentiments", "no_sentiment", "single", "none"] = "sentiments"
    """PT-GCN's template: three named pairs of slots, three unnamed, one, or none and no graph."""
    prompt_attention: Literal["softmax", "gate"] = "softmax"
    """PT-GCN's Eq. 3.1: a softmax over words as in the paper, or a sigmoid on each word."""
    channel_width: int = Field(default=256, ge=1)
    """The width in which each of PT-GCN's channels ends."""
    prune_below: float = Field(default=0.05, ge=0, lt=1)
    """A pruned table leaves out the rows and columns of words less likely than this to count."""
    top_k: float = Field(default=0.3, gt=0, le=1)
    """k. A sentence of n words keeps its max(5, floor(k * n)) best corners of each kind."""
    max_span_words: int = Field(default=21, ge=1)
    """The longest aspect or opinion."""
    max_sentence_words: int = Field(default=100, ge=8, le=128)
    """Longer sentences are read in overlapping windows of this many words."""
    suppress_overlaps: bool = False
    """Of two triplets whose aspects and opinions both overlap, keep the more confident."""
    dropout: float = Field(default=0.1, ge=0, lt=1)
    """Dropout on word vectors and in the T-T layers."""

    @property
    def classes(self) -> tuple[Sentiment | None, ...]:
        """What the classifier can say of a valid region."""
        return SENTIMENTS if self.task == "triplet" else (None,)

    @property
    def template(self) -> str:
        """What follows each sentence. `_` is a mask slot: an aspect's, then an opinion's."""
        return PROMPTS[self.prompt][0] if self.architecture == "ptgcn" else ""

    @property
    def channels(self) -> tuple[str, ...]:
        """The names of the graphs, one for each pair of slots."""
        return PROMPTS[self.prompt][1] if self.architecture == "ptgcn" else ()

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        unused = dict.fromkeys(ATTENTION_SIZES, "tt") if self.architecture == "pruned" else {}
        for name, owner in (ONLY_FOR | unused).items():
            is_changed = getattr(self, name) != ModelSettings.model_fields[name].default
            if is_changed and owner != self.architecture:
                raise ValueError(f"{name} needs architecture={owner}")
        if self.architecture == "ptgcn" and not self.layers:
            raise ValueError("layers is 0, but a graph needs one; for no graph set prompt=none")
        if self.architecture != "tt":
            return self
        if self.layers % 2:
            raise ValueError(f"layers is {self.layers}, but must be even: shifts come in pairs")
        if self.window_width % 2 == 0:
            raise ValueError(f"window_width is {self.window_width}, but must be odd")
        if self.table_width % self.heads:
            raise ValueError(f"heads ({self.heads}) must divide table_width ({self.table_width})")
        return self


class TrainingSettings(Section):
    """The optimisation. The defaults are T-T as published."""

    layers_from: str = "google-bert/bert-large-uncased"
    """The BERT model whose last layers initialise the T-T layers, or `random`."""
    alpha: float = Field(default=0.5, gt=0, lt=1)
    """The loss is alpha * corner loss + (1 - alpha) * region loss."""
    loss: Literal["sum", "mean"] = "sum"
    """Over a sentence's cells and regions. The papers write sums; PT-GCN's code takes means."""
    epochs: int = Field(default=15, ge=1)
    min_steps: int = Field(default=0, ge=0)
    """A small data set gets as many more epochs as it needs to reach this many steps."""
    variations: float = Field(default=0, ge=0)
    """Messier versions to add for each training text: run on, unpunctuated, aspects swapped."""
    batch_size: int = Field(default=4, ge=1)
    """Sentences in one step, over all workers together."""
    encoder_learning_rate: float = Field(default=3e-5, ge=0)
    table_learning_rate: float = Field(default=3e-5, gt=0)
    """The rate of everything after the encoder."""
    warmup: float = Field(default=0.1, ge=0, lt=1)
    """The share of steps over which the rates rise; then they fall linearly to zero."""
    weight_decay: float = Field(default=0.01, ge=0)
    freeze_embeddings: bool = False
    """Leave the encoder's piece embeddings as they are."""
    precision: Literal["auto", "bf16", "fp32"] = "auto"
    """`auto` is bf16 mixed precision on hardware that multiplies it natively."""
    compact: bool = False
    """Train large matrices on the int8 engine's grid and store them so; the rest is float16."""
    seed: int = Field(default=0, ge=0, lt=2**31)

    def gentler(self) -> Self:
        """The settings for fine-tuning, which should adapt a model without erasing it."""
        return self.model_copy(
            update={
                "encoder_learning_rate": min(self.encoder_learning_rate, 5e-5),
                "table_learning_rate": min(self.table_learning_rate, 2e-4),
                "batch_size": min(self.batch_size, 16),
                "variations": min(self.variations, 1),
                # Far fewer steps only teach a model to doubt, and it then finds less than before.
                "min_steps": min(self.min_steps, 150),
            }
        )


class Settings(Section):
    model: ModelSettings = ModelSettings()
    training: TrainingSettings = TrainingSettings()

    def flat(self) -> dict[str, Any]:
        """Every setting under the name that `--set` takes."""
        return self.model.model_dump() | self.training.model_dump()

    def override(self, changes: Mapping[str, Any]) -> Settings:
        """Apply changes given by flat name; strings are converted to each setting's type."""
        sections = self.model_dump()
        for name, value in changes.items():
            if name not in self.flat():
                raise AsteError(
                    f"There is no setting {name!r}. Choose from: {', '.join(self.flat())}."
                )
            sections["model" if name in ModelSettings.model_fields else "training"][name] = value
        try:
            return Settings.model_validate(sections)
        except ValidationError as error:
            first = error.errors()[0]
            cause = first["msg"].removeprefix("Value error, ")
            where = f" {first['loc'][1]}={first['input']}" if len(first["loc"]) > 1 else "s"
            raise AsteError(f"Invalid setting{where}: {cause}.") from None


# These decide which weights a network has, so fine-tuning cannot change them.
SHAPE_SETTINGS = (
    "architecture", "task", "encoder", "word_width", "table_width", "distance_embedding", "layers",
    "heads", "feed_forward_width", "prompt", "channel_width",
)  # fmt: skip

PRESETS = {
    "tt": Settings(),
    "ptgcn": Settings(
        model=ModelSettings(architecture="ptgcn", table_width=768),
        training=TrainingSettings(layers_from="random", epochs=20),
    ),
    "accurate": Settings(
        model=ModelSettings(
            implicit_aspects=True,
            encoder="FacebookAI/roberta-large",
            word_width=256,
            table_width=256,
            distance_embedding=True,
            heads=4,
            feed_forward_width=512,
            block_width=3,
            max_span_words=8,
            max_sentence_words=60,
            suppress_overlaps=True,
        ),
        training=TrainingSettings(
            layers_from="random",
            epochs=8,
            min_steps=600,
            batch_size=16,
            encoder_learning_rate=2e-5,
            table_learning_rate=3e-4,
            freeze_embeddings=True,
        ),
    ),
    "fast": Settings(
        model=ModelSettings(
            architecture="pruned",
            implicit_aspects=True,
            encoder="sentence-transformers/all-MiniLM-L6-v2",
            word_width=256,
            table_width=256,
            distance_embedding=True,
            feed_forward_width=512,
            max_span_words=8,
            max_sentence_words=60,
            suppress_overlaps=True,
        ),
        training=TrainingSettings(
            layers_from="random",
            epochs=4,
            variations=1,
            min_steps=400,
            batch_size=16,
            encoder_learning_rate=2e-4,
            table_learning_rate=1e-3,
            freeze_embeddings=True,
            compact=True,
        ),
    ),
}


def preset_settings(name: str) -> Settings:
    if name not in PRESETS:
        raise AsteError(f"There is no preset {name!r}. Choose from: {', '.join(PRESETS)}.")
    return PRESETS[name]
