from postlens import Post
from postlens.encoders.backbone import Backbone
from postlens.encoders.captioner import Captioner
from tests.made_up import encoded, picture


def test_a_data_sets_captions_are_kept_and_a_visitors_are_not(monkeypatch, tmp_path):
    asked = []
    monkeypatch.setattr(Captioner, "generate", lambda _, photos: asked.extend(photos) or ["generated"] * len(photos))
    stored, visitors = (Post("text", encoded(picture(seed))) for seed in (0, 1))
    given = Post("text", encoded(picture(2)), caption="given")
    for _restart in range(2):
        captioner = Captioner(Backbone(id="made/up"))
        captioner.fill([stored, stored, given], tmp_path / "captions.jsonl")
        captions = [post.caption for post in captioner.captioned([stored, visitors, given])]
    assert captions == ["generated", "generated", "given"]
    assert asked == [stored.image, visitors.image, visitors.image]


def test_another_revision_of_the_captioner_writes_its_own_captions(monkeypatch, tmp_path):
    monkeypatch.setattr(Captioner, "generate", lambda captioner, _: [captioner.backbone.revision])
    post = Post("text", encoded(picture(0)))
    for revision in "first", "second":
        captioner = Captioner(Backbone(id="made/up", revision=revision))
        captioner.fill([post], tmp_path / "captions.jsonl")
        assert captioner.captioned([post])[0].caption == revision
