"""A pretrained seq2seq model that learns to say a failed request the way that works."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from tqdm import tqdm
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from ..training import decaying, fit, pretrained, shuffled

BATCH = 16
MAX_TOKENS = 32
MAX_EPOCHS = 10
# T5 was trained with much larger steps than other families, and needs them to move.
LEARNING_RATES = {"t5": 1e-3, "mt5": 1e-3}


class Generator(pl.LightningModule):
    def __init__(self, name: str) -> None:
        super().__init__()
        with pretrained(name, "generator.model"):
            self.tokenizer = AutoTokenizer.from_pretrained(name)
            self.model = AutoModelForSeq2SeqLM.from_pretrained(name)
        # A few hundred pairs have nothing to teach a vocabulary, and it is half the weights.
        self.model.get_input_embeddings().requires_grad_(False)
        self.steps = 0

    def fine_tune(
        self, sources: Sequence[str], targets: Sequence[str], max_steps: int
    ) -> list[float]:
        self.steps = min(max_steps, MAX_EPOCHS * -(-len(sources) // BATCH))
        batches = (
            ([sources[row] for row in rows], [targets[row] for row in rows])
            for rows in shuffled(len(sources), BATCH)
        )
        return fit(self, batches, self.steps)

    def training_step(self, batch: tuple[list[str], list[str]]) -> torch.Tensor:
        sources, targets = map(self._tokenize, batch)
        labels = targets.input_ids.masked_fill(targets.attention_mask == 0, -100)
        return self.model(**sources, labels=labels).loss

    def configure_optimizers(self) -> Any:
        rate = LEARNING_RATES.get(self.model.config.model_type, 5e-5)
        trained = [weight for weight in self.parameters() if weight.requires_grad]
        return decaying(torch.optim.AdamW(trained, rate, fused=True), self.steps, warm_up=0.05)

    @torch.no_grad()
    def propose(self, texts: Sequence[str]) -> list[tuple[str, float]]:
        """A rewrite for each text, and the model's probability of it."""
        proposals: list[tuple[str, float]] = []
        for start in tqdm(range(0, len(texts), BATCH), "Generating", leave=False, disable=None):
            output = self.model.generate(
                **self._tokenize(list(texts[start : start + BATCH])),
                max_new_tokens=MAX_TOKENS,
                num_beams=1,
                do_sample=False,
                output_scores=True,
                return_dict_in_generate=True,
            )
            tokens = output.sequences[:, 1:]
            scores = (
                torch.stack(output.scores, 1).log_softmax(2).gather(2, tokens[..., None])[..., 0]
            )
            chances = scores.masked_fill(tokens == self.tokenizer.pad_token_id, 0).sum(1).exp()
            rewrites = self.tokenizer.batch_decode(tokens, skip_special_tokens=True)
            proposals += zip(map(str.strip, rewrites), chances.tolist(), strict=True)
        return proposals

    def save(self, folder: Path) -> None:
        # Half the size, for a file that DVC keeps a copy of after every retraining.
        self.model.to(torch.bfloat16).save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def _tokenize(self, texts: list[str]) -> Any:
        return self.tokenizer(
            texts, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt"
        ).to(self.device)
