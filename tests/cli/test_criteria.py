"""The `ahp` and `explain` commands."""


def test_ahp_names_the_judgement_to_revisit(user):
    assert "Consistency ratio 0.00" in user.run_command("ahp")
    user.edit_settings("times = 1 ", "times = 9 ")
    assert "Revisit resonance against significance: it was judged 9 times" in user.run_command("ahp")
    assert user.run_json("ahp", "--method", "columns") != user.run_json("ahp")


def test_explain_accepts_an_id_prefix_and_shows_the_stored_score(read_only_user):
    article = read_only_user.run_json("search", "murder")[0]
    assert read_only_user.run_json("explain", article["id"][:8])["scores"] == article["scores"]
    output = read_only_user.run_command("explain", article["id"])
    assert "(word lists +0." in output
    assert "negativity, with AHP weight 0.60" in output
    assert "No article has" in read_only_user.expect_error("explain", "%")
