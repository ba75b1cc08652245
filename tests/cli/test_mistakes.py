def test_a_mistake_gets_one_sentence(postlens, tiny, mixed_table, photo):
    for arguments, cause in [
        (["predict"], "Give either a post"),
        (["predict", "--text", "a", "--image", mixed_table], "is not a JPEG"),
        (["predict", "--table", mixed_table, "--out", mixed_table], "would overwrite the input"),
        (["evaluate", "--split", "holdout"], "no split named"),
        (["evaluate", *tiny, "--split", "train"], "add --data"),
        (["explain", *tiny, "--text", " ", "--image", photo], "has no text"),
        (["explain", *tiny, "--text", "a", "--image", photo, "--without", "b"], "no word 'b'"),
        (["evaluate", *tiny, "--out", mixed_table], "--out needs a folder"),
        (["reproduce", "--data", mixed_table, "--out", mixed_table / "results"], "--out needs a folder"),
        (["reproduce", "--data", mixed_table, "--folds", 1], "needs at least 2"),
        (["app", "--results", photo.parent], "holds no results"),
        (["train", "nonesuch", "--data", mixed_table, "--out", "x"], "neither a recipe file"),
    ]:
        result = postlens(*arguments)
        assert cause in result.status
        assert (result.out, result.status.count("\n")) == ("", 0)
