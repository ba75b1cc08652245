"""Made-up pictures, posts and tiny random backbones."""

import csv
import io
import json
import string

import numpy as np
import timm
import torch
import transformers
from PIL import Image, ImageDraw, PngImagePlugin
from safetensors.torch import save_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors

WORDS = ["storm", "city", "river", "night", "photo", "street", "today", "people", "hoax", "report", "shark", "play"]


def picture(seed, size=(160, 120)):
    """Random shapes: rich in keypoints, and unlike any other seed's."""
    random = np.random.default_rng(seed)
    image = Image.new("RGB", size, tuple(random.integers(0, 256, 3)))
    draw = ImageDraw.Draw(image)
    for _ in range(60):
        corners = random.random(2) * size + random.normal(0, min(size) / 9, (3, 2))
        draw.polygon([tuple(corner) for corner in corners], fill=tuple(random.integers(0, 256, 3)))
    return image


def encoded(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def rotated_by_exif(upright, format="JPEG"):
    """Stored on its side, as a phone does."""
    exif = Image.Exif()
    exif[0x0112] = 6
    return encoded(upright.transpose(Image.Transpose.ROTATE_90), format, exif=exif, quality=95)


def dated(image, taken):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x9003] = taken
    return encoded(image, "JPEG", exif=exif)


def with_xmp(image, properties, format="JPEG"):
    namespaces = 'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:x="urn:x"'
    packet = f"<x:xmpmeta {namespaces}><rdf:RDF><rdf:Description>{properties}</rdf:Description></rdf:RDF></x:xmpmeta>"
    if format == "PNG":
        return with_texts(image, {"XML:com.adobe.xmp": packet})
    return encoded(image, format, xmp=packet.encode())


def with_texts(image, texts, zip=False):
    info = PngImagePlugin.PngInfo()
    for keyword, text in texts.items():
        info.add_text(keyword, text, zip)
    return encoded(image, pnginfo=info)


def labelled_rows(folder, count=36):
    """Fake posts say "hoax" and real ones "report". Each has its own photo, and each split its own events."""
    random, rows = np.random.default_rng(0), []
    for number in range(count):
        fake, split = number % 2, ["train", "train", "train", "train", "validation", "test"][number // 2 % 6]
        words = [*random.choice(WORDS[:8], random.integers(2, 6)), "hoax" if fake else "report"]
        picture(number, (96, 72)).save(folder / f"{number}.jpg")
        rows.append(
            {
                "id": f"post-{number}",
                "text": " ".join(random.permutation(words)),
                "image": f"{number}.jpg",
                "label": "fake" if fake else "real",
                "event": f"{split}-{number // 12}",
                "split": split,
                "caption": " ".join(random.choice(WORDS[:8], 3)),
            }
        )
    return rows


def write_table(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


def save_tiny_bert(folder):
    letters = [*string.ascii_letters, *string.digits]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS, *letters, *string.punctuation, *"地震é"]
    vocabulary = {piece: place for place, piece in enumerate([*pieces, *(f"##{letter}" for letter in [*letters, "é"])])}
    transformers.BertTokenizer(vocabulary, do_lower_case=False).save_pretrained(folder)
    config = transformers.BertConfig(
        vocab_size=len(vocabulary), hidden_size=16, num_hidden_layers=3, num_attention_heads=2, intermediate_size=32
    )
    torch.manual_seed(0)
    model = transformers.BertModel(config).requires_grad_(False)
    model.embeddings.word_embeddings.weight *= 10  # So that a word looks much the same wherever it stands.
    model.save_pretrained(folder)
    return folder


def save_tiny_siglip(folder):
    pieces = ["<pad>", "<eos>", "<unk>", *WORDS, *string.ascii_lowercase, *(f"##{c}" for c in string.ascii_lowercase)]
    tokenizer = Tokenizer(models.WordPiece({piece: place for place, piece in enumerate(pieces)}, unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing("$A <eos>", special_tokens=[("<eos>", 1)])
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>").save_pretrained(folder)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    text = {"vocab_size": len(pieces), "max_position_embeddings": 16, "bos_token_id": None, "eos_token_id": 1}
    config = transformers.SiglipConfig(
        text_config=sizes | text, vision_config=sizes | {"image_size": 112, "patch_size": 8}
    )
    torch.manual_seed(0)
    model = transformers.SiglipModel(config).requires_grad_(False)
    model.text_model.embeddings.token_embedding.weight[pieces.index("hoax")] *= 10
    for layer in model.text_model.encoder.layers:
        layer.self_attn.q_proj.weight *= 0  # So that the last place sees every word.
    model.save_pretrained(folder)
    return folder


def save_tiny_image_model(folder, architecture, **arguments):
    torch.manual_seed(0)
    model = timm.create_model(architecture, **arguments)
    for name, bias in model.requires_grad_(False).named_parameters():
        if name.endswith("bias"):
            bias.normal_(std=0.1)  # With none, a norm of the blank picture's zeros is a jump that no trained model has.
    folder.mkdir()
    save_file(model.state_dict(), folder / "model.safetensors")
    config = {"architecture": architecture, "model_args": arguments, "pretrained_cfg": model.pretrained_cfg}
    (folder / "config.json").write_text(json.dumps(config), encoding="utf-8")
    return folder


MP4 = b"\0\0\0\x18ftypmp42" + bytes(2000)
