"""A checkpoint's metrics as text: its model card, and the report printed after training."""

from pathlib import Path
from typing import Any

import numpy as np
import yaml

from postlens.detectors.checkpoint import Checkpoint
from postlens.evaluation.metrics import METRICS, is_fake, summarise
from postlens.evaluation.wording import held_out_posts, metrics_table, parts_by_source, track_record

CARD = """\
---
{metadata}---

# {name}

A {title} detector for text-and-image posts, trained with Postlens. It finds patterns; it does not check facts.

{record}

```
postlens predict --checkpoint {name} --text "The post's text" --image photo.jpg
```

## Training

- Data: {learned.data}. {learned.credit}
- Backbones: {backbones}.
- The weights are those of epoch {learned.epoch}. The epoch, the temperature ({calibration.temperature:.2f}) and the \
bias ({calibration.bias:+.2f}) were chosen on the validation split, as were the rules for "can't tell", \
so its figures flatter the model.
- `config.json` holds every setting.

## Figures

Fake is the positive class. "Per photo" counts each photo once, however many posts show it or a copy of it.
Intervals come from resampling photos. The linear probe is a logistic regression on the same backbones' pooled
features and the same training posts, tuned and calibrated on the same validation split.
{splits}
## Limits

- A genuine photo under a false claim looks like any other post. A verdict of `real` is not "verified".
- The figures hold for posts like these. On other topics, languages and years, expect less.
- Do not use it to remove posts or to judge people.
"""

SPLIT = """
### {heading}

`postlens evaluate --checkpoint {name} --split {split}`

{table}
"""


def model_card(checkpoint: Checkpoint) -> str:
    config = checkpoint.config
    splits = [
        SPLIT.format(heading=split.title(), name=checkpoint.name, split=split, table=metrics_table(summarise(scored)))
        for split, scored in checkpoint.predictions.groupby("split")
    ]
    backbones = [
        f"`{backbone.id}` ({role}, {'fine-tuned' if backbone.fine_tune else 'frozen'})"
        for role, backbone in config.backbones.items()
    ]
    return CARD.format(
        metadata=yaml.safe_dump(_metadata(checkpoint), sort_keys=False, default_flow_style=None, width=120),
        name=checkpoint.name,
        title=checkpoint.title,
        record=track_record(checkpoint),
        learned=config.learned,
        calibration=config.calibration,
        backbones=", ".join(backbones),
        splits="".join(splits),
    )


def closing_report(checkpoint: Checkpoint) -> str:
    """What `train` prints: the validation metrics, for model selection, and then the test metrics."""
    splits = checkpoint.predictions.groupby("split", sort=False)
    return "\n\n".join(f"{str(split).title()}\n\n{metrics_table(summarise(scored))}" for split, scored in splits)


def _metadata(checkpoint: Checkpoint) -> dict[str, Any]:
    """The card's YAML front matter, which the Hugging Face Hub indexes."""
    results = [
        {
            "task": {"type": "multimodal-fake-news-detection"},
            "dataset": {"name": source, "type": source.lower().replace(" ", "-"), "split": scored.split.iloc[0]},
            "metrics": [
                {"type": name, "value": round(float(value), 3)}
                for name, metric in METRICS.items()
                if not np.isnan(value := metric(is_fake(scored), scored.p_fake.to_numpy(), np.ones(len(scored))))
            ],
        }
        for source, scored in parts_by_source(checkpoint, held_out_posts(checkpoint)).items()
    ]
    backbones = [each.id for each in checkpoint.config.distinct_backbones if not Path(each.id).is_absolute()]
    return {
        "library_name": "postlens",
        "tags": ["fake-news-detection", "multimodal"],
        **({"base_model": backbones} if backbones else {}),
        "model-index": [{"name": checkpoint.name, "results": results}],
    }
