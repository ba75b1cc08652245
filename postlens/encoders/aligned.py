"""Text and image in one shared space, from SigLIP 2."""

from typing import Any

import torch
import torch.nn.functional as F
import transformers
from PIL import Image
from torchvision.transforms.functional import pil_to_tensor

from postlens.encoders.backbones import aligned_model, once
from postlens.encoders.base import BackboneEncoder, Features
from postlens.encoders.hub import Backbone
from postlens.encoders.preprocessing import Preprocessing
from postlens.post import Post

TOKENS = 64  # SigLIP 2 learned from lower-case text padded to exactly this length.


class AlignedTextEncoder(BackboneEncoder):
    """Gives `aligned_text`, of length 1."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__(backbone, aligned_model)

    def text_of(self, post: Post) -> str:
        return Preprocessing(lowercase=True).clean(post.text).text

    def key(self, post: Post) -> str:
        return ascii(("aligned text", self.backbone.id, self.backbone.revision, self.text_of(post)))

    def prepare(self, post: Post) -> Features:
        tokens = load_tokenizer(self.backbone)(
            self.text_of(post), padding="max_length", max_length=TOKENS, truncation=True
        )
        return {"aligned_ids": torch.tensor(tokens.input_ids)}

    def run(self, batch: Features) -> Features:
        model: Any = self.module
        return {"aligned_text": F.normalize(model.text_model(batch["aligned_ids"].to(self.device)).pooler_output)}


class AlignedImageEncoder(BackboneEncoder):
    """Gives `aligned_image`, of length 1."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__(backbone, aligned_model)

    def key(self, post: Post) -> str:
        return ascii(("aligned image", self.backbone.id, self.backbone.revision, post.photo.sha256))

    def prepare(self, post: Post) -> Features:
        model: Any = self.module
        square = post.photo.upright().resize([model.config.vision_config.image_size] * 2, Image.Resampling.BILINEAR)
        return {"aligned_pixels": pil_to_tensor(square) / 127.5 - 1}

    def run(self, batch: Features) -> Features:
        model: Any = self.module
        return {"aligned_image": F.normalize(model.vision_model(batch["aligned_pixels"].to(self.device)).pooler_output)}


@once
def load_tokenizer(backbone: Backbone) -> Any:
    return transformers.AutoTokenizer.from_pretrained(backbone.folder(), trust_remote_code=False)
