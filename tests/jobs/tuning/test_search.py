from aste.jobs.tuning.results import ranked_rows
from aste.jobs.tuning.search import propose, should_stop
from aste.jobs.tuning.space import Range, Space, SpaceFile
from aste.jobs.tuning.trials import Ledger, Trial


def trial(number, *scores, status="finished", point=None):
    history = [{"epoch": n, "dev_f1": f1, "seconds": 1} for n, f1 in enumerate(scores, 1)]
    return Trial(number=number, point=point or {}, history=history, status=status)


def sweep(count, score, **search):
    space, trials = (
        Space(SpaceFile(preset="accurate", trials=count, search=search), search, None),
        [],
    )
    while len(trials) < count and (point := propose(space, trials)):
        trials.append(trial(len(trials) + 1, score(point), point=point))
    return [each.point for each in trials]


def test_the_preset_comes_first_and_no_point_comes_twice():
    points = sweep(9, lambda p: p["block_width"], block_width=[2, 3, 5], window_width=[1, 3])

    assert points[0] == {"block_width": 3, "window_width": 3}
    assert len(points) == len({tuple(point.values()) for point in points}) == 6


def test_later_trials_gather_where_scores_are_high():
    points = sweep(30, lambda p: -abs(p["alpha"] - 0.8), alpha=Range(low=0.1, high=0.9))

    assert sum(abs(point["alpha"] - 0.8) < 0.1 for point in points[10:]) > 10  # By chance, 5.


def test_a_trial_is_stopped_only_at_a_rung_and_only_below_the_median():
    others = [trial(1, 10, 40, 50, 60), trial(2, 10, 20), trial(3, 90, 90, status="failed")]

    def stops(*scores):
        candidate = trial(4, *scores, status="running")
        return should_stop(candidate, [candidate, *others], grace_epochs=2)

    assert not stops(0)
    assert stops(0, 29)
    assert not stops(0, 30)
    assert not stops(30, 0), "a trial is judged by its best epoch"
    assert not stops(0, 30, 30)
    assert stops(0, 30, 30, 59)


def test_only_the_leader_and_running_trials_keep_their_weights(tmp_path):
    ledger = Ledger(tmp_path)
    trials = [
        trial(1, 50),
        trial(2, 10, status="running"),
        trial(3, 70, 20),
        trial(4, 99, status="failed"),
        trial(5, 70, status="stopped"),
    ]
    for each in trials:
        ledger.folder(each).mkdir()
        ledger.save(each)

    assert [each.number for each in trials if ledger.folder(each).exists()] == [2, 3]
    assert list(Ledger(tmp_path).trials.values()) == trials


def test_a_failed_trial_comes_last_and_has_no_rank():
    rows = ranked_rows([trial(1, status="failed"), trial(2, 50), trial(3, 70, 20)])

    shown = [(row["rank"], row["trial"], row["dev_f1"], row["best_epoch"]) for row in rows]
    assert shown == [(1, 3, 70, 1), (2, 2, 50, 1), (None, 1, None, None)]
