"""Draws photo.jpg, and records what timm and transformers give: python record.py > recorded.json"""

import json
from pathlib import Path

import timm
import torch
import transformers
from PIL import Image, ImageDraw

HERE = Path(__file__).parent
QUERY = "something to eat"


def draw(path: Path) -> None:
    """A traffic light against the sky. Its sides are odd, so that the resize and the crop must round."""
    sky = Image.linear_gradient("L").resize((413, 301))
    image = Image.merge(
        "RGB",
        (
            sky.point(lambda v: 70 + v // 2),
            sky.point(lambda v: 140 + v // 3),
            sky.point(lambda _: 235),
        ),
    )
    pen = ImageDraw.Draw(image)
    pen.rectangle((198, 230, 214, 301), "#444")
    pen.rounded_rectangle((163, 25, 249, 245), 14, "#111")
    for top, colour in ((37, "#e21"), (105, "#fb1"), (173, "#1c5")):
        pen.ellipse((176, top, 236, top + 60), colour)
    image.save(path, quality=80)


def logits(path: Path) -> torch.Tensor:
    model = timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True).eval()
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    return model(prepare(Image.open(path).convert("RGB"))[None])


def vectors(texts: list[str]) -> torch.Tensor:
    name = "sentence-transformers/all-MiniLM-L6-v2"
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    batch = tokenizer(texts, padding=True, truncation=True, max_length=256, return_tensors="pt")
    states = transformers.AutoModel.from_pretrained(name)(**batch).last_hidden_state
    return torch.nn.functional.normalize((states * batch["attention_mask"][..., None]).sum(1))


if __name__ == "__main__":
    draw(HERE / "photo.jpg")
    lines = (HERE / "lines.txt").read_text(encoding="utf-8").splitlines()
    with torch.no_grad():
        found = {"logits": logits(HERE / "photo.jpg"), "vectors": vectors([QUERY, *lines])}
    print(
        json.dumps({key: [round(x, 6) for x in it.flatten().tolist()] for key, it in found.items()})
    )
