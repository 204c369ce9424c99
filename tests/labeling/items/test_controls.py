from labeling.items.controls import chips


def test_removing_a_score_removes_its_range(project):
    found = chips(project, {"q": ["dose"], "score": ["guard"], "score_min": ["0.5"]})

    assert [chip.without for chip in found] == ["score=guard&score_min=0.5", "q=dose", "q=dose&score=guard"]
